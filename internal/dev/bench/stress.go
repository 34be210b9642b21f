//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/child"
	"github.com/hipmatrix/hipmatrix/results"
)

// projectDir is a CMake project whose tests run kernels. Its one source file is also a program by itself.
const projectDir = "internal/dev/bench/testdata/project"

// mixedRun returns the arguments of a run that has a user's code among built-in cases. A container gets a program with
// a kernel beside the whole suite. The local executor also gets a project, and only some areas of the suite.
func (b *bench) mixedRun(executor string) []string {
	project, err := filepath.Abs(projectDir)
	check(err)
	settings := fmt.Sprintf("format = 1\n[[case]]\nid = 'own/kernel'\nfile = %q\n", filepath.Join(project, "sum.hip"))
	selection := []string{"--case", "*/*"}
	if executor == "local" {
		settings += fmt.Sprintf("[[suite]]\nid = 'sums'\ndir = %q\n", project)
		selection = []string{"--case", "own,sums,async,copy,event,kernel,stream"}
	}
	if b.trial {
		selection = []string{"--case", "own,copy"}
		if executor == "local" {
			selection = append(selection, "--case", "sums")
		}
	}
	config := filepath.Join(b.scratch(), "matrix.toml")
	check(os.WriteFile(config, []byte(settings), 0o644))
	return append(selection, "--config", config)
}

// runUndisturbed makes the run that others are compared with. The comparison says nothing about
// kernels and projects unless those work here.
func (b *bench) runUndisturbed(executor string, selection []string) cost {
	run := b.hipmatrix(b.oneArchRun(executor, selection...)...)
	passes := 0
	for _, r := range rowsOf(run) {
		if area, _, _ := strings.Cut(r.Case, "/"); area != "own" && area != "sums" {
			continue
		}
		if r.Outcome != results.Pass {
			log.Fatalf("%s: %s", r, r.Reason)
		}
		passes++
	}
	fmt.Printf("  %d results of programs and projects pass when undisturbed\n", passes)
	return run
}

// busy compares runs on an oversubscribed machine with quiet ones.
func (b *bench) busy() {
	for _, executor := range []string{"container", "local"} {
		selection := b.mixedRun(executor)
		quiet := b.runUndisturbed(executor, selection)
		for range b.rounds {
			loaded := b.besideBusyLoops(b.oneArchRun(executor, selection...))
			b.atMost("outcomes that differ under load, "+executor, countDifferences(rowsOf(loaded), rowsOf(quiet)), 0,
				fmt.Sprintf("%d results in %.0f s, against %.0f s when quiet",
					len(rowsOf(loaded)), loaded.wall.Seconds(), quiet.wall.Seconds()))
		}
	}
}

func (b *bench) besideBusyLoops(args []string) cost {
	const loopsPerCore = 4
	loops := loopsPerCore * runtime.GOMAXPROCS(0)
	if b.trial {
		loops = 1
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	for range loops {
		check(child.Command(ctx, "sh", "-c", "while :; do :; done").Start())
	}
	return b.hipmatrix(args...)
}

// countDifferences prints the results that differ from those of an undisturbed run, or that either run lacks.
func countDifferences(got, undisturbed []results.Result) (count float64) {
	expected := map[results.Key]results.Result{}
	for _, r := range undisturbed {
		expected[r.Key()] = r
	}
	for _, r := range got {
		if want := expected[r.Key()]; !r.SameAs(want.Finding) {
			count++
			fmt.Printf("  %s (%s), and %s when undisturbed\n", r, r.Reason, want.Summary())
		}
		delete(expected, r.Key())
	}
	for _, r := range expected {
		count++
		fmt.Printf("  %s is lost\n", r)
	}
	return count
}
