//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// firstRelease is the commit that is the yardstick for the suite and the quickstart.
const firstRelease = "914ec50"

// clone returns a fresh clone of the repository at a commit.
func (b *bench) clone(commit string) string {
	dir := b.scratch()
	id := strings.TrimSpace(string(timed(exec.Command("git", "rev-parse", commit)).stdout))
	timed(exec.Command("git", "clone", "--quiet", "--no-checkout", ".", dir))
	timed(exec.Command("git", "-C", dir, "checkout", "--quiet", id))
	return dir
}

// buildFirstRelease returns a function that runs the first release's hipmatrix, whose caches it has warmed.
func (b *bench) buildFirstRelease() func(args ...string) cost {
	build := exec.Command("go", "build", "-o", "bin/", "./cmd/...")
	build.Dir = b.clone(firstRelease)
	timed(build)
	hipmatrix := func(args ...string) cost {
		command := exec.Command(filepath.Join(build.Dir, "bin", "hipmatrix"), args...)
		command.Dir = b.dir
		return timed(command)
	}
	hipmatrix("run", "--executor", "container", "--gpu", oneArch, "--case", "memory/malloc", "--store", b.scratch())
	return hipmatrix
}

// firstSuite compares the two builds on the first release's cases.
func (b *bench) firstSuite() {
	first := b.buildFirstRelease()
	var suite []results.Case
	check(json.Unmarshal(first("list", "--format", "json").stdout, &suite))
	if b.trial {
		suite = suite[:4]
	}
	var selection []string
	for _, definition := range suite {
		selection = append(selection, "--case", definition.ID)
	}
	ours := b.hipmatrix(b.oneArchRun("container", selection...)...)
	theirs := first(b.oneArchRun("container", selection...)...)
	if len(rowsOf(ours)) != len(rowsOf(theirs)) {
		log.Fatalf("%d results, against %d of %s", len(rowsOf(ours)), len(rowsOf(theirs)), firstRelease)
	}
	b.atMost(fmt.Sprintf("%d cases / under %s", len(suite), firstRelease), ours.wall.Seconds()/theirs.wall.Seconds(), 0.6,
		fmt.Sprintf("%d results in %.1f s against %.1f s", len(rowsOf(ours)), ours.wall.Seconds(), theirs.wall.Seconds()))
}

// quickstart compares the README's first command in clones of the last commit and of the first release.
func (b *bench) quickstart() {
	b.buildFirstRelease() // Both then find Go's modules downloaded, and their images in the engine.
	ours, theirs := b.quickstartAt("HEAD"), b.quickstartAt(firstRelease)
	b.atMost("quickstart / that of "+firstRelease, ours.Seconds()/theirs.Seconds(), 1,
		fmt.Sprintf("%.0f s against %.0f s", ours.Seconds(), theirs.Seconds()))
}

// quickstartAt times the quickstart with nothing in hipmatrix's cache or in that of Go's compiler.
func (b *bench) quickstartAt(commit string) time.Duration {
	caches := b.scratch()
	defer os.RemoveAll(caches)
	command := exec.Command("scripts/quickstart")
	command.Dir = b.clone(commit)
	command.Env = append(os.Environ(), "HIPMATRIX_CACHE="+filepath.Join(caches, "hipmatrix"))
	if b.trial {
		command.Args = append(command.Args, "--rocm", trialRelease, "--gpu", oneArch, "--case", "memory/malloc")
	} else {
		command.Env = append(command.Env, "GOCACHE="+filepath.Join(caches, "go"))
	}
	run := timed(command)
	_, err := os.Stat(filepath.Join(command.Dir, "hipmatrix-site", "index.html"))
	check(err)
	fmt.Printf("  %s: %.0f s in all, and %s\n", commit, run.wall.Seconds(), summaryLine.Find(run.stderr))
	return run.wall
}
