//go:build linux

// Command bench is the body of scripts/bench. Its first argument is a scratch
// folder whose bin/ holds the commands.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// oneArch is the column for the measurements that need only one.
const oneArch = "virtual:gfx90a"

// trialRelease is the only release of a trial.
const trialRelease = "7.2"

type bench struct {
	dir    string
	jobs   int
	missed bool
	// trial makes the benchmarks small, to see that they work. Their figures then mean nothing.
	trial bool
	// rounds is how often the runs on a busy machine are made.
	rounds int
}

// part is a benchmark, or a stress run, which is made only if it is asked for.
type part struct {
	name     string
	run      func()
	isStress bool
}

func (b *bench) parts() []part {
	return []part{
		{name: "suite", run: b.firstSuite},
		{name: "per-case", run: b.perCase},
		{name: "releases", run: b.releases},
		{name: "gate", run: b.shippedGate},
		{name: "matrix", run: b.matrix},
		{name: "docker-run", run: b.dockerRun},
		{name: "history", run: b.history},
		{name: "saxpy", run: b.saxpy},
		{name: "try", run: b.tryKernel},
		{name: "quickstart", run: b.quickstart},
		{name: "busy", run: b.busy, isStress: true},
		{name: "kills", run: b.kills, isStress: true},
	}
}

// choose returns the parts with the given names, where "stress" stands for all stress runs and no name for the rest.
func (b *bench) choose(names []string) []part {
	if len(names) == 0 {
		return slices.DeleteFunc(b.parts(), func(p part) bool { return p.isStress })
	}
	var chosen []part
	for _, name := range names {
		named := slices.DeleteFunc(b.parts(), func(p part) bool {
			return p.name != name && (name != "stress" || !p.isStress)
		})
		if len(named) == 0 {
			log.Fatalf("no benchmark is named %q: scripts/bench lists them", name)
		}
		chosen = append(chosen, named...)
	}
	return chosen
}

func main() {
	log.SetFlags(0)
	b := &bench{dir: os.Args[1], jobs: runtime.GOMAXPROCS(0) + 1}
	flags := flag.NewFlagSet("scripts/bench", flag.ExitOnError)
	flags.BoolVar(&b.trial, "trial", false, "only see that the benchmarks work")
	flags.IntVar(&b.rounds, "rounds", 1, "how often the runs on a busy machine are made")
	check(flags.Parse(os.Args[2:]))
	parts := b.choose(flags.Args())

	fmt.Printf("%d cores\n", runtime.GOMAXPROCS(0))
	b.hipmatrix(b.oneArchRun("container", "--case", "memory/malloc")...) // This downloads, imports and warms the caches.
	for _, part := range parts {
		started := time.Now()
		part.run()
		fmt.Printf("  (%s took %.0f s)\n", part.name, time.Since(started).Seconds())
	}
	if b.missed && !b.trial {
		os.Exit(1)
	}
}

// atMost prints a figure with what it was made of, and whether it meets its target.
func (b *bench) atMost(what string, figure, target float64, detail string) {
	verdict := "holds"
	if !(figure <= target) {
		verdict, b.missed = "MISSED", true
	}
	fmt.Printf("%-44s %7.3f  target %-5g %-6s  %s\n", what, figure, target, verdict, detail)
}

func (b *bench) scratch() string {
	dir, err := os.MkdirTemp(b.dir, "")
	check(err)
	return dir
}

func (b *bench) binary(name string) string { return filepath.Join(b.dir, "bin", name) }

// cost is what a command took and printed.
type cost struct {
	wall           time.Duration
	memory         int64 // peak, in bytes
	stdout, stderr []byte
}

// timed runs a command that must end with one of the given statuses, or with 0.
func timed(command *exec.Cmd, allowed ...int) cost {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	started := time.Now()
	if err := command.Run(); err != nil && !slices.Contains(allowed, command.ProcessState.ExitCode()) {
		log.Fatalf("%s: %v\n%s%.2000s", command, err, &stderr, &stdout)
	}
	return cost{time.Since(started), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10, stdout.Bytes(), stderr.Bytes()}
}

func (b *bench) command(args ...string) *exec.Cmd {
	command := exec.Command(b.binary("hipmatrix"), args...)
	command.Dir = b.dir
	return command
}

func (b *bench) hipmatrix(args ...string) cost { return timed(b.command(args...)) }

// oneArchRun returns the arguments that run a selection on one arch, into a new store.
func (b *bench) oneArchRun(executor string, selection ...string) []string {
	args := []string{"run", "--executor", executor, "--gpu", oneArch, "--store", b.scratch(), "--format", "json"}
	if b.trial {
		args = append(args, "--rocm", trialRelease)
	}
	return append(args, selection...)
}

// trialCases narrows a run of the whole suite in a trial.
func (b *bench) trialCases() []string {
	if b.trial {
		return []string{"--case", "copy"}
	}
	return nil
}

// rowsOf returns the results that a command printed as JSON.
func rowsOf(run cost) []results.Result {
	var rows []results.Result
	check(json.Unmarshal(run.stdout, &rows))
	return rows
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
