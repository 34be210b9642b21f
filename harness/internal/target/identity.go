package target

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/version"
	"github.com/hipmatrix/hipmatrix/results"
)

// Planned is a cell before anything is measured. One whose target needs no ROCm has no Runtime.
type Planned struct {
	Runtime config.Runtime
	Target  Target
	Variant config.Variant
}

// NeedsROCm reports whether the cell has a Runtime to obtain.
func (p Planned) NeedsROCm() bool { return p.Target.Describe().NeedsROCm() }

// Slot names the cell before anything is measured.
func (p Planned) Slot() string {
	slot := p.Target.Describe().Name
	if p.NeedsROCm() {
		slot = p.Runtime.Name() + " on " + slot
	}
	if p.Variant.Name != "" {
		slot += ", variant " + p.Variant.Name
	}
	return slot
}

// Record returns the cell as far as the plan knows it. Errors are filed under it if no machine ever opens the cell.
func (p Planned) Record() results.CellRecord {
	gpu := p.Target.Describe()
	record := results.CellRecord{Slot: p.Slot(), Cell: results.Cell{
		ROCm:    p.Runtime.Release,
		Build:   cmp.Or(gpu.Build, p.Runtime.Build),
		GPU:     gpu.Name,
		Arch:    gpu.Arch,
		Device:  gpu.Device,
		Driver:  gpu.Driver,
		Runtime: gpu.Runtime,
		Variant: p.Variant.Name,
		OS:      gpu.OS,
	}}
	if gpu.Wine != "" {
		record.FileUnderWine(gpu.Wine)
	}
	return record
}

// RecordOn returns the cell as a rig knows it once its runtime is at hand, with the
// fingerprint that --changed and --resume compare. repeat is the run's --repeat.
func (p Planned) RecordOn(rig *Rig, runtime source.Runtime, repeat int) results.CellRecord {
	conditions := p.Target.Conditions(rig)
	record := p.Record()
	record.ROCm = cmp.Or(runtime.Release, record.ROCm)
	record.Driver = conditions.Driver
	record.Image = runtime.Image
	record.ImageID = runtime.ImageID
	record.SHA256 = runtime.SHA256
	record.Kernel = rig.Driver.Kernel
	record.Environment = p.Variant.Env

	options := fmt.Sprint(p.Variant.Env, conditions.Deadlines, repeat, rig.Exhaust)
	parts := []string{version.String(), record.Slot, runtime.ID, record.Driver, conditions.Hardware, options}
	record.Fingerprint = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
	return record
}
