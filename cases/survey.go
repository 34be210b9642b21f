package cases

import (
	"fmt"

	"github.com/hipmatrix/hipmatrix/cases/internal/hip"
	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/prog/runner"
	"github.com/hipmatrix/hipmatrix/results"
)

// survey reports the runtime's version and its GPUs, and gives none of them any work.
func survey(runtime results.Runtime, path string, out runner.Reporter) error {
	library, err := hipcgo.Open(runtime, path, out.Record)
	if err != nil {
		return err
	}
	found := &wire.Found{Library: library.Path(), Version: library.Version()}
	devices := &hipcgo.Variable{Name: "devices", Type: "int"}
	status, err := library.Call("hipGetDeviceCount", devices)
	if err != nil {
		return err
	}
	if status == hipcgo.Success {
		found.Devices = int(devices.Fields[""])
	}
	for device := range found.Devices {
		gpu, err := surveyDevice(library, device)
		if err != nil {
			return err
		}
		found.GPUs = append(found.GPUs, gpu)
	}
	out.Send(wire.Event{Kind: wire.Inventory, Found: found})
	out.Verdict(prog.Verdict{Outcome: results.Pass})
	return nil
}

func surveyDevice(library *hipcgo.Library, device int) (wire.GPU, error) {
	product, arch, err := library.Describe(device)
	if err != nil {
		return wire.GPU{}, err
	}
	attributes, err := library.Attributes(device)
	return wire.GPU{
		Arch:       arch,
		Product:    product,
		PCI:        fmt.Sprintf("%02x:%02x.0", attributes["hipDeviceAttributePciBusId"], attributes["hipDeviceAttributePciDeviceId"]),
		Integrated: attributes[string(hip.DeviceAttributeIntegrated)] != 0,
	}, err
}
