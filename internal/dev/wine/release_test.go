package wine

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// onHost runs a shell script on Linux, in the machine's working folder.
func (p pc) onHost(script string, env ...string) string {
	p.t.Helper()
	command := exec.CommandContext(p.t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = p.Dir, append(os.Environ(), env...)
	printed := finish(p.t, command)
	if printed.status != 0 {
		p.t.Fatalf("%s: %+v", script, printed)
	}
	return printed.stdout
}

func TestWineRunsTheZipWithOneCommand(t *testing.T) {
	onlyInConformance(t)
	p := newPC(t)
	p.Bridge(release(t, "7.2.4"), driver7)
	programs := p.onHost(`"$REPOSITORY/scripts/package" dist >&2
		(cd dist && sha256sum --check --quiet SHA256SUMS)
		python3 -m zipfile --extract dist/*.zip "Zoë's downloads"
		cd Zo*/* && ls *.exe *.dll 2>/dev/null || true`, "REPOSITORY="+testrig.Repository(), "VERSION=v9.9.9")
	if programs != "hipmatrix-probe.exe\nhipmatrix.exe\n" {
		t.Errorf("the zip holds these programs:\n%s", programs)
	}
	p.program = `C:\work\Zoë's downloads\hipmatrix-v9.9.9-windows-amd64\hipmatrix.exe`
	mustContain(t, p.hipmatrix("--version").stdout, "v9.9.9")
	run := p.hipmatrix("run", "--case", "memory/free-null")
	if mustContain(t, run.stdout, "7.2.4", "pass"); run.status != 0 {
		t.Errorf("%+v", run)
	}
}

func TestWineMeasuresArchives(t *testing.T) {
	onlyInConformance(t)
	const archive = "therock-dist-windows-gfx90X-all-7.2.4.tar.gz"
	p := newPC(t)
	p.Bridge(release(t, "7.2.4"), `C:\work\tree\bin\amdhip64_7.dll`)
	p.Write(`C:\work\tree\.info\version`, "7.2.4\r\n")
	p.onHost("tar -czf " + archive + " -C tree . && mv tree _rocm_sdk_core && python3 -m zipfile --create core.whl _rocm*")
	expect := func(source string) {
		t.Helper()
		rows := p.hipmatrix("run", "--case", "memory/free-null", "--format", "json").rows(t, 0)
		if len(rows) != 1 || rows[0].Outcome != results.Pass || rows[0].ROCm != "7.2.4" || rows[0].Build != source ||
			!strings.Contains(rows[0].Library, `\hipmatrix\amd\7.2.4-`) {
			t.Errorf("the %s build gave %+v", source, rows)
		}
	}
	expect("amd")
	p.Write(`C:\work\matrix.toml`, `format = 1
	rocm = [
		{ release = "7.2.4", archive = 'C:\work\core.whl', build = "wheel" },
		{ release = "5.7.1", debian = "trixie" },
	]`)
	expect("wheel")
}

// The job is the one that a GitLab runner's PowerShell starts. Its archive is read on Linux, as a night's is.
func TestWineIsARunnerWhoseResultsLinuxMerges(t *testing.T) {
	onlyInConformance(t)
	const library = `C:\Users\Jane Doe\ROCm\bin\amdhip64_7.dll`
	p := newPC(t)
	p.Bridge(release(t, "7.2.4"), library)
	p.Write(`C:\work\matrix.toml`, `format = 1
		rocm = [{ release = "7.2.4", path = '`+library+`' }]
		host = [{ name = "desk", runner = ["self-hosted", "windows"] }]`)
	for _, step := range [][]string{{"measure", "desk", "--case", "memory/free-null"}, {"pack", "desk"}} {
		if ended := p.hipmatrix(append([]string{"nightly", "--run-id", "night"}, step...)...); ended.status != 0 {
			t.Fatalf("%v: %+v", step, ended)
		}
	}
	shown := p.onHost(`"$HIPMATRIX" merge --store merged hipmatrix-nightly/archives/night/desk.tar.gz >&2
		"$HIPMATRIX" show --store merged --format json`, "HIPMATRIX="+filepath.Join(testrig.Binaries(t), "hipmatrix"))
	var rows []results.Result
	p.must(json.Unmarshal([]byte(shown), &rows))
	if len(rows) != 1 || rows[0].OS != results.Windows || rows[0].Wine == "" || rows[0].Outcome != results.Pass {
		t.Errorf("Linux shows %s", shown)
	}
	if packed := p.onHost("tar -xzOf hipmatrix-nightly/archives/night/desk.tar.gz"); strings.Contains(packed, "Jane") {
		t.Errorf("the archive names the user:\n%s", packed)
	}
}

// These are the tests of our workflow's job for Windows.
func TestWinePassesTheUnitTests(t *testing.T) {
	onlyInConformance(t)
	m := NewMachine(t)
	packages, err := os.ReadFile(filepath.Join(testrig.Repository(), ".ci/windows-packages.txt"))
	m.must(err)
	launcher := filepath.Join(t.TempDir(), "wine.sh")
	wine := quoted(append(append([]string{"env", "-i"}, m.wine.env(m.prefix)...), m.wine.tool("wine64")))
	m.must(os.WriteFile(launcher, []byte("exec "+wine+` "$@"`), 0o644))
	// Wine reports success for a symbolic link, and makes none.
	const needLinks = "^(TestWalk|TestAFileIsReplacedWholeOrNotAtAll|TestARefusedFileCostsNoOther)$"
	args := []string{"test", "-short", "-count=1", "-skip", needLinks, "-exec", "sh " + launcher}
	t.Log(Go(t, append(args, strings.Fields(string(packages))...)...))
}
