//go:build linux

package harness

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor/local"
	"github.com/hipmatrix/hipmatrix/harness/internal/kit"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// supervised is a cell on a virtual gfx90a, which a test drives without the harness.
type supervised struct {
	*executor.Session
	t *testing.T
	// mark is in the environment of each of the cell's processes.
	mark string
}

func supervise(t *testing.T, runtime testrig.Runtime, shortcuts wire.Shortcuts) supervised {
	t.Helper()
	library, err := virtualgpu.Library(t.Context(), testrig.Cache(t))
	must(t, err)
	mark := "CELL_OF_TEST=" + t.TempDir()
	session, err := local.Executor{Probe: filepath.Join(ready(t), kit.ProbeName)}.Start(t.Context(), executor.Cell{
		Runtime: source.Runtime{Prefix: runtime.Dir},
		Setup: wire.Setup{
			Runtime: results.HIP, VirtualGPU: library, Env: []string{mark}, Memory: 1 << 30, Shortcuts: shortcuts,
		},
	})
	must(t, err)
	t.Cleanup(session.Stop)
	return supervised{session, t, mark}
}

func (s supervised) run(job wire.Job) *wire.Attempt {
	s.t.Helper()
	job.CaseDeadline = time.Minute
	if job.CallDeadline == 0 {
		job.CallDeadline = time.Minute
	}
	reply, err := s.Ask(s.t.Context(), wire.Request{Job: &job})
	must(s.t, err)
	return reply.Attempt
}

// processes returns the ids of the cell's living processes, without its supervisor.
func (s supervised) processes() []int {
	var ids []int
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte(s.mark+"\x00")) {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			ids = append(ids, id)
		}
	}
	return ids
}

// withoutCompiler is a job that passes only by a replay, since comgr cannot work without a temporary folder.
var withoutCompiler = wire.Job{Case: wire.HealthCase, Env: []string{"TMPDIR=/dev/null/none", "AMD_COMGR_CACHE=0"}}

func TestTheMemoStandsInForTheCompilerOnEveryRelease(t *testing.T) {
	t.Parallel()
	for _, runtime := range testrig.Runtimes(t) {
		t.Run(runtime.Release, func(t *testing.T) {
			cell := supervise(t, runtime, wire.Shortcuts{Memo: true})
			cell.run(wire.Job{Case: wire.HealthCase})
			if got := cell.run(withoutCompiler); got.Outcome != results.Pass {
				t.Errorf("with the memo: %s (%s)", got.Summary(), got.Reason)
			}
			own := withoutCompiler
			own.OwnProcess = true
			if got := cell.run(own); got.Outcome == results.Pass {
				t.Error("a process of its own passes without a compiler")
			}
		})
	}
}

// memoPath returns where the processes of a cell find its memo. It reads that from the fork server's environment.
func (s supervised) memoPath() string {
	s.t.Helper()
	s.run(wire.Job{Case: "error/get-clears"})
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", s.processes()[0]))
	must(s.t, err)
	_, rest, _ := strings.Cut(string(environment), "HIPMATRIX_MEMO=")
	path, _, _ := strings.Cut(rest, "\x00")
	return path
}

func TestTheMemoIsCheckedBeforeItIsReplayed(t *testing.T) {
	t.Parallel()
	runtimes := testrig.Runtimes(t)
	recorder := supervise(t, runtimes[3], wire.Shortcuts{Memo: true, Fork: true})
	recorder.run(wire.Job{Case: wire.HealthCase})
	memo := recorder.memoPath()
	content, err := os.ReadFile(memo)
	must(t, err)
	unsealed := filepath.Join(t.TempDir(), "memo")
	must(t, os.WriteFile(unsealed, content, 0o600))

	same, other := supervise(t, runtimes[3], wire.Shortcuts{}), supervise(t, runtimes[2], wire.Shortcuts{})
	passes := func(cell supervised, id, memo string, env ...string) bool {
		job := wire.Job{Case: id, Env: slices.Concat(withoutCompiler.Env, env, []string{"HIPMATRIX_MEMO=" + memo})}
		return cell.run(job).Outcome == results.Pass
	}
	if !passes(same, wire.HealthCase, memo) {
		t.Fatal("the memo is not replayed even where it fits")
	}
	for name, isReplayed := range map[string]bool{
		"another arch":     passes(same, wire.HealthCase, memo, virtualgpu.Spec{Arch: "gfx1030"}.Env()...),
		"another release":  passes(other, wire.HealthCase, memo),
		"hiprtc":           passes(same, "rtc/warp-size", memo),
		"an unsealed copy": passes(same, wire.HealthCase, unsealed),
	} {
		if isReplayed {
			t.Errorf("%s passes without a compiler", name)
		}
	}
}

// withOtherNextSettings returns a sealed copy of a memo, which knows the actions that add files but none that follows.
func withOtherNextSettings(t *testing.T, path string) string {
	t.Helper()
	const fieldsInEntry, nextSettings = 5, 3
	content, err := os.ReadFile(path)
	must(t, err)
	for field, rest := 0, content; len(rest) > 0; field++ {
		size := binary.LittleEndian.Uint64(rest)
		if field%fieldsInEntry == nextSettings && size > 0 {
			rest[8]++
		}
		rest = rest[8+size:]
	}
	memo, err := proc.NewMemoryFile("memo")
	must(t, err)
	t.Cleanup(func() { memo.Close() })
	_, err = memo.Write(content)
	must(t, errors.Join(err, memo.Seal()))
	return memo.Path
}

func TestAnActionThatTheMemoLacksGetsTheFilesThatAReplayLeftOut(t *testing.T) {
	t.Parallel()
	for _, runtime := range testrig.Runtimes(t) {
		t.Run(runtime.Release, func(t *testing.T) {
			recorder := supervise(t, runtime, wire.Shortcuts{Memo: true, Fork: true})
			recorder.run(wire.Job{Case: wire.HealthCase})
			memo := []string{"HIPMATRIX_MEMO=" + withOtherNextSettings(t, recorder.memoPath())}
			cell := supervise(t, runtime, wire.Shortcuts{})
			if got := cell.run(wire.Job{Case: wire.HealthCase, Env: slices.Concat(withoutCompiler.Env, memo)}); got.Outcome == results.Pass {
				t.Error("an action with other settings is replayed")
			}
			if got := cell.run(wire.Job{Case: wire.HealthCase, Env: memo}); got.Outcome != results.Pass {
				t.Errorf("with the compiler: %s (%s)", got.Summary(), got.Reason)
			}
		})
	}
}

func TestAProgramCanReadTheMemoAndNotChangeIt(t *testing.T) {
	t.Parallel()
	for _, executor := range []Executor{Local, Container} {
		t.Run(string(executor), func(t *testing.T) {
			if executor == Container {
				testrig.Slow(t)
				needEngine(t)
			}
			program := inC(t, "scribbles", `
				char byte;
				const char *memo = getenv("HIPMATRIX_MEMO");
				if (!memo || read(open(memo, O_RDONLY), &byte, 1) != 1) return 1;
				if (write(open(memo, O_WRONLY), "x", 1) >= 0 || truncate(memo, 0) == 0) return 2;
				if (getenv("HIPMATRIX_MEMO_RECORD") || getenv("XDG_CACHE_HOME")) return 3;`)
			o := measured(t, Params{Selection: oneCell, Executor: executor, Reproducers: []Reproducer{program}})
			expect(t, o.of(t, "try/scribbles"), "pass", "")
		})
	}
}

func TestOnlyPlainCasesAreForked(t *testing.T) {
	t.Parallel()
	const plain = "memory/malloc"
	cell := supervise(t, testrig.Runtimes(t)[3], wire.Shortcuts{Memo: true, Fork: true})
	for i, test := range []struct {
		job    wire.Job
		forked bool
	}{
		{wire.Job{Case: wire.HealthCase}, false},
		{wire.Job{Case: plain}, true},
		{wire.Job{Case: "ipc/event-in-child"}, true},
		{wire.Job{Case: plain, Env: []string{"HIP_LAUNCH_BLOCKING=1"}}, false},
		{wire.Job{Case: plain, NoFork: true}, false},
		{wire.Job{Case: plain, OwnProcess: true}, false},
	} {
		if got := cell.run(test.job); got.Outcome != results.Pass || got.Forked != test.forked {
			t.Errorf("job %d: %s (%s), forked %t, want a pass and %t", i, got.Summary(), got.Reason, got.Forked, test.forked)
		}
	}
	changed := cell.run(wire.Job{Case: plain, Env: []string{wire.HashVariable + "=other"}})
	if !changed.Forked || !strings.Contains(changed.Reason, "another definition") {
		t.Errorf("a forked case with another hash gives %s (%s)", changed.Summary(), changed.Reason)
	}
}

func TestAForkedProcessIsSupervisedLikeAnyOther(t *testing.T) {
	t.Parallel()
	cell := supervise(t, testrig.Runtimes(t)[0], wire.Shortcuts{Memo: true, Fork: true, Overlap: true})
	cell.run(wire.Job{Case: wire.HealthCase})
	var waited atomic.Bool
	for _, job := range []wire.Job{
		{Case: "capture/malloc-async-null-stream"},
		{Case: "stream/destroy-after-free-async", CallDeadline: time.Second},
		{Case: "memory/free-waits", OnWaiting: func() { waited.Store(true) }},
	} {
		forked := cell.run(job)
		job.NoFork = true
		own := cell.run(job)
		if !forked.Forked || forked.Outcome == results.Error || !forked.SameAs(own.Finding) || forked.Signal != own.Signal {
			t.Errorf("%s: %s (%s) when forked, and %s", job.Case, forked.Summary(), forked.Reason, own.Summary())
		}
	}
	if !waited.Load() {
		t.Error("a case that sleeps for half a second kept its core")
	}
	eventually(t, "only the fork server's processes are left", func() bool { return len(cell.processes()) == serverAndSpares })
	cell.Stop()
	if left := cell.processes(); len(left) != 0 {
		t.Errorf("the processes %v outlived the cell", left)
	}
}

// serverAndSpares counts the processes of a cell that runs no job.
const serverAndSpares = 3

func TestCasesGoOnWhenTheForkServerOrASpareDies(t *testing.T) {
	t.Parallel()
	for victim := range serverAndSpares {
		cell := supervise(t, testrig.Runtimes(t)[3], wire.Shortcuts{Fork: true})
		job := wire.Job{Case: "error/get-clears"}
		cell.run(job)
		var idle []int
		eventually(t, "the spares are there", func() bool {
			idle = cell.processes()
			return len(idle) == serverAndSpares
		})
		must(t, syscall.Kill(idle[victim], syscall.SIGKILL))
		eventually(t, fmt.Sprint("process ", idle[victim], " is gone"), func() bool {
			return !slices.Contains(cell.processes(), idle[victim])
		})
		for run := range serverAndSpares + 1 {
			got := cell.run(job)
			if got.Outcome != results.Pass || got.Forked && run == serverAndSpares {
				t.Errorf("victim %d, run %d: %s (%s), forked %t; want a pass, and at last that of a new process",
					victim, run, got.Summary(), got.Reason, got.Forked)
			}
		}
		cell.Stop()
	}
}

func TestACaseThatNeedsTheRuntimeCanFollowOneThatDoesNot(t *testing.T) {
	t.Parallel()
	cell := supervise(t, testrig.Runtimes(t)[3], wire.Shortcuts{Fork: true})
	for _, job := range []wire.Job{{Case: "own/empty", Steps: new(prog.Program).Write()}, {Case: "memory/malloc"}} {
		if got := cell.run(job); got.Outcome != results.Pass || !got.Forked {
			t.Errorf("%s: %s (%s), forked %t, want the pass of a forked process", job.Case, got.Summary(), got.Reason, got.Forked)
		}
	}
}
