//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/synthetic"
	"github.com/hipmatrix/hipmatrix/internal/probe/supervisor"
	"github.com/hipmatrix/hipmatrix/results"
)

// perCase compares the slope from 100 to 1,000 empty cases with ctest's, which leaves out both start-ups.
func (b *bench) perCase() {
	few, many, rounds := 100, 1000, 5
	if b.trial {
		many, rounds = 300, 1
	}
	discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	check(err)
	defer discard.Close()
	env := strings.Join(append(supervisor.GoSettings(), "LD_PRELOAD="+virtualGPU()), ";") // so that both sides' processes do the same work
	jobs := strconv.Itoa(b.jobs)
	folder := b.scratch()
	program := filepath.Join(folder, synthetic.EmptyProgram)
	ours := func(cases int) time.Duration {
		config, err := synthetic.EmptyCases(folder, cases)
		check(err)
		return b.hipmatrix("run", "--config", config, "--case", "empty/*", "--executor", "container",
			"--rocm", "5.7", "--gpu", oneArch, "--jobs", jobs, "--store", b.scratch()).wall
	}
	ctest := func(cases int) time.Duration {
		var tests strings.Builder
		for i := range cases {
			fmt.Fprintf(&tests, "add_test(empty%d %q steps %q hip none)\n", i, b.binary("hipmatrix-probe"), program)
			fmt.Fprintf(&tests, "set_tests_properties(empty%d PROPERTIES ENVIRONMENT %q)\n", i, env)
		}
		command := exec.Command("ctest", "--parallel", jobs)
		command.ExtraFiles = []*os.File{discard} // the probe's events
		command.Dir = b.scratch()
		check(os.WriteFile(filepath.Join(command.Dir, "CTestTestfile.cmake"), []byte(tests.String()), 0o644))
		return timed(command).wall
	}
	var ourSlopes, ctestSlopes []time.Duration
	for range rounds {
		ourSlopes = append(ourSlopes, (ours(many)-ours(few))/time.Duration(many-few))
		ctestSlopes = append(ctestSlopes, (ctest(many)-ctest(few))/time.Duration(many-few))
	}
	slices.Sort(ourSlopes)
	slices.Sort(ctestSlopes)
	our, their := ourSlopes[rounds/2], ctestSlopes[rounds/2]
	b.atMost("cost per case / ctest", our.Seconds()/their.Seconds(), 1,
		fmt.Sprintf("%s against %s", our.Round(10*time.Microsecond), their.Round(10*time.Microsecond)))
}

var summaryLine = regexp.MustCompile(`measured (\d+) results in .*\(([\d.]+) s of processor time in cases\)`)

// matrix compares the quick set with the least time that its processes could take, and --changed with it.
func (b *bench) matrix() {
	args := append([]string{"run", "--executor", "container", "--store", b.scratch()}, b.trialCases()...)
	full := b.hipmatrix(args...)
	match := summaryLine.FindSubmatch(full.stderr)
	if match == nil {
		log.Fatalf("the run did not say its processor time:\n%s", full.stderr)
	}
	cpu, err := strconv.ParseFloat(string(match[2]), 64)
	check(err)
	b.atMost("quick matrix / processor time per core", full.wall.Seconds()/(cpu/float64(runtime.GOMAXPROCS(0))), 1.15,
		fmt.Sprintf("%s results in %.1f s, with %.1f s in the probes", match[1], full.wall.Seconds(), cpu))
	again := b.hipmatrix(append(args, "--changed")...)
	b.atMost("run --changed / full run", again.wall.Seconds()/full.wall.Seconds(), 0.05, fmt.Sprintf("%.2f s", again.wall.Seconds()))
}

// history compares a year of nights with a tenth of it.
func (b *bench) history() {
	costs := map[string][]cost{}
	for _, nights := range []int{36, 365} {
		store := results.Store{Dir: b.scratch()}
		check(synthetic.Write(store, synthetic.Params{Seed: 1, Nights: nights, Releases: 8, GPUs: 4, Cases: 100}))
		headers, err := store.Headers()
		check(err)
		first, err := store.Read(headers[0].ID)
		check(err)
		for name, args := range map[string][]string{"report": {"--out", filepath.Join(b.scratch(), "site")}, "gate": {first.Cases[0].ID}} {
			var runs []cost
			for range 3 {
				runs = append(runs, timed(b.command(append([]string{name, "--store", store.Dir}, args...)...), 1))
			}
			slices.SortFunc(runs, func(a, b cost) int { return int(a.wall - b.wall) })
			costs[name] = append(costs[name], runs[1])
		}
		check(os.RemoveAll(store.Dir))
	}
	for _, name := range []string{"report", "gate"} {
		short, long := costs[name][0], costs[name][1]
		b.atMost(name+": time, 365 / 36 nights", long.wall.Seconds()/short.wall.Seconds(), 11, fmt.Sprintf("%.1f s against %.1f s", long.wall.Seconds(), short.wall.Seconds()))
		b.atMost(name+": memory, 365 / 36 nights", float64(long.memory)/float64(short.memory), 2, fmt.Sprintf("%d MB against %d MB", long.memory/1e6, short.memory/1e6))
		b.atMost(name+": MB for 365 nights", float64(long.memory)/1e6, 500, "")
	}
}
