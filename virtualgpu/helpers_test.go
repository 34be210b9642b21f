//go:build linux

package virtualgpu

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

var strict = []string{"-g", "-Wall", "-Wextra", "-Werror"}

// cc runs the C compiler in a folder.
func cc(t *testing.T, dir string, arguments ...[]string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testrig.Need(t, "cc"), slices.Concat(arguments...)...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(pattern)
	if err != nil || len(names) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return names
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// shippedLibrary returns the library as users get it.
func shippedLibrary(t *testing.T) string {
	t.Helper()
	testrig.Need(t, "cc")
	library, err := Library(t.Context(), testrig.Cache(t))
	if err != nil {
		t.Fatal(err)
	}
	return library
}

// libraryWith builds the library with further flags, which override its own. The sources and their object files lie in
// the same folder.
func libraryWith(t *testing.T, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(sourceDir)); err != nil {
		t.Fatal(err)
	}
	compiler := []string{"sh", "-c", `exec "$0" "$@" ` + strings.Join(flags, " "), testrig.Need(t, "cc")}
	library := filepath.Join(dir, FileName)
	if err := compile(t.Context(), compiler, dir, library); err != nil {
		t.Fatal(err)
	}
	return library
}

// scenarioProgram builds the scenarios in a folder of testdata.
func scenarioProgram(t *testing.T, folder string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), folder)
	cc(t, ".", []string{"-o", program, "-O1", "-rdynamic", "testdata/scenario.c"},
		glob(t, "testdata/"+folder+"/*.c"), strict, flags)
	return program
}

// An ending is all that can be seen of a finished process.
type ending struct {
	Status string // "" for success, else "exit N" or a signal's description
	Output string
	Notes  []string // "event: text"
}

const (
	skipped    = "exit 77"
	modelError = "exit 70"
	aborted    = "aborted"
	segfaulted = "segmentation fault"
)

// The texts of provisional notes.
const (
	raisedFault     = "the virtual GPU raised a memory access fault"
	refusedToLock   = "the virtual GPU refused to lock memory that is not mapped"
	refusedDebugger = "the virtual GPU refused the debugger's ioctl, which it does not model"
	answeredQuery   = "the virtual GPU's driver answered a query about managed memory"
	countedFreed    = "the virtual GPU's driver counts freed memory that is still mapped or shared"
	reusedAddress   = "an address was mapped to other memory, which the virtual GPU's driver never gets wrong"
	lacksLegacyIPC  = "the virtual GPU has Linux's own driver, which lacks the IPC ioctls of amdgpu-dkms"
)

func provisional(texts ...string) []string {
	var notes []string
	for _, text := range texts {
		notes = append(notes, "provisional: "+text)
	}
	return notes
}

func skip(text string) ending {
	return ending{Status: skipped, Notes: []string{"skip: the virtual GPU " + text}}
}

// deadline bounds a scenario that hangs, generously enough for a loaded machine.
func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// finish runs a command with the library preloaded, and returns its ending and its standard error.
func finish(t *testing.T, command *exec.Cmd, spec Spec) (ending, string) {
	t.Helper()
	notes, err := os.Create(filepath.Join(t.TempDir(), "notes"))
	if err != nil {
		t.Fatal(err)
	}
	defer notes.Close()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr, command.ExtraFiles, command.Dir = &stdout, &stderr, []*os.File{notes}, t.TempDir()
	command.Env = slices.Concat([]string{"LD_PRELOAD=" + FileName, "HIPMATRIX_EVENT_FD=3"}, spec.Env(), command.Env)
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}

	result := ending{Output: strings.TrimSpace(stdout.String())}
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		result.Status = status.Signal().String()
	} else if status.ExitStatus() != 0 {
		result.Status = fmt.Sprint("exit ", status.ExitStatus())
	}
	if _, err := notes.Seek(0, io.SeekStart); err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(notes); decoder.More(); {
		var note struct{ Event, Text string }
		if err := decoder.Decode(&note); err != nil {
			t.Fatalf("a note is not JSON: %v", err)
		}
		if note.Event != "working" && note.Event != "busy" { // How often these come depends on the machine.
			result.Notes = append(result.Notes, note.Event+": "+note.Text)
		}
	}
	return result, stderr.String()
}

func expect(t *testing.T, want, got ending, stderr string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("ending (-want +got):\n%s\nstandard error:\n%s", diff, stderr)
	}
}

// without drops the provisional notes with these texts.
func (e ending) without(texts ...string) ending {
	notes := e.Notes
	e.Notes = nil
	for _, note := range notes {
		if !slices.Contains(provisional(texts...), note) {
			e.Notes = append(e.Notes, note)
		}
	}
	return e
}

func gfx90a(profiles ...string) Spec { return Spec{Arch: "gfx90a", Profiles: profiles} }
