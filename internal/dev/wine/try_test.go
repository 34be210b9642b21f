package wine

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

const header = "#include <hip/hip_runtime_api.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <windows.h>\n"

func TestWineTriesAProgramWithTheSDKsHIPCC(t *testing.T) {
	onlyInConformance(t)
	p, runtime := newPC(t), release(t, "6.4.3")
	p.Bridge(runtime, sdk6+`\bin\amdhip64_6.dll`)
	programs := map[string]struct{ body, want string }{
		"passes":  {`int n; if (hipGetDeviceCount(&n) || n != 1) return 1;`, "pass"},
		"fails":   {`return hipSetDevice(7) != hipSuccess;`, "fail: exit status 1"},
		"crashes": {`hipRuntimeGetVersion((int *)8);`, "crash in hipRuntimeGetVersion: killed by EXCEPTION_ACCESS"},
		"lacks":   {`hipNoSuchFunction();`, "skip: with the headers of the SDK 6.4, it does not compile"},
	}
	args := []string{"try", "--format", "json", "script.sh"}
	for name, program := range programs {
		p.Write(`C:\work\`+name+".c", header+"int main(void) {"+program.body+" return 0; }")
		args = append(args, name+".c")
	}
	p.Write(`C:\work\script.sh`, "#!/bin/sh\ntrue\n")
	mustContain(t, p.hipmatrix("try", "passes.c").stderr, "a reproducer needs hipcc: install AMD's HIP SDK")

	// The runtime that is measured has no compiler, and borrows the SDK's.
	p.InstallHIPCC(runtime, sdk6)
	p.Bridge(runtime, `C:\work\app\amdhip64_6.dll`)
	p.Write(`C:\work\matrix.toml`, "format = 1\nrocm = [{ release = '6.4.3', path = 'C:/work/app/amdhip64_6.dll' }]")
	rows := p.hipmatrix(args...).rows(t, 0)
	if len(rows) != len(programs)+1 {
		t.Errorf("the results are %v", rows)
	}
	for _, row := range rows {
		want := "skip: needs Linux"
		if program, compiled := programs[strings.TrimPrefix(row.Case, "try/")]; compiled {
			want = program.want
		}
		if got := row.Summary() + ": " + row.Reason; !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %q, want %q\n%s", row.Case, got, want, row.Output)
		}
	}
}

// waiter starts a copy of itself that would live for ever. Both hold C:\work\held open, so that it cannot be removed.
const waiter = header + `int main(int count, char **arguments) {
  CreateFileA("C:\\work\\held", GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_ALWAYS, 0, NULL);
  STARTUPINFOA startup = {sizeof startup};
  PROCESS_INFORMATION child;
  if (count > 1) fclose(fopen("C:\\work\\started", "w")), Sleep(INFINITE);
  if (!CreateProcessA(arguments[0], "waiter child", 0, 0, FALSE, DETACHED_PROCESS, 0, 0, &startup, &child))
    return 2;
  while (GetFileAttributesA("C:\\work\\finish") == INVALID_FILE_ATTRIBUTES) Sleep(50);
  return 0;
}`

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// A background command has its messages in a file.
type background struct {
	*os.Process
	log string
}

func (p pc) start(args ...string) background {
	p.t.Helper()
	log, err := os.CreateTemp(p.t.TempDir(), "")
	p.must(err)
	defer log.Close()
	command := p.Command(p.program, args...)
	command.Stderr = log
	p.must(command.Start())
	return background{command.Process, log.Name()}
}

func (b background) said() string {
	text, _ := os.ReadFile(b.log)
	return string(text)
}

func TestWineKeepsItsPromisesWhenARunIsCutShort(t *testing.T) {
	t.Parallel()
	p, runtime := newPC(t), release(t, "6.4.3")
	p.Bridge(runtime, sdk6+`\bin\amdhip64_6.dll`)
	p.InstallHIPCC(runtime, sdk6)
	p.Write(`C:\work\waiter.c`, waiter)
	p.Write(`C:\work\matrix.toml`, "format = 1\n[[case]]\nid = 'own/waiter'\nclaim = 'It waits'\nfile = 'waiter.c'\ntimeout = '10m'\n")
	args := []string{"run", "--case", "memory/free-null,own/waiter", "--format", "json", "--resume"}
	awaitWaiter := func() {
		eventually(t, "the case has started its child", func() bool { return os.Remove(p.Path(`C:\work\started`)) == nil })
	}
	nothingIsLeft := func() bool {
		_ = p.Command("cmd", "/c", `del C:\work\held`).Run()
		return !exists(p.Path(`C:\work\held`))
	}

	first := p.start(args...)
	awaitWaiter()
	if nothingIsLeft() {
		t.Fatal("the file can be removed while the case holds it")
	}
	second := p.start(args...)
	eventually(t, "the second run waits for the GPU", func() bool {
		return strings.Contains(second.said(), "another hipmatrix is using")
	})
	p.must(first.Kill())
	_, _ = first.Wait()

	awaitWaiter()
	p.must(second.Signal(syscall.SIGINT)) // Wine makes Ctrl-C of it.
	if state, err := second.Wait(); err != nil || state.ExitCode() != 3 {
		t.Errorf("after Ctrl-C it ended with %v and %v", state, err)
	}
	mustContain(t, second.said(), "interrupted after 0 results")
	eventually(t, "the processes of both runs are gone", nothingIsLeft)

	p.Write(`C:\work\finish`, "")
	resumed := p.hipmatrix(args...)
	mustContain(t, resumed.stderr, "measured 1 result", "1 more were already in the store")
	for _, row := range resumed.rows(t, 0) {
		if row.Outcome != results.Pass {
			t.Errorf("after resuming, %s: %s", row, row.Reason)
		}
	}
	if !nothingIsLeft() {
		t.Error("a case's child has outlived it")
	}
}
