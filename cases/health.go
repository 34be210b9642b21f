package cases

import (
	"fmt"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/cases/internal/hip"
	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/prog/runner"
	"github.com/hipmatrix/hipmatrix/results"
)

// checkHealth reports what the runtime and the device offer, each part before it
// risks the next, and then whether the device does simple work.
func checkHealth(runtime results.Runtime, path string, out runner.Reporter) error {
	found := &wire.Found{Library: path}
	report := func() { out.Send(wire.Event{Kind: wire.Inventory, Found: found}) }
	if filepath.IsAbs(path) {
		found.Symbols, _ = hipcgo.Functions(path) // the loader has the better words for a bad file
		report()
	}
	library, err := hipcgo.Open(runtime, path, out.Record)
	if err != nil {
		return err
	}
	found.Library, found.Version = library.Path(), library.Version()
	if found.Symbols == nil {
		if found.Symbols, err = hipcgo.Functions(found.Library); err != nil {
			return err
		}
	}
	report()

	// Some releases crash in any other call once they have rejected the only GPU.
	devices := &hipcgo.Variable{Name: "devices", Type: "int"}
	status, err := library.Call("hipGetDeviceCount", devices)
	if err != nil {
		return err
	}
	if status != hipcgo.Success || devices.Fields[""] == 0 {
		reason := fmt.Sprintf("the runtime accepts no device: counting them gave %s and %d", status, devices.Fields[""])
		if runtime == results.CUDA {
			return fmt.Errorf("%s; check that nvidia-smi shows a GPU and a driver as new as %s", reason, found.Library)
		}
		out.Verdict(prog.Verdict{Outcome: results.Unsupported, Call: "hipGetDeviceCount", Reason: reason})
		return nil
	}
	found.Devices = int(devices.Fields[""])
	if err := describeDevice(library, runtime, found); err != nil {
		return err
	}
	report()
	return hip.Build(simpleWork).Run(prog.Host{Library: library, Record: out.Record, Report: out.Verdict})
}

func describeDevice(library *hipcgo.Library, runtime results.Runtime, found *wire.Found) (err error) {
	if found.Product, found.Arch, err = library.Describe(0); err != nil {
		return err
	}
	if found.Attributes, err = library.Attributes(0); err != nil {
		return err
	}
	found.Integrated = found.Attributes[string(hip.DeviceAttributeIntegrated)] != 0
	if runtime == results.CUDA {
		version := &hipcgo.Variable{Name: "version", Type: "int"}
		if _, err := library.Call("hipDriverGetVersion", version); err != nil {
			return err
		}
		found.DriverVersion = int(version.Fields[""])
	}
	// A refusal leaves zeros. It does not make the device unwell: memory/get-info reports it.
	free, total := &hipcgo.Variable{Name: "free", Type: "size_t"}, &hipcgo.Variable{Name: "total", Type: "size_t"}
	_, err = library.Call("hipMemGetInfo", free, total)
	found.FreeMemory, found.TotalMemory = uint64(free.Fields[""]), uint64(total.Fields[""])
	return err
}

// simpleWork holds on every release, so a failure is the device's.
func simpleWork(t *hip.T) {
	const size = 256 * hip.Bytes
	s, there, back := t.StreamCreate(), t.Heap(size), t.Heap(size)
	p := t.NotNull(t.Malloc(size))
	t.Fill(there, 0x5a, size)
	t.MemcpyAsync(p, there, size, hip.MemcpyHostToDevice, s)
	t.MemcpyAsync(back, p, size, hip.MemcpyDeviceToHost, s)
	t.StreamSynchronize(s)
	t.CheckBytes(back, size.Of(0x5a))
	t.Free(p)
}
