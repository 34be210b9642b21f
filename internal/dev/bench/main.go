//go:build linux

// Command bench is the body of scripts/bench. Its first argument is a scratch
// folder whose bin/ holds the commands.
package main

import (
	"bytes"
	"encoding/json"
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

type bench struct {
	dir    string
	jobs   int
	missed bool
}

func main() {
	log.SetFlags(0)
	b := &bench{dir: os.Args[1], jobs: runtime.GOMAXPROCS(0) + 1}
	parts := map[string]func(){
		"per-case": b.perCase, "matrix": b.matrix, "docker-run": b.dockerRun, "history": b.history,
		"saxpy": b.saxpy, "try": b.tryKernel, "stress": b.stress,
	}
	names := os.Args[2:]
	if len(names) == 0 {
		names = []string{"per-case", "matrix", "docker-run", "history", "saxpy", "try"}
	}
	fmt.Printf("%d cores\n", runtime.GOMAXPROCS(0))
	b.hipmatrix("run", "--executor", "container", "--case", "memory/malloc", "--store", b.scratch()) // downloads, imports and warms the caches
	for _, name := range names {
		if parts[name] == nil {
			log.Fatalf("no benchmark is named %q", name)
		}
		parts[name]()
	}
	if b.missed {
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

// runArch runs the whole suite on one arch, in containers.
func (b *bench) runArch() (cost, []results.Result) {
	run := b.hipmatrix("run", "--executor", "container", "--gpu", oneArch, "--store", b.scratch(), "--format", "json")
	var rows []results.Result
	check(json.Unmarshal(run.stdout, &rows))
	return run, rows
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
