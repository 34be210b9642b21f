package export

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestWindowsPathsAreRemoved(t *testing.T) {
	s := newScrubber(nil, nil)
	for _, text := range []string{
		`open C:\Users\Zelda Q Zelda\My Zelda Work\a.cpp: denied`,
		`the home is C:\Users\Jane Zelda`,
		`c:/users/O'Zelda/zelda.cpp(3,1)`,
		`"C:\\Users\\ZELDA~1\\AppData\\Local\\Temp\\zelda.exe"`,
		`\\?\D:\zelda\a.dll and \??\E:\zelda`,
		`\Device\HarddiskVolume3\zelda\a.dll`,
		`\\zelda\share$\big zelda folder\a.c and \\?\UNC\zelda\b`,
		`cl /FoD:\zelda\a.obj -isystemD:\zelda ..\zelda\a.c .\zelda.c %APPDATA%\zelda`,
		`C:\Program Files (x86)\Zelda Inc\a.dll`,
		`C:\Windows\System32\zelda\a.dll`,
		`on DESKTOP-ZELDA12`,
	} {
		if clean := s.text(text); strings.Contains(strings.ToLower(clean), "zelda") {
			t.Errorf("%s\nbecomes %s", text, clean)
		}
	}
	for _, text := range []string{
		`C:\Windows\System32\amdhip64_6.dll`, `loaded C:\Program Files\AMD\ROCm\6.2\bin\amdhip64_6.dll in time`,
		`got "error:\n", driver 32.0.12011.1036`,
	} {
		if clean := s.text(text); clean != text {
			t.Errorf("%s\nbecomes %s", text, clean)
		}
	}
}

func TestAnExportFromWindowsKeepsItsCellAndLosesItsUser(t *testing.T) {
	cell := results.CellRecord{N: 1, Cell: gfx90a}
	cell.OS, cell.ROCm, cell.Driver = results.Windows, "10.1.0a20260823", "adrenalin 32.0.12011.1036"
	cell.Library, cell.SHA256 = `D:\work\bin\amdhip64_7.dll`, strings.Repeat("5a", 32)
	entry := func(reason string) results.Record {
		finding := results.Finding{Outcome: results.Fail, Reason: reason}
		return results.Record{Entry: &results.Entry{Cell: 1, Case: "a/b", Finding: finding}}
	}
	store := results.Store{Dir: t.TempDir()}
	write(t, store, results.Header{ID: "j", Run: "r"}, results.Record{Case: &results.Case{ID: "a/b"}},
		results.Record{Cell: &cell}, entry("zelda may not"), entry(`C:\Users\Zelda\a.txt`))

	text, matrix, _ := send(t, Params{Store: store})
	got := matrix.Cells[0]
	if got.Cell != cell.Cell || got.SHA256 != cell.SHA256 || got.Library != "amdhip64_7.dll" {
		t.Errorf("the cell arrives as %+v", got)
	}
	if strings.Contains(strings.ToLower(text), "zelda") || !strings.Contains(text, `{"format":2,"cell"`) {
		t.Errorf("the archive holds\n%s", strings.ReplaceAll(text, "\x00", ""))
	}
}
