package cases

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

var (
	update       = flag.Bool("update", false, "rewrite "+expectedFile+" from what is measured")
	everyRelease = flag.Bool("every-release", false, "build the reproducers on all four releases, and not only the newest")
	only         = flag.String("case", "", "test only the cases whose ids have these comma-separated `prefixes`")
)

const expectedFile = "testdata/virtual-gfx90a.txt"

// table holds, for each case, its outcome on each release from the oldest on.
type table map[string][]string

func expected(t *testing.T) table {
	t.Helper()
	text, err := os.ReadFile(expectedFile)
	if err != nil {
		t.Fatal(err)
	}
	rows := table{}
	for line := range strings.Lines(string(text)) {
		columns := strings.Split(line, "|")
		for i := range columns {
			columns[i] = strings.TrimSpace(columns[i])
		}
		if !strings.HasPrefix(line, "#") {
			rows[columns[0]] = columns[1:]
		}
	}
	return rows
}

func selected() []results.Case {
	return slices.DeleteFunc(All(), func(c results.Case) bool { return !isSelected(c.ID) })
}

func isSelected(id string) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(id, prefix) }
	return slices.ContainsFunc(strings.Split(*only, ","), starts)
}

// measure runs a command of hipmatrix on Debian's four releases and one virtual GPU.
func measure(t *testing.T, gpu string, args ...string) table {
	t.Helper()
	testrig.Runtimes(t) // they are in the cache from here on, and still the releases that the table is for
	args = append(args, "--gpu", gpu, "--executor", "local", "--store", t.TempDir(), "--format", "json")
	command := exec.CommandContext(t.Context(), filepath.Join(testrig.Binaries(t), "hipmatrix"), args...)
	command.Dir = t.TempDir()
	var progress strings.Builder
	command.Stderr = &progress
	output, err := command.Output()
	if err != nil {
		t.Fatalf("hipmatrix %s: %v\n%s", args[0], err, &progress)
	}
	var measured []results.Result
	if err := json.Unmarshal(output, &measured); err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(measured, results.Result.Compare)
	rows := table{}
	for _, result := range measured {
		rows[result.Case] = append(rows[result.Case], result.Summary())
	}
	return rows
}

func compare(t *testing.T, want, got table) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("outcomes on 5.2.3, 5.7.1, 6.4.3 and 7.2.4 (-want +got):\n%s", diff)
	}
}

func TestSuiteOnFourReleases(t *testing.T) {
	testrig.Slow(t)
	got, known := measure(t, "virtual:gfx90a", "run", "--case", strings.ReplaceAll(*only, ",", "*,")+"*"), expected(t)
	want := table{}
	for _, c := range selected() {
		want[c.ID] = known[c.ID]
	}
	if !*update {
		compare(t, want, got)
		return
	}
	text := fmt.Sprintf("%-42s | 5.2.3 | 5.7.1 | 6.4.3 | 7.2.4\n", "# case on virtual:gfx90a")
	for _, c := range All() {
		row, measured := got[c.ID]
		if !measured {
			row = known[c.ID]
		}
		text += fmt.Sprintf("%-42s | %s\n", c.ID, strings.Join(row, " | "))
	}
	if err := os.WriteFile(expectedFile, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestSuiteTellsReleasesApart(t *testing.T) {
	all, known := All(), expected(t)
	var claims, differing int
	for _, c := range all {
		if slices.ContainsFunc(all, func(bug results.Case) bool { return bug.Workaround == c.ID }) {
			continue
		}
		claims++
		evidence := slices.DeleteFunc(slices.Clone(known[c.ID]), func(outcome string) bool { return outcome == "skip" })
		if slices.Contains(evidence, "pass") && len(slices.Compact(evidence)) > 1 {
			differing++
		}
	}
	t.Logf("%d cases; without workarounds, %d claims, of which %d hold on some releases only", len(all), claims, differing)
	if claims < 80 || differing < 30 {
		t.Error("want at least 80 claims, 30 of them differing")
	}
}

func TestWorkaroundsWorkWhereTheyAreNeeded(t *testing.T) {
	known := expected(t)
	for _, c := range All() {
		if c.Workaround == "" || !slices.ContainsFunc(known[c.ID], failed) {
			continue
		}
		helps := false
		for release, outcome := range known[c.ID] {
			helps = helps || failed(outcome) && known[c.Workaround][release] == "pass"
		}
		if !helps {
			t.Errorf("%s passes on no release where %s does not", c.Workaround, c.ID)
		}
	}
}

func failed(outcome string) bool { return outcome != "pass" && outcome != "skip" }

func TestLargePlacementSeesSpills(t *testing.T) {
	got := measure(t, "virtual:gfx90a+large-spills", "run", "--case", "memory/large-placement")
	compare(t, table{"memory/large-placement": {"fail", "fail", "fail", "fail"}}, got)
}

// HIP calls an APU discrete before 6.2. The cases that need memory of the GPU's own must skip there all the same.
func TestAPUsAreKnownByTheirTopology(t *testing.T) {
	testrig.Slow(t)
	const cases = "memory/large-placement,memory/too-large,apu"
	got := measure(t, "virtual:gfx1103", "run", "--rocm", "5.7,7.2", "--case", cases)
	compare(t, table{
		"memory/large-placement": {"skip", "skip"},
		"memory/too-large":       {"skip", "skip"},
		"apu/integrated":         {"fail", "pass"},
		"apu/first-upload":       {"pass", "pass"},
	}, got)
}

func TestPoolsFollowTheDriver(t *testing.T) {
	testrig.Slow(t)
	const cases = "memory/malloc,async/malloc,async/malloc-no-vm-heap"
	works := []string{"unsupported", "pass", "pass", "pass"}
	got := measure(t, "virtual:gfx1101+kfd-1.14", "run", "--case", cases)
	compare(t, table{
		"memory/malloc":           works,
		"async/malloc":            {"unsupported", "pass", "pass", "fail"},
		"async/malloc-no-vm-heap": works,
	}, got)
	compare(t, table{"async/malloc": works}, measure(t, "virtual:gfx1101+kfd-1.15", "run", "--case", "async/malloc"))
}

func TestPoolsWithoutVirtualMemory(t *testing.T) {
	got := measure(t, "virtual:gfx1101+vmm-fails", "run", "--rocm", "6.4,7.2", "--case", "memory/malloc,async/malloc*")
	compare(t, table{
		"memory/malloc":                     {"pass", "pass"},
		"async/malloc":                      {"pass", "failed, then crashed in exit"}, // the default pool frees the refused block twice
		"async/malloc-from-pool":            {"pass", "fail"},
		"async/malloc-no-vm-heap":           {"pass", "pass"},
		"async/malloc-from-pool-no-vm-heap": {"pass", "pass"},
	}, got)
}

// outcomeOf reduces a summary to its outcome: a foreign program's calls and verdict are not always known.
func outcomeOf(summary string) string {
	for word, outcome := range map[string]string{"crash": "crash", "hang": "hang", "hung": "hang"} {
		if strings.Contains(summary, word) {
			return outcome
		}
	}
	return summary
}

func TestReproducersGiveTheirCasesOutcomes(t *testing.T) {
	testrig.Slow(t)
	testrig.Need(t, "g++")
	folder, known := t.TempDir(), expected(t)
	args, want, oldest := []string{"try"}, table{}, 0
	if !*everyRelease {
		args, oldest = append(args, "--rocm", "7.2"), 3
	}
	for _, c := range selected() {
		name := strings.ReplaceAll(c.ID, "/", "-")
		path := filepath.Join(folder, name+".cpp")
		source, err := exec.CommandContext(t.Context(), filepath.Join(testrig.Binaries(t), "hipmatrix"), "repro", c.ID).Output()
		if err != nil {
			t.Fatalf("hipmatrix repro %s: %v", c.ID, err)
		}
		if err := os.WriteFile(path, source, 0o644); err != nil {
			t.Fatal(err)
		}
		args, want["try/"+name] = append(args, path), known[c.ID][oldest:]
	}
	got := measure(t, "virtual:gfx90a", args...)
	for _, rows := range []table{want, got} {
		for _, row := range rows {
			for i := range row {
				row[i] = outcomeOf(row[i])
			}
		}
	}
	compare(t, want, got)
}
