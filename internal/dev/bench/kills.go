//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// kills ends runs with SIGKILL at seeded moments, and resumes them: first real work, and then many empty cases.
func (b *bench) kills() {
	realKills, emptyKills := 15, 50
	if b.trial {
		realKills, emptyKills = 3, 2
	}
	b.killMixedRun(realKills)

	test := exec.Command("go", "test", "-count=1", "-timeout=1h", "-run", "TestKillsLoseNoFinishedResult", "./harness")
	test.Env = append(os.Environ(), fmt.Sprint("HIPMATRIX_TEST_KILLS=", emptyKills), "CI=true")
	timed(test)
	fmt.Printf("%d kills among empty cases lost no finished result\n", emptyKills)
}

func (b *bench) killMixedRun(kills int) {
	selection := b.mixedRun("local")
	undisturbed := rowsOf(b.runUndisturbed("local", selection))

	store, temporary := results.Store{Dir: b.scratch()}, b.scratch()
	resumption := func() *exec.Cmd {
		command := b.command(append(b.oneArchRun("local", selection...), "--store", store.Dir, "--resume")...)
		command.Env = append(os.Environ(), "TMPDIR="+temporary) // All that it starts has this in its environment.
		return command
	}
	random := rand.New(rand.NewPCG(1, 2))
	left := 0
	for i := range kills {
		command := resumption()
		check(command.Start())
		ended := make(chan struct{}, 1)
		go func() {
			_ = command.Wait() // The kill is its error.
			ended <- struct{}{}
		}()
		// Every third kill comes early, while the run finds the project's tests or opens its cells.
		goal := (i + 1) * len(undisturbed) / (kills + 1)
		for i%3 != 0 && len(ended) == 0 && len(measured(store)) < goal {
			time.Sleep(100 * time.Millisecond)
		}
		time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
		_ = command.Process.Kill() // It may have ended.
		<-ended
		left += countSurvivors(temporary)
	}
	rows := rowsOf(timed(resumption()))
	detail := fmt.Sprintf("%d results, %d kills", len(rows), kills)
	b.atMost("outcomes that differ after kills", countDifferences(rows, undisturbed), 0, detail)
	b.atMost("results that were measured twice", float64(len(measured(store))-len(rows)), 0, detail)
	b.atMost("processes that outlived a kill", float64(left), 0, detail)
}

// measured returns every result in a store's journals that is no error.
func measured(store results.Store) []results.Result {
	headers, err := store.Headers()
	if !errors.Is(err, results.ErrNoStore) {
		check(err)
	}
	var all []results.Result
	for _, header := range headers {
		journal, err := store.Read(header.ID)
		check(err)
		for _, r := range journal.Results {
			if r.Outcome != results.Error {
				all = append(all, r)
			}
		}
	}
	return all
}

// countSurvivors gives the processes whose environment holds a text some seconds to end, and counts those that do not.
func countSurvivors(text string) (count int) {
	for range 100 {
		count = 0
		files, _ := filepath.Glob("/proc/[0-9]*/environ") // Only a malformed pattern fails.
		for _, file := range files {
			if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte(text)) {
				count++
			}
		}
		if count == 0 {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return count
}
