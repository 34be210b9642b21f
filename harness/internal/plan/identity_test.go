package plan

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/virtual"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// firstModel is a virtual GPU with the first release's library. A change to the
// library must change the fingerprint, and nothing else may.
type firstModel struct {
	virtual.Target
	t *testing.T
}

func (m firstModel) Conditions(rig *target.Rig) target.Conditions {
	conditions := m.Target.Conditions(rig)
	library := fmt.Sprint(virtualgpu.SourceHash(), m.Spec.Env())
	if !strings.Contains(conditions.Hardware, library) {
		m.t.Errorf("the fingerprint covers %q, which lacks the library and its settings", conditions.Hardware)
	}
	first := fmt.Sprintf("ef68f3bc1ec7649f[HIPMATRIX_VGPU_ARCH=%s HIPMATRIX_VGPU_PROFILES=%s "+
		"HIPMATRIX_VGPU_MEMORY_MIB=8192 HIPMATRIX_VGPU_DEVICES=1]", m.Spec.Arch, strings.Join(m.Spec.Profiles, ","))
	conditions.Hardware = strings.Replace(conditions.Hardware, library, first, 1)
	return conditions
}

// The first release wrote the fixture. A cell that moves no longer replaces its stored
// results, and a fingerprint that moves makes --changed and --resume measure everything again.
func TestIdentitiesAreThoseOfTheFirstRelease(t *testing.T) {
	c, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	c.Variants = []config.Variant{{Name: "xnack", Env: []string{"HSA_XNACK=1"}}}
	selected := Selection{
		ROCm: []string{"6.4"},
		GPUs: []string{"gfx1100", "virtual:gfx90a", "virtual:gfx1101+vmm-fails+slow", "cuda"},
	}
	machine := Machine{GPUs: []host.GPU{{Name: "gfx1100-744c", Arch: "gfx1100", DeviceID: "744c"}}}
	p, err := Make(c, []config.Program{{Case: results.Case{ID: "a/b"}}}, selected, machine)
	if err != nil || p.Hash() != "a77607346a4ca612" {
		t.Fatalf("the plan's hash is %s (%v)", p.Hash(), err)
	}

	var got []results.CellRecord
	for _, repeat := range []int{0, 3} {
		driver := host.Driver{Kind: "amdgpu-dkms", Version: "6.12.12", Kernel: "6.8.0"}
		rig := &target.Rig{Config: c, Driver: driver, Profiles: repeat > 0, Exhaust: repeat > 0}
		for _, cell := range p.Cells {
			var runtime source.Runtime
			if cell.NeedsROCm() {
				runtime = source.Runtime{ID: "id", Release: "6.4.2", Image: "image", ImageID: "sha256:1"}
			}
			if gpu, isVirtual := cell.Target.(virtual.Target); isVirtual {
				cell.Target = firstModel{gpu, t}
			}
			got = append(got, cell.RecordOn(rig, runtime, repeat))
		}
	}
	if diff := cmp.Diff(readRecords(t, "testdata/identities-1.jsonl"), got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func readRecords(t *testing.T, path string) []results.CellRecord {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var records []results.CellRecord
	for line := range strings.Lines(string(data)) {
		var record results.CellRecord
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}
