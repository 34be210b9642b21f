//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/store/shipped"
	"github.com/hipmatrix/hipmatrix/results"
)

var (
	fuzzFor  = flag.Duration("fuzz-for", 0, "how long each run of the fuzzer's conformance check takes")
	fuzzKeep = flag.String("fuzz-keep", "", "a folder in which that check leaves its findings")
)

const olderRelease, newerRelease = "6.4.3", "7.2.4"

// fuzzRow is a finding in the JSON that users read.
type fuzzRow struct {
	Kind, Call, Reproducer, Known, Name string
	Outcomes                            map[string]string
}

// printedBy runs hipmatrix in a folder, and returns its JSON and the last line of its progress.
func printedBy[Row any](t *testing.T, dir string, args ...string) (rows []Row, lastLine string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), filepath.Join(testrig.Binaries(t), "hipmatrix"), args...)
	var progress bytes.Buffer
	command.Args = append(command.Args, "--executor", "local", "--format", "json")
	command.Dir = dir
	command.Stderr = &progress
	printed, err := command.Output()
	if err == nil {
		err = json.Unmarshal(printed, &rows)
	}
	if err != nil {
		t.Fatalf("hipmatrix %s: %v\n%s", args[0], err, &progress)
	}
	lines := strings.Split(strings.TrimSpace(progress.String()), "\n")
	return rows, lines[len(lines)-1]
}

func needFuzzTime(t *testing.T) {
	t.Helper()
	if *fuzzFor == 0 {
		t.Skip("scripts/conformance runs this, with -fuzz-for")
	}
	testrig.Runtimes(t)
}

func TestFuzzFindsRegressionsThatTheSuiteLacks(t *testing.T) {
	needFuzzTime(t)
	for _, seed := range []string{"1", "2", "3"} {
		t.Run("seed "+seed, func(t *testing.T) {
			dir := t.TempDir()
			args := []string{"fuzz", "--seed", seed, "--for", fuzzFor.String(), "--rocm", olderRelease, "--rocm", newerRelease}
			for _, id := range reportedCases() {
				args = append(args, "--case", id)
			}
			started := time.Now()
			rows, figures := printedBy[fuzzRow](t, dir, args...)
			if took := time.Since(started); took > *fuzzFor+5*time.Second {
				t.Errorf("the run took %s", took)
			}
			t.Log(figures)
			keepFindings(t, dir, "seed-"+seed)
			countRegressions(t, rows)
			countKnownDifferences(t, rows)
			checkReproducers(t, dir, rows)
		})
	}
}

// reportedCases returns the ids of the cases that came from people, and not from the fuzzer.
func reportedCases() []string {
	var ids []string
	for _, c := range cases.All() {
		if !c.Found {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

func keepFindings(t *testing.T, dir, name string) {
	if *fuzzKeep == "" {
		return
	}
	findings := os.DirFS(filepath.Join(dir, "hipmatrix-fuzz", "findings"))
	if err := os.CopyFS(filepath.Join(*fuzzKeep, name, "findings"), findings); err != nil {
		t.Error(err)
	}
}

// countRegressions counts one regression for each function, since two findings about one may share their cause.
func countRegressions(t *testing.T, rows []fuzzRow) {
	functions := map[string]bool{}
	for _, row := range rows {
		if row.Kind == "regression" && row.Known == "" {
			functions[row.Call] = true
		}
	}
	t.Logf("regressions that no case covers, in %d functions: %s", len(functions), slices.Sorted(maps.Keys(functions)))
	if len(functions) < 4 {
		t.Error("want at least four")
	}
}

// countKnownDifferences logs how many of the reported cases that tell the two releases apart were found again.
func countKnownDifferences(t *testing.T, rows []fuzzRow) {
	matrix, err := shipped.Matrix()
	if err != nil {
		t.Fatal(err)
	}
	var differing, again []string
	for _, id := range reportedCases() {
		outcomes := map[string]results.Outcome{}
		for _, result := range matrix.Of(id) {
			if result.GPU == "virtual:gfx90a" && result.Outcome.IsEvidence() && result.Outcome != results.Missing {
				outcomes[result.ROCm] = result.Outcome
			}
		}
		older, newer := outcomes[olderRelease], outcomes[newerRelease]
		if older == "" || newer == "" || older == newer {
			continue
		}
		differing = append(differing, id)
		if slices.ContainsFunc(rows, func(row fuzzRow) bool { return row.Known == id }) {
			again = append(again, id)
		}
	}
	slices.Sort(again)
	t.Logf("found %d of the suite's %d known differences again: %s", len(again), len(differing), again)
}

// checkReproducers demands that `try` gives each regression's reproducer a pass and then a failure.
func checkReproducers(t *testing.T, dir string, rows []fuzzRow) {
	args := []string{"try", "--gpu", "virtual:gfx90a", "--rocm", olderRelease, "--rocm", newerRelease}
	for _, row := range rows {
		if row.Kind == "regression" {
			args = append(args, row.Reproducer)
		}
	}
	tried, _ := printedBy[results.Result](t, dir, args...)
	for _, result := range tried {
		wrong := slices.Contains([]results.Outcome{results.Fail, results.Crash, results.Hang}, result.Outcome)
		if result.ROCm == olderRelease && result.Outcome != results.Pass || result.ROCm == newerRelease && !wrong {
			t.Errorf("try does not confirm %s", result)
		}
	}
}

func TestFuzzFindsNoDifferenceBetweenAReleaseAndItself(t *testing.T) {
	needFuzzTime(t)
	dir := t.TempDir()
	config := "format = 1\n"
	for _, build := range []string{"first", "second"} {
		config += fmt.Sprintf("[[rocm]]\nrelease = %q\ndebian = 'sid + experimental'\nbuild = %q\n", newerRelease, build)
	}
	if err := os.WriteFile(filepath.Join(dir, "matrix.toml"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	rows, figures := printedBy[fuzzRow](t, dir, "fuzz", "--seed", "1", "--for", (*fuzzFor / 2).String())
	t.Log(figures)
	keepFindings(t, dir, "itself")
	for _, row := range rows {
		if row.Kind != "everywhere" || len(row.Outcomes) != 2 {
			t.Errorf("%s is of the kind %s: %v", row.Name, row.Kind, row.Outcomes)
		}
	}
}
