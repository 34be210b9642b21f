//go:build linux

package cases

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// life runs a case process and returns its events in a few words each, and then how it ended.
func life(t *testing.T, id, library, fault string, env ...string) []string {
	t.Helper()
	return lifeOf(t, "case", id, library, append(env, "FAULT="+fault))
}

// lifeOfSent is like life, for a written program that the probe is sent.
func lifeOfSent(t *testing.T, program []byte, library, fault string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sent"+prog.Extension)
	if err := os.WriteFile(path, program, 0o644); err != nil {
		t.Fatal(err)
	}
	return lifeOf(t, "steps", path, library, []string{"FAULT=" + fault})
}

func lifeOf(t *testing.T, mode, subject, library string, env []string) []string {
	t.Helper()
	events, err := os.Create(filepath.Join(t.TempDir(), "events"))
	if err != nil {
		t.Fatal(err)
	}
	defer events.Close()
	probe := exec.CommandContext(t.Context(), filepath.Join(testrig.Binaries(t), "hipmatrix-probe"), mode, subject, "hip", library)
	probe.Dir, probe.Env, probe.ExtraFiles = t.TempDir(), env, []*os.File{events}
	if err := probe.Run(); probe.ProcessState == nil {
		t.Fatal(err)
	}
	var story []string
	for decoder := json.NewDecoder(io.NewSectionReader(events, 0, 1<<20)); ; {
		var event wire.Event
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return append(story, strings.TrimSuffix(probe.ProcessState.String(), " (core dumped)"))
		} else if err != nil {
			t.Fatal(err)
		}
		switch event.Kind {
		case wire.Call:
			story = append(story, event.Call)
		case wire.Return:
			story[len(story)-1] += " " + event.Status
		case wire.Inventory:
			story = append(story, strings.Join(event.Found.Symbols, " "))
		default:
			words := []string{string(event.Kind), string(event.Outcome), event.Call, strings.ReplaceAll(event.Text, library, "LIBRARY")}
			story = append(story, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		}
	}
}

func TestLifeOfACaseProcess(t *testing.T) {
	library := filepath.Join(t.TempDir(), "libruntime.so")
	build := exec.CommandContext(t.Context(), testrig.Need(t, "cc"), "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o", library, "testdata/runtime.c")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	const (
		opened    = "dlopen loaded; hipRuntimeGetVersion hipSuccess; "
		allocated = opened + "hipMalloc hipSuccess; "
		ended     = "; exit; exit status 0"
		symbols   = "hipFree hipGetDeviceCount hipMalloc hipPointerGetAttributes hipRuntimeGetVersion; "
	)
	for _, test := range []struct{ id, fault, want string }{
		{"memory/malloc", "", allocated + "hipFree hipSuccess; verdict pass" + ended},
		{"memory/malloc", "null", allocated + "verdict fail hipMalloc the pointer is null; expected not null" + ended},
		{"memory/malloc", "segv", opened + "hipMalloc; signal: segmentation fault"},
		{"memory/malloc", "abort", opened + "hipMalloc; signal: aborted"},
		{"memory/malloc", "teardown", allocated + "hipFree hipSuccess; verdict pass; exit; signal: bus error"},
		{"memory/malloc", "no-version", opened + "error LIBRARY does not tell its version, on which its constants depend" + ended},
		{"pointer/device", "", allocated + "hipPointerGetAttributes hipSuccess; " +
			"verdict fail hipPointerGetAttributes the memory type is hipMemoryTypeHost; expected hipMemoryTypeDevice" + ended},
		{"pointer/device", "out-of-memory", opened + "hipMalloc hipErrorOutOfMemory; " +
			"verdict skip hipMalloc the set-up failed: hipMalloc gave hipErrorOutOfMemory, not hipSuccess" + ended},
		{"async/malloc", "", opened + "verdict missing hipStreamCreate hipStreamCreate is not exported by this runtime" + ended},
		{"no/such", "", `error this probe has no case "no/such"` + ended},
		{wire.HealthCase, "", symbols + opened + symbols + "hipGetDeviceCount hipErrorNoDevice; " +
			"verdict unsupported hipGetDeviceCount the runtime accepts no device: counting them gave hipErrorNoDevice and 0" + ended},
	} {
		if diff := cmp.Diff(test.want, strings.Join(life(t, test.id, library, test.fault), "; ")); diff != "" {
			t.Errorf("%s with the fault %q (-want +got):\n%s", test.id, test.fault, diff)
		}
		for _, d := range definitions() {
			if d.id != test.id {
				continue
			}
			sent := lifeOfSent(t, d.program().Write(), library, test.fault)
			if diff := cmp.Diff(test.want, strings.Join(sent, "; ")); diff != "" {
				t.Errorf("%s, sent, with the fault %q (-want +got):\n%s", test.id, test.fault, diff)
			}
		}
	}
	const allocate = `{"do": "call", "name": "hipMalloc", "args": [{"op": "null"}, {"op": "number"}]}`
	for program, want := range map[string]string{
		`{"format": 1}`: "verdict pass",
		`{"format": 2}`: "error the program that the probe was sent: the program has format 2, which needs a newer hipmatrix",
		`{"format": 1, "env": ["FAULT=out-of-memory"], "steps": [` + allocate + `]}`: opened +
			"hipMalloc hipErrorOutOfMemory; verdict fail hipMalloc hipMalloc gave hipErrorOutOfMemory, not hipSuccess",
	} {
		if diff := cmp.Diff(want+ended, strings.Join(lifeOfSent(t, []byte(program), library, ""), "; ")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", program, diff)
		}
	}

	want := "error hipmatrix-probe has another definition of memory/malloc than hipmatrix: was it replaced during the run?" + ended
	if diff := cmp.Diff(want, strings.Join(life(t, "memory/malloc", library, "", wire.HashVariable+"=other"), "; ")); diff != "" {
		t.Errorf("under another hash (-want +got):\n%s", diff)
	}
	want = "dlopen refused; error cannot load LIBRARY: LIBRARY: cannot open shared object file: No such file or directory" + ended
	if diff := cmp.Diff(want, strings.Join(life(t, "memory/malloc", library+".absent", ""), "; ")); diff != "" {
		t.Errorf("without the library (-want +got):\n%s", diff)
	}
}
