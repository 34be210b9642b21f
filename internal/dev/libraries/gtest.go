//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

type outcome string

const (
	passed      outcome = "passed"
	failed      outcome = "failed"
	miscompiled outcome = "failed by a known fault of the compiler"
	notModelled outcome = "not modelled"
	skipped     outcome = "skipped by the test"
	timedOut    outcome = "timed out"
)

// end is how one test ended. detail is the start of a failure's output, or why the virtual GPU skipped.
type end struct {
	test    string
	outcome outcome
	detail  string
	// parameters are the types and values of a test that failed and went on to its end.
	parameters string
}

// program is a GoogleTest program, with the command that starts it on a virtual GPU.
type program struct {
	argv, env []string
	// limit is each test's processor time. One that sleeps for sleepFactor times as long is stuck, and fails.
	limit time.Duration
	// memo is a file in which the first process leaves HIP's own kernels, so that later ones need not compile them.
	memo string
}

const (
	sleepFactor = 20
	lookEvery   = 200 * time.Millisecond
	// maxFilter keeps the list of tests within Linux's limit for one argument.
	maxFilter = 100_000
	// keptLines is how much of a test's output is shown.
	keptLines = 8
)

func (p program) command(ctx context.Context, option string) *exec.Cmd {
	command := child.Command(ctx, p.argv[0], append(slices.Clone(p.argv[1:]), option)...)
	command.Env = slices.Concat(p.env, []string{"HIPMATRIX_MEMO=" + p.memo})
	if memo, err := os.Stat(p.memo); err == nil && memo.Size() == 0 {
		command.Env = append(command.Env, "HIPMATRIX_MEMO_RECORD="+p.memo)
	}
	return command
}

// sample chooses every Nth test of a program. The samples that begin at 0 to N-1 cover each test once.
type sample struct {
	every, first int
}

// run runs a sample of the tests. A skip of the virtual GPU, a crash or a time-out ends the process,
// and the next goes on from there.
func (p program) run(ctx context.Context, chosen sample) ([]end, error) {
	tests, err := p.list(ctx, chosen)
	if err != nil {
		return nil, err
	}
	var ends []end
	for len(tests) > 0 {
		count, length := 0, 0
		for ; count < len(tests) && length < maxFilter; count++ {
			length += len(tests[count]) + 1
		}
		done, err := p.runSome(ctx, tests[:count])
		if err != nil {
			return nil, err
		}
		ends = append(ends, done...)
		tests = slices.DeleteFunc(tests, func(test string) bool {
			return slices.ContainsFunc(done, func(e end) bool { return e.test == test })
		})
	}
	return ends, nil
}

var listed = regexp.MustCompile(`^(  )?([\w/]+\.?)(  #.*)?$`)

func (p program) list(ctx context.Context, chosen sample) ([]string, error) {
	output, err := p.command(ctx, "--gtest_list_tests").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("listing its tests (%w): %.500s", err, output)
	}
	var tests []string
	suite, count := "", 0
	for line := range strings.SplitSeq(string(output), "\n") {
		switch match := listed.FindStringSubmatch(line); {
		case match == nil:
		case match[1] == "":
			suite = match[2]
		case !strings.Contains(suite+match[2], "DISABLED_"):
			if count%chosen.every == chosen.first {
				tests = append(tests, suite+match[2])
			}
			count++
		}
	}
	return tests, nil
}

// runSome runs tests in one process, and returns the ends of at least one of them.
func (p program) runSome(ctx context.Context, tests []string) ([]end, error) {
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	command := p.command(ctx, "--gtest_filter="+strings.Join(tests, ":"))
	command.Stdout, command.Stderr = outputEnd, outputEnd
	err = command.Start()
	outputEnd.Close()
	if err != nil {
		return nil, err
	}
	lines := make(chan string)
	go func() {
		defer close(lines)
		for reader := bufio.NewReader(output); ; {
			line, err := reader.ReadString('\n')
			lines <- strings.TrimSuffix(line, "\n")
			if err != nil {
				return
			}
		}
	}()
	t := p.follow(command.Process, lines)
	exit := command.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return t.finish(tests, exit)
}

// follow reads a process's output to its end, and kills the process when a test is over its time.
func (p program) follow(process *os.Process, lines <-chan string) *transcript {
	t := &transcript{}
	var used, slept time.Duration
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case line, open := <-lines:
			if !open {
				return t
			}
			if t.read(line) {
				used, slept = processorTime(process.Pid), 0
			}
		case <-ticker.C:
			if isAsleep(process.Pid) {
				slept += lookEvery
			}
			isOverTime := processorTime(process.Pid)-used > p.limit
			if isOverTime && t.overTime == "" {
				t.overTime = t.running
			}
			if isOverTime || slept > sleepFactor*p.limit {
				_ = process.Kill() // It may just have ended.
			}
		}
	}
}

// processorTime returns what all threads of a process have used, or 0 once it is gone.
func processorTime(pid int) time.Duration {
	const tick = 10 * time.Millisecond
	fields := statFields(fmt.Sprintf("/proc/%d/stat", pid))
	if len(fields) < 13 {
		return 0
	}
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * tick
}

// isAsleep reports whether all threads of a process sleep. Waiting for a processor or a disk is not sleep.
func isAsleep(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	return !slices.ContainsFunc(threads, func(path string) bool {
		fields := statFields(path)
		return len(fields) > 0 && fields[0] != "S"
	})
}

// statFields returns the fields of a stat file from the state on.
func statFields(path string) []string {
	stat, _ := os.ReadFile(path)
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// transcript is what one process has printed so far.
type transcript struct {
	ends []end
	// running is the test that has begun and not ended, and output the first lines since then.
	running string
	output  []string
	// skip is the reason that the virtual GPU gave for ending the process.
	skip string
	// overTime is the test for whose sake the process was killed.
	overTime string
}

var (
	marker   = regexp.MustCompile(`\[ +(RUN|OK|FAILED|SKIPPED) +\] ([\w/.]+)`)
	outcomes = map[string]outcome{"OK": passed, "FAILED": failed, "SKIPPED": skipped}
)

// read takes in a line, and reports whether it begins or ends a test.
func (t *transcript) read(line string) bool {
	switch match := marker.FindStringSubmatch(line); {
	case match != nil && match[1] == "RUN":
		t.running, t.output = match[2], nil
		return true
	case match != nil && match[2] == t.running:
		t.end(outcomes[match[1]])
		_, t.ends[len(t.ends)-1].parameters, _ = strings.Cut(line, ", where ")
		return true
	case strings.HasPrefix(line, "hipmatrix: skip: "):
		t.skip = strings.TrimPrefix(line, "hipmatrix: skip: ")
	case line != "" && len(t.output) < keptLines && !strings.HasPrefix(line, "hipmatrix: working: "):
		t.output = append(t.output, fmt.Sprintf("    %.300s\n", line))
	}
	return false
}

func (t *transcript) end(o outcome) {
	e := end{test: t.running, outcome: o}
	switch o {
	case failed:
		e.detail = strings.Join(t.output, "")
	case notModelled:
		e.detail = t.skip
	}
	t.ends, t.running = append(t.ends, e), ""
}

// finish accounts for the end of the process that was to run the tests.
func (t *transcript) finish(tests []string, exit error) ([]end, error) {
	hasFailure := slices.ContainsFunc(t.ends, func(e end) bool { return e.outcome == failed })
	switch {
	case t.overTime != "" && t.overTime == t.running:
		t.end(timedOut)
	case t.overTime != "": // That test ended just in time, and one that began after it is run again.
	case t.running != "" && t.skip != "":
		t.end(notModelled)
	case t.running != "":
		t.output = append(t.output, fmt.Sprintf("    the process ended: %v\n", exit))
		t.end(failed)
	case len(t.ends) == 0:
		absence := fmt.Errorf("%s did not begin: %s%s", tests[0], t.skip, strings.Join(t.output, ""))
		return nil, errors.Join(absence, exit)
	case exit != nil && !hasFailure:
		t.running = "(after its tests)"
		t.output = append(t.output, fmt.Sprintf("    the process ended: %v\n", exit))
		t.end(failed)
	}
	return t.ends, nil
}
