package windows

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

var (
	card    = wire.GPU{Arch: "gfx1102", PCI: "03:00.0"}
	adapter = host.Adapter{PCI: "03:00.0", DeviceID: "7480", DriverVersion: "32.0.12011.1036"}
)

func recordOf(adapter host.Adapter, wine string) results.CellRecord {
	planned := target.Planned{
		Runtime: config.Runtime{Release: "6.1.2", Build: results.BuildAMD},
		Target:  Targets(Join([]wire.GPU{card}, []host.Adapter{adapter}), wine)[0],
	}
	return planned.RecordOn(&target.Rig{Config: &config.Config{}}, source.Runtime{}, 0)
}

func TestTheDriversVersionIsPartOfTheCell(t *testing.T) {
	record := recordOf(adapter, "")
	want := results.Cell{
		ROCm: "6.1.2", Build: "amd", GPU: "gfx1102", Arch: "gfx1102", Device: results.Physical,
		Driver: "adrenalin 32.0.12011.1036", Runtime: results.HIP, OS: results.Windows,
	}
	if record.Cell != want {
		t.Errorf("the cell is %+v, want %+v", record.Cell, want)
	}
	updated := adapter
	updated.DriverVersion = "32.0.12019.1028"
	if later := recordOf(updated, ""); later.Cell == record.Cell || later.Fingerprint == record.Fingerprint {
		t.Errorf("another driver gives the same cell or fingerprint: %+v", later)
	}
}

func TestACellUnderWineIsNeverHardware(t *testing.T) {
	record := recordOf(adapter, "10.0")
	if record.Device != results.Virtual || record.GPU != "virtual:gfx1102+wine" || !record.Profiled() || record.Wine != "10.0" {
		t.Errorf("the cell is %+v", record)
	}
}

func TestNothingIsMeasuredOnAnUnknownDriver(t *testing.T) {
	_, err := Targets(Join([]wire.GPU{card}, nil), "")[0].Claim(t.Context(), &target.Rig{})
	if err == nil || !strings.Contains(err.Error(), "no driver version") {
		t.Errorf("the claim gave %v", err)
	}
}

func TestEachModelOfGPUIsOneColumn(t *testing.T) {
	var devices []wire.GPU
	var adapters []host.Adapter
	for bus, model := range []string{"gfx1036 164e", "gfx1100 744c", "gfx1100 7448", "gfx1100 744c"} {
		arch, id, _ := strings.Cut(model, " ")
		pci := fmt.Sprintf("%02x:00.0", bus)
		devices = append(devices, wire.GPU{Arch: arch, PCI: pci})
		adapters = append(adapters, host.Adapter{PCI: pci, DeviceID: id, DriverVersion: fmt.Sprint(bus)})
	}
	var got []string
	for _, gpu := range Targets(Join(slices.Concat(devices, devices[1:]), adapters), "") {
		got = append(got, gpu.Describe().Name+" "+gpu.Describe().Driver)
	}
	if want := []string{"gfx1036 adrenalin 0", "gfx1100-744c adrenalin 1", "gfx1100-7448 adrenalin 2"}; !slices.Equal(got, want) {
		t.Errorf("the columns are %q, want %q", got, want)
	}
}

func TestAResetLeavesNoEvidenceButAHang(t *testing.T) {
	for outcome, want := range map[results.Outcome]results.Outcome{
		results.Fail: results.Error, results.Crash: results.Error, results.Skip: results.Error, results.Hang: results.Hang,
	} {
		finding := results.Finding{Outcome: outcome}
		if got := afterResets(finding, []string{"a reset"}); got.Outcome != want || len(got.KernelLog) != 1 {
			t.Errorf("after a reset, %s became %+v", outcome, got)
		}
		if got := afterResets(finding, nil); got.Outcome != outcome {
			t.Errorf("without a reset, %s became %s", outcome, got.Outcome)
		}
	}
}
