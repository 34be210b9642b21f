//go:build linux

package harness

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

func TestFuzzUsesAPhysicalGPUOnlyWhenAllowed(t *testing.T) {
	testrig.Slow(t)
	t.Parallel()
	ready(t)
	first, _ := standInRuntime(t, "first")
	second, _ := standInRuntime(t, "second")
	machine := onStandIn(t, first+second, gfx90a)
	var log bytes.Buffer
	p := FuzzParams{
		Selection: machine.Selection, Executor: Local, Out: t.TempDir(), Seed: 1, For: 5 * time.Minute, Programs: 1,
		Progress: &log,
	}

	p.GPUs = []string{"gfx90a"}
	_, err := fuzz(t.Context(), p, machine)
	if _, isRig := errors.AsType[*RigError](err); err == nil || isRig || !strings.Contains(err.Error(), "--allow-physical") {
		t.Errorf("a physical GPU gave %v, want a refusal that names the flag", err)
	}

	p.GPUs = nil
	w, err := prepareFuzzing(t.Context(), p, machine)
	must(t, err)
	w.display.Close()
	if gpu := w.plan.Cells[0].Target.Describe().Name; len(w.plan.Cells) != 2 || gpu != "virtual:gfx90a" {
		t.Errorf("by default it has %d cells on %s, want two on a virtual GPU", len(w.plan.Cells), gpu)
	}

	// The two builds must take turns on the one GPU.
	p.AllowPhysical = true
	_, err = fuzz(t.Context(), p, machine)
	must(t, err)
	for _, want := range []string{"comparing 5.7.1 (first), 5.7.1 (second) on gfx90a", ": 1 program ", "1 kept"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the progress lacks %q:\n%s", want, &log)
		}
	}
}
