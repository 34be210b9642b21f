package synthetic

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// invention is a case and the bug that it finds.
type invention struct {
	results.Case
	// The bug is in the releases numbered from to before until, on one GPU or, if gpu is negative, on all.
	from, until, gpu int
	symptom          results.Outcome
	exportedFrom     int
}

type cell struct {
	results.CellRecord
	release, gpu int
	rejected     bool
}

var areas = []struct{ name, function string }{
	{"async", "hipMallocAsync"}, {"capture", "hipStreamBeginCapture"}, {"event", "hipEventQuery"},
	{"host", "hipHostRegister"}, {"memory", "hipMemset"}, {"pointer", "hipPointerGetAttributes"},
	{"pool", "hipMemPoolTrimTo"}, {"stream", "hipStreamDestroy"},
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func casesFor(p Params, random *rand.Rand) []invention {
	subjects := []string{"zero-size", "null-argument", "after-a-failed-request", "other-thread", "unknown-flags"}
	symptoms := []results.Outcome{results.Fail, results.Fail, results.Fail, results.Fail, results.Crash, results.Hang}
	var cases []invention
	for i := range p.Cases {
		area := areas[i%len(areas)]
		id := fmt.Sprintf("%s/%s-%d", area.name, subjects[i%len(subjects)], i)
		c := invention{gpu: -1, symptom: symptoms[random.IntN(len(symptoms))], Case: results.Case{
			ID: id, Claim: fmt.Sprintf("%s does what invented claim number %d says of it", area.function, i),
			Source: "https://example.org/" + id, Layer: results.LayerRuntime, Functions: []string{area.function}, Hash: hash(id)[:16],
		}}
		switch edge := 1 + random.IntN(p.Releases); i % 10 {
		case 0, 1, 2:
			c.until = edge
		case 3:
			c.from, c.until, c.Workaround = edge-1, edge+random.IntN(4), cases[i-1].ID
		case 4:
			c.from, c.until, c.gpu, c.Layer = edge-1, p.Releases, random.IntN(p.GPUs), results.LayerBelow
		case 5:
			c.exportedFrom = edge / 2
		case 6:
			c.Layer = results.LayerBelow
		}
		cases = append(cases, c)
	}
	return cases
}

func (c invention) brokenIn(in *cell) bool {
	return c.from <= in.release && in.release < c.until && (c.gpu < 0 || c.gpu == in.gpu)
}

// spoil turns a pass into the case's symptom.
func (c invention) spoil(finding *results.Finding, in *cell) {
	finding.Outcome, finding.Call = c.symptom, c.Functions[0]
	at := slices.IndexFunc(finding.Trace, func(call results.Call) bool { return call.Name == finding.Call })
	if c.symptom == results.Fail {
		finding.Reason, finding.Observed, finding.Expected = "wrong status", "hipErrorInvalidValue", "hipSuccess"
		finding.Trace[at].Status = finding.Observed
		return
	}
	finding.Trace = finding.Trace[:at+1]
	finding.Trace[at].Status = ""
	if c.symptom == results.Crash {
		finding.Signal, finding.Output = "SIGABRT", "free(): double free detected in tcache 2\n"
	} else {
		finding.Attempts = []results.Attempt{{Outcome: results.Hang, Call: finding.Call, Count: 2}}
	}
	if in.Device == results.Physical {
		finding.KernelLog = []string{"amdgpu: [gfxhub0] retry page fault", "amdgpu: GPU reset begin!"}
	}
}

func gpuFor(n int) results.Cell {
	gpus := []struct{ name, arch, driver string }{
		{"virtual:gfx90a", "gfx90a", results.DriverVirtual},
		{"gfx90a", "gfx90a", "amdgpu-dkms 6.12.12"},
		{"gfx1101", "gfx1101", "amdgpu-dkms 6.12.12"},
		{"gfx1101", "gfx1101", "in-tree 6.8.0-45-generic"},
		{"virtual:gfx1101+vmm-fails", "gfx1101", results.DriverVirtual + "+vmm-fails"},
		{"gfx942", "gfx942", "amdgpu-dkms 6.12.12"},
		{"gfx1030", "gfx1030", "in-tree 6.8.0-45-generic"},
		{"virtual:gfx1030", "gfx1030", results.DriverVirtual},
	}
	gpu := gpus[n%len(gpus)]
	c := results.Cell{Build: results.BuildAMD, GPU: gpu.name, Arch: gpu.arch, Device: results.Physical, Driver: gpu.driver, Runtime: results.HIP}
	if gpu.name != gpu.arch {
		c.Device = results.Virtual
	}
	if n >= len(gpus) {
		c.Variant = fmt.Sprint("variant-", n/len(gpus))
	}
	return c
}

func cellsFor(p Params) []cell {
	const patches, minors, oldestExports, exportsPerRelease = 3, 5, 300, 4
	var cells []cell
	for n := range p.Releases {
		release := results.Release{Major: 5 + n/patches/minors, Minor: n / patches % minors, Patch: n % patches}
		var symbols []string
		for i := range oldestExports + n*exportsPerRelease {
			symbols = append(symbols, fmt.Sprintf("hipInvented%04d", i))
		}
		for gpu := range p.GPUs {
			in := cell{release: n, gpu: gpu, CellRecord: results.CellRecord{N: len(cells), Cell: gpuFor(gpu)}}
			in.ROCm, in.rejected = release.String(), in.Arch == "gfx1101" && n < p.Releases/8
			in.Identity = results.Identity{
				HIPVersion: release.Major*10_000_000 + release.Minor*100_000 + 20_000 + n,
				Library:    "/opt/rocm-" + in.ROCm + "/lib/libamdhip64.so", LibraryHash: hash(in.ROCm),
				Image: "synthetic:" + in.ROCm, ImageID: "sha256:" + hash("image"+in.ROCm),
				Kernel: "6.8.0-45-generic", Executor: "container", Fingerprint: hash(in.String())[:16],
			}
			in.Symbols = symbols
			in.Attributes = map[string]int64{"hipDeviceAttributeWarpSize": 64, "hipDeviceAttributeMemoryPoolsSupported": int64(2 * n / p.Releases)}
			cells = append(cells, in)
		}
	}
	return cells
}
