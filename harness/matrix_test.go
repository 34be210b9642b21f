//go:build linux

package harness

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// The values are those of the public reports that the cases cite.
func TestPubliclyReportedBehavioursAreMeasured(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	needEngine(t)
	const pass, fail = "pass", "fail"
	table := map[string][4]string{
		"memory/malloc":                   {pass, pass, pass, pass},
		"memory/zero-size":                {pass, pass, pass, pass},
		"memory/free-null":                {pass, pass, pass, pass},
		"async/malloc":                    {pass, pass, pass, pass},
		"async/malloc-from-pool":          {pass, pass, pass, pass},
		"async/zero-size":                 {fail, pass, pass, pass},
		"async/free-null":                 {fail, fail, fail, pass},
		"async/exhaustion-status":         {fail, pass, pass, pass},
		"async/free-returns-memory":       {fail, fail, pass, fail},
		"async/failed-request-releases":   {fail, pass, pass, "failed, then crashed in exit"},
		"stream/destroy-after-free-async": {"hang in hipStreamDestroy", pass, pass, pass},
		"stream/destroy-after-free":       {pass, pass, pass, pass},
		"pointer/device":                  {pass, pass, pass, pass},
		"pointer/pinned":                  {pass, pass, pass, pass},
		"pointer/malloc":                  {fail, fail, pass, pass},
		"pointer/stack":                   {fail, fail, pass, pass},
	}
	p := Params{Executor: Container, Selection: Selection{GPUs: []string{"virtual:gfx90a"}}}
	want := map[string]string{}
	for id, row := range table {
		p.Cases = append(p.Cases, id)
		for i, runtime := range testrig.Runtimes(t) {
			want[runtime.Release+" virtual:gfx90a "+id] = row[i]
		}
	}
	o := measured(t, p)
	if diff := cmp.Diff(want, o.summaries()); diff != "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, o.log)
	}
	for _, r := range o.results {
		if (r.Case == "async/malloc" || r.Case == "memory/malloc") && r.Provisional {
			t.Errorf("%s: provisional is %t (%s)", r, r.Provisional, r.Caveat)
		}
		if r.Device != results.Virtual || r.Build != results.BuildDebian || r.ROCm == "5.2.3" && r.HIPVersion != 50221153 {
			t.Errorf("%s is recorded as %+v with HIP %d", r, r.Cell, r.HIPVersion)
		}
	}
}

func TestTheRadeonSignature(t *testing.T) {
	t.Parallel()
	o := measured(t, Params{Selection: Selection{
		ROCm: []string{"5.2", "6.4", "7.2"}, GPUs: []string{"virtual:gfx1101+vmm-fails"}, Cases: []string{"memory/malloc", "async/malloc", "async/malloc-from-pool"},
	}})
	for _, r := range o.results {
		holds := r.Outcome == results.Pass
		switch {
		case r.ROCm == "5.2.3":
			holds = r.Outcome == results.Unsupported
		case r.ROCm == "7.2.4" && r.Case != "memory/malloc":
			holds = r.Outcome.IsEvidence() && r.Outcome != results.Pass
		}
		if !holds || r.Driver != "virtual+vmm-fails" {
			t.Errorf("%s with the driver %q", r, r.Driver)
		}
	}
	if len(o.results) != 9 || o.err != nil {
		t.Errorf("%d results (%v), want 9", len(o.results), o.err)
	}
}

func TestARuntimeThatCannotBeHadLeavesTheOthersRunning(t *testing.T) {
	t.Parallel()
	runtimes := testrig.Runtimes(t)
	withoutComgr := t.TempDir()
	shell(t, withoutComgr, `mkdir lib; ln -s "$1"/* lib/; rm lib/libamd{_comgr,hip64}*; cp "$1"/libamdhip64.so lib/`, runtimes[1].Libraries())
	config := configured(t, fmt.Sprintf(`
[[rocm]]
release = "5.2.3"
path = "nowhere"
[[rocm]]
release = "5.7.1"
path = %q
[[rocm]]
release = "6.0.0"
path = %q
[[rocm]]
release = "7.0.0"
path = "$ROCM_PATH"
setup = ["echo no such module >&2; false"]
`, withoutComgr, runtimes[2].Dir))
	o := measured(t, Params{Selection: Selection{Config: config, GPUs: oneCell.GPUs, Cases: []string{"memory/malloc"}}})
	if len(o.results) != 4 || o.err == nil {
		t.Fatalf("results %v and the error %v, want four and a fault of the rig", o.results, o.err)
	}
	expect(t, o.results[0], "error", filepath.Join(filepath.Dir(config), "nowhere"))
	expect(t, o.results[1], "error", "comgr")
	expect(t, o.results[2], "pass", "")
	expect(t, o.results[3], "error", "no such module")
	if got := o.results[2]; got.ROCm != "6.4.3" || got.Label != "6.0.0" || !strings.Contains(o.log, "labelled 6.0.0") {
		t.Errorf("a mislabelled 6.4.3 is filed under %s with the label %q\n%s", got.ROCm, got.Label, o.log)
	}
}

func TestChangedRunsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	p := Params{Selection: oneCell, Store: results.Store{Dir: t.TempDir()}, Changed: true, Reproducers: []Reproducer{inC(t, "a", ""), inC(t, "b", "")}}
	steps := []struct {
		name   string
		change func()
		want   int
	}{
		{"at first", func() {}, 2},
		{"with no change", func() {}, 0},
		{"with one case changed", func() { p.Reproducers[1] = inC(t, "b", "return 1;") }, 1},
		{"with the device changed", func() { p.Config = configured(t, "[[gpu]]\nname = 'virtual:gfx90a'\nmemory = '4GiB'") }, 2},
	}
	for _, step := range steps {
		step.change()
		if o := measured(t, p); len(o.results) != step.want || o.err != nil {
			t.Errorf("%s it measured %v (%v), want %d results", step.name, o.results, o.err, step.want)
		}
	}
}
