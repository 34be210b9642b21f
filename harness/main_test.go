//go:build linux

package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// apartVariable holds a request, and makes the test binary carry it out and exit.
// testcontainers binds a process to one engine, so each other engine needs its own.
const apartVariable = "HIPMATRIX_TEST_REQUEST"

type apartRequest struct {
	Selection
	Store       results.Store
	Reproducers []Reproducer
	Root        string
}

func TestMain(m *testing.M) {
	if text := os.Getenv(apartVariable); text != "" {
		var request apartRequest
		err := json.Unmarshal([]byte(text), &request)
		if err == nil {
			_, err = Run(context.Background(), Params{
				Selection: request.Selection, Store: request.Store, Reproducers: request.Reproducers,
				Executor: Container, Progress: os.Stderr, system: host.System{Root: request.Root},
			})
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		return
	}
	os.Exit(m.Run())
}

var probeOnPath sync.Once

// ready builds the commands and downloads the runtimes, and returns the folder of the commands.
func ready(t *testing.T) string {
	t.Helper()
	testrig.Runtimes(t)
	bin := testrig.Binaries(t)
	probeOnPath.Do(func() { os.Setenv("PATH", bin+":"+os.Getenv("PATH")) })
	return bin
}

// outcome is what a run showed.
type outcome struct {
	results []results.Result
	log     string
	err     error
}

// measured runs p, by default into a new store and with the local executor. Only a fault of the rig may fail it.
func measured(t *testing.T, p Params) outcome {
	t.Helper()
	ready(t)
	if p.Store.Dir == "" {
		p.Store.Dir = t.TempDir()
	}
	if p.Executor == "" {
		p.Executor = Local
	}
	var log bytes.Buffer
	p.Progress = &log
	report, err := Run(t.Context(), p)
	if _, isRig := errors.AsType[*RigError](err); report == nil || err != nil && !isRig {
		t.Fatalf("Run: %v\n%s", err, &log)
	}
	return outcome{report.Matrix.Results, log.String(), err}
}

// measuredApart runs p in another process, against the engine at address.
func measuredApart(t *testing.T, address string, p Params) outcome {
	t.Helper()
	ready(t)
	store := results.Store{Dir: t.TempDir()}
	request, err := json.Marshal(apartRequest{p.Selection, store, p.Reproducers, p.system.Root})
	must(t, err)
	process := exec.CommandContext(t.Context(), os.Args[0])
	process.Env = append(os.Environ(), apartVariable+"="+string(request), "DOCKER_HOST="+address)
	log, err := process.CombinedOutput()
	matrix, loadErr := store.Load()
	if err != nil || loadErr != nil {
		t.Fatalf("%v\n%s", errors.Join(err, loadErr), log)
	}
	return outcome{results: matrix.Results, log: string(log)}
}

// of returns the one result of a case.
func (o outcome) of(t *testing.T, id string) results.Result {
	t.Helper()
	found := (&results.Matrix{Results: o.results}).Of(id)
	if len(found) != 1 {
		t.Fatalf("%d results for %s, want 1\n%s", len(found), id, o.log)
	}
	return found[0]
}

// summaries returns "release gpu case" with its summary, for every result.
func (o outcome) summaries() map[string]string {
	all := map[string]string{}
	for _, r := range o.results {
		all[r.ROCm+" "+r.GPU+" "+r.Case] = r.Summary()
	}
	return all
}

func expect(t *testing.T, r results.Result, summary, reason string) {
	t.Helper()
	if r.Summary() != summary || !strings.Contains(r.Reason, reason) {
		t.Errorf("%s (%s), want %s (%s)\n%.500s", r, r.Reason, summary, reason, r.Output)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func configured(t *testing.T, text string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), "matrix.toml"), "format = 1\n"+text)
}

// inC returns a reproducer whose main has the given body.
func inC(t *testing.T, name, body string) Reproducer {
	t.Helper()
	const prelude = "#define _GNU_SOURCE\n#include <fcntl.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
	return Reproducer{Path: write(t, filepath.Join(t.TempDir(), name+".c"), prelude+"int main(void) {\n"+body+"\nreturn 0;\n}\n")}
}

func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	command := exec.Command("bash", append([]string{"-euc", script, "bash"}, args...)...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// oneCell is the cheapest cell.
var oneCell = Selection{ROCm: []string{"5.7"}, GPUs: []string{"virtual:gfx90a"}}
