package runner

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/prog/process"
	"github.com/hipmatrix/hipmatrix/results"
)

// ChildCommand is the probe's first argument when it is a program's second process. The runtime and the
// library follow. It reads its errand from the standard input, and writes its verdict to verdictFD.
const ChildCommand = "child"

const verdictFD = wire.EventFD + 1

// startChild starts the probe anew, since neither Go nor a started runtime survives a fork. The child
// announces its calls on this process's descriptor, so the trace has them, and a hang names the right one.
func startChild(errand prog.Errand, runtime results.Runtime, library string, out Reporter) (prog.Verdict, error) {
	var verdict prog.Verdict
	probe, err := ownCommand()
	if err != nil {
		return verdict, err
	}
	input, err := json.Marshal(errand)
	if err != nil {
		return verdict, err
	}
	answer, answerEnd, err := os.Pipe()
	if err != nil {
		return verdict, err
	}
	defer answer.Close()
	child := exec.Command(probe[0], append(probe[1:], ChildCommand, string(runtime), library)...)
	child.Stdin, child.Stdout, child.Stderr = bytes.NewReader(input), os.Stdout, os.Stderr
	child.ExtraFiles = []*os.File{out.file, answerEnd}
	err = child.Run()
	answerEnd.Close()
	if end, ok := errors.AsType[*exec.ExitError](err); ok {
		endLike(end.Sys().(syscall.WaitStatus))
	}
	if err == nil {
		err = json.NewDecoder(answer).Decode(&verdict)
	}
	if err != nil {
		return verdict, fmt.Errorf("the case's second process: %w", err)
	}
	return verdict, nil
}

// endLike ends this process as its child ended, so that the supervisor judges that end.
func endLike(status syscall.WaitStatus) {
	if status.Signaled() {
		process.DieOf(int(status.Signal()))
	}
	os.Exit(status.ExitStatus())
}

// ownCommand returns the words that started the probe, with those of a dynamic loader before its path.
func ownCommand() ([]string, error) {
	line, err := os.ReadFile("/proc/self/cmdline")
	if err != nil {
		return nil, err
	}
	words := strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	return words[:len(words)-len(os.Args)+1], nil
}

// RunChild is Main for a program's second process.
func RunChild(runtime results.Runtime, path string) {
	live(func(out Reporter) error {
		var errand prog.Errand
		if err := json.NewDecoder(os.Stdin).Decode(&errand); err != nil {
			return err
		}
		library, err := open(runtime, path, out)
		if err != nil {
			return err
		}
		defer process.Settle()
		answer := json.NewEncoder(os.NewFile(verdictFD, "verdict"))
		report := func(verdict prog.Verdict) { _ = answer.Encode(verdict) } // the first process notices a lost one
		return errand.RunChild(prog.Host{Library: library, Record: out.Record, Report: report})
	})
	process.Exit()
}
