package reports_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/reports"
	"github.com/hipmatrix/hipmatrix/results"
)

var (
	monday      = time.Date(2025, time.March, 3, 2, 0, 0, 0, time.UTC)
	hipVersions = map[string]int{"5.2.3": 50221153, "6.4.3": 60443484, "7.2.4": 70253211}
	releases    = []string{"5.2.3", "6.4.3", "7.2.4"}

	virtual90a  = gpu("virtual:gfx90a", "gfx90a", results.Virtual, "virtual")
	virtual1101 = gpu("virtual:gfx1101", "gfx1101", results.Virtual, "virtual")
	profiled    = gpu("virtual:gfx1101+vmm-fails", "gfx1101", results.Virtual, "virtual+vmm-fails")
	withDKMS    = gpu("gfx1100", "gfx1100", results.Physical, "amdgpu-dkms 6.12.12")
	inTree      = gpu("gfx1100", "gfx1100", results.Physical, "in-tree 6.8.0")
	cuda        = results.Cell{Build: "nvidia", GPU: "cuda", Arch: "sm_90", Device: results.Physical, Driver: "580", Runtime: results.CUDA}

	pass = results.Finding{Outcome: results.Pass}
	fail = results.Finding{
		Outcome: results.Fail, Call: "hipMallocAsync", Reason: "wrong status", Observed: "hipErrorInvalidValue", Expected: "hipSuccess",
		Trace: []results.Call{{Name: "hipMallocAsync", Args: "0", Status: "hipErrorInvalidValue"}},
	}
	hang = results.Finding{
		Outcome: results.Hang, Call: "hipStreamDestroy", Attempts: []results.Attempt{{Outcome: results.Hang, Call: "hipStreamDestroy", Count: 2}},
		Trace:  []results.Call{{Name: "hipStreamDestroy", Args: "0x1", Status: "hipSuccess"}, {Name: "hipStreamDestroy", Args: "0x2"}},
		Output: "waiting\n", KernelLog: []string{"amdgpu: ring timeout"},
	}
	crashInExit = results.Finding{Outcome: results.Crash, Call: results.CallExit, Verdict: results.Fail, Signal: "SIGABRT", Output: "double free\n"}
)

func gpu(name, arch string, device results.Device, driver string) results.Cell {
	return results.Cell{Build: results.BuildDebian, GPU: name, Arch: arch, Device: device, Driver: driver, Runtime: results.HIP}
}

func on(release string, cell results.Cell) results.Cell {
	cell.ROCm = release
	return cell
}

func define(id, claim string, functions ...string) results.Case {
	return results.Case{ID: id, Claim: claim, Source: "https://example.org/" + id, Layer: results.LayerRuntime, Functions: functions, Hash: "1"}
}

// journal invents the run of one day. A finding without an outcome is not run.
func journal(day int, cases []results.Case, cells []results.Cell, measure func(id string, cell results.Cell) results.Finding) *results.Journal {
	started, run := monday.AddDate(0, 0, day), fmt.Sprint("day", day)
	j := &results.Journal{Header: results.Header{ID: run, Run: run, Started: started, Host: "test"}, Cases: cases, End: &results.End{Complete: true}}
	for n, cell := range cells {
		record := results.CellRecord{N: n, Cell: cell, Identity: results.Identity{HIPVersion: hipVersions[cell.ROCm], LibraryHash: "hash-" + cell.ROCm}}
		if cell.Runtime == results.HIP {
			record.ROCr, record.KFD = strings.Replace(cell.ROCm, "5.2.3", "5.3.0", 1), "1.17"
		}
		if cell.Driver == inTree.Driver {
			record.KFD = "1.14"
		}
		record.Symbols = map[string][]string{"5.2.3": {"hipFree", "hiprtcVersion"}, "6.4.3": {"hipFree", "hiprtcVersion"}, "7.2.4": {"hipFree", "hipStreamGetId", "hiprtcOther"}}[cell.ROCm]
		record.Attributes = map[string]int64{"hipDeviceAttributeMemoryPoolsSupported": int64(record.HIPVersion / 60000000)}
		j.Cells = append(j.Cells, record)
		for _, c := range cases {
			if finding := measure(c.ID, cell); finding.Outcome != "" {
				finding.Time = started
				j.Results = append(j.Results, results.Result{Case: c.ID, Cell: cell, Identity: record.Identity, Finding: finding, Run: run, CaseHash: c.Hash})
			}
		}
	}
	return j
}

func fold(journals ...*results.Journal) *results.Matrix {
	var f results.Fold
	for _, j := range journals {
		f.Add(j)
	}
	return f.Matrix()
}

func always(finding results.Finding) func(string, results.Cell) results.Finding {
	return func(string, results.Cell) results.Finding { return finding }
}

func sampleCases() []results.Case {
	hanging := define("stream/destroy", "A stream can be destroyed after hipFreeAsync", "hipStreamDestroy")
	hanging.Workaround, hanging.Reproducer = "memory/malloc", "int main() { return 1 < 2; }\n"
	return []results.Case{
		define("async/malloc", "A pool allocation succeeds", "hipMallocAsync"),
		define("async/refused", "A refused request takes nothing", "hipMallocAsync"),
		define("async/zero-size", "An allocation of 0 bytes succeeds", "hipMallocAsync"),
		define("managed/zero-size", "Managed memory of 0 bytes succeeds", "hipMallocManaged"),
		define("memory/malloc", "hipMalloc works", "hipMalloc"),
		hanging,
	}
}

func sampleFinding(id string, cell results.Cell) results.Finding {
	switch {
	case cell.ROCm == "5.2.3" && cell.Arch == "gfx1101":
		return results.Finding{Outcome: results.Unsupported, Reason: "no device"}
	case id == "async/malloc" && (cell == on("7.2.4", inTree) || cell == on("7.2.4", profiled)):
		return results.Finding{Outcome: results.Fail, Reason: "got hipErrorOutOfMemory"}
	case id == "async/malloc":
		return results.Finding{Outcome: results.Pass, Provisional: cell.Device == results.Virtual && cell.ROCm == "7.2.4"}
	case id == "async/refused" && cell.ROCm == "7.2.4":
		return crashInExit
	case id == "async/zero-size" && cell.ROCm == "5.2.3", id == "managed/zero-size":
		return fail
	case id == "stream/destroy" && cell.ROCm == "5.2.3":
		return hang
	}
	return pass
}

// sample has every kind of evidence. In its last run one case was edited, one
// result changed for good, one changed once, and one was lost to the rig.
func sample() *results.Matrix {
	cells := []results.Cell{on("6.4.3", withDKMS), on("6.4.3", inTree), on("7.2.4", withDKMS), on("7.2.4", inTree), cuda}
	for _, release := range releases {
		cells = append(cells, on(release, virtual90a), on(release, virtual1101), on(release, profiled))
	}
	edited := sampleCases()
	edited[3].Hash = "2"
	return fold(
		journal(0, sampleCases(), cells, func(id string, cell results.Cell) results.Finding {
			if cell == on("5.2.3", virtual90a) && id == "stream/destroy" || cell == on("7.2.4", inTree) && id == "async/malloc" || cell == cuda {
				return pass
			}
			return sampleFinding(id, cell)
		}),
		journal(1, edited, []results.Cell{on("5.2.3", virtual90a), on("7.2.4", inTree)}, func(id string, cell results.Cell) results.Finding {
			if id == "memory/malloc" && cell.Device == results.Physical {
				return results.Finding{Outcome: results.Error, Reason: "the GPU is wedged"}
			}
			return sampleFinding(id, cell)
		}))
}

// attack would run a script, end an element, start a formula, or drive a terminal, if it did not stay text.
const attack = "=1+1 </script></title></pre>\"'><img src=x onerror=alert(1)><svg onload=alert(2)> ]]> `a` |\\| $(id) \x1b[2J\x1b]0;title\a\u009b\u202e\x00\xff"

var hostileIDs = []string{"../../escape", "/etc/passwd", "a/..", "con/nul", "Case/UPPER", "case/upper", "symbol:hipFree", "try/" + attack, attack}

// hostile has the attack in every field that a journal may fill freely.
func hostile() *results.Matrix {
	var cases []results.Case
	for _, id := range hostileIDs {
		cases = append(cases, results.Case{
			ID: id, Claim: attack, Source: "javascript:alert(3) data:text/html,x //example.org " + attack, Layer: attack, Functions: []string{attack},
			Workaround: attack, Env: []string{attack}, CUDA: attack, Reproducer: attack, Hash: attack,
		})
	}
	cell := results.Cell{Build: attack, GPU: attack, Arch: attack, Device: results.Physical, Driver: attack, Runtime: results.HIP, Variant: attack}
	cells := []results.Cell{on("5.2.3", cell), on("7.2.4", cell), on("7.2.4", virtual90a)}
	crash := results.Finding{
		Outcome: results.Crash, Provisional: true, Caveat: attack, Call: attack, Signal: attack, Reason: attack, Observed: attack, Expected: attack,
		Attempts: []results.Attempt{{Outcome: results.Crash, Call: attack, Reason: attack, Count: 2}}, Output: attack + "\r" + attack, KernelLog: []string{attack},
		Trace: []results.Call{{Name: attack, Args: attack, Status: attack, Out: attack}, {Name: attack}},
	}
	last := journal(1, cases, cells, func(_ string, cell results.Cell) results.Finding {
		if cell.ROCm == "5.2.3" {
			return crash
		}
		return pass
	})
	for i := range last.Results {
		last.Results[i].Library, last.Results[i].Image, last.Results[i].Product = attack, attack, attack
	}
	last.Cells[0].Symbols, last.Cells[0].Attributes, last.Cells[1].Attributes = []string{attack}, map[string]int64{attack: 1}, map[string]int64{attack: 2}
	return fold(journal(0, cases, cells, always(pass)), last)
}

func only(m *results.Matrix, id string) *results.Matrix {
	return m.Filter(func(other string) bool { return other == id }, func(results.Cell) bool { return true })
}

func render(t testing.TB, m *results.Matrix, format reports.Format) string {
	t.Helper()
	var out bytes.Buffer
	if err := reports.Write(&out, m, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func outputs(t testing.TB, m *results.Matrix) string {
	t.Helper()
	var out bytes.Buffer
	if err := reports.WriteOutputs(&out, m); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
