package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/kit"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/harness/internal/target/windows"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/version"
	"github.com/hipmatrix/hipmatrix/results"
)

const installDriver = "install AMD's Adrenalin driver"

// diagnoseWindows examines this machine for the runtimes of the given sets.
func diagnoseWindows(ctx context.Context, c *config.Config, sets []string) (*Diagnosis, error) {
	d := &Diagnosis{GPUs: []GPU{}}
	adapters, err := host.Adapters()
	if err != nil {
		return nil, err
	}
	d.checkAdapters(adapters)
	probe, err := kit.FindProbe(ctx, version.Build(cases.All()))
	if err != nil {
		d.fail("probe", err.Error(), "unpack both programs of one zip into one folder")
		return d, nil
	}
	d.pass("probe", probe)
	dir, err := cache.Dir()
	if err != nil {
		d.fail("cache", err.Error(), "set HIPMATRIX_CACHE to a folder")
		return d, nil
	}
	display := progress.New(nil)
	defer display.Close()
	survey, err := surveyWindows(ctx, c, sets, display)
	if err != nil {
		return nil, err
	}
	d.checkRuntimes(survey)
	d.checkWindowsGPUs(windows.Join(survey.devices, adapters))
	place := diskPlace{noEngine: true, fetcher: new(source.NewFetcher(dir, c)), limit: c.Limits.Disk}
	d.checkDisk("cache", dir, place.need(survey.runtimes).Cache, "set HIPMATRIX_CACHE to a folder on a larger disk")
	d.checkEntries(dir)
	d.checkHIPCC()
	return d, nil
}

func (d *Diagnosis) checkAdapters(adapters []host.Adapter) {
	if wine := host.Wine(); wine != "" {
		d.Driver = results.DriverWine
		d.pass("system", "Wine "+wine+", so results are filed under a virtual GPU and never as Windows hardware")
	} else if len(adapters) == 0 {
		d.fail("driver", "Windows lists no display adapter from AMD, and virtual GPUs need Linux",
			"fit an AMD GPU, and "+installDriver)
	}
	for _, adapter := range adapters {
		if adapter.DriverVersion == "" {
			d.fail("driver", "the AMD GPU at PCI "+adapter.PCI+" has no driver", installDriver)
			continue
		}
		d.Driver = cmp.Or(d.Driver, adapter.Driver())
		detail := adapter.Driver()
		if adapter.Package != "" {
			detail += " (" + adapter.Package + ")"
		}
		d.pass("driver", detail+" for "+adapter.Product)
	}
}

func (d *Diagnosis) checkRuntimes(survey *windowsSurvey) {
	for _, runtime := range survey.runtimes {
		d.pass("runtime", runtime.Name()+": "+runtime.Source())
	}
	for _, twin := range survey.twins {
		d.pass("runtime", twin)
	}
	for _, trouble := range survey.troubles {
		d.fail("runtime", trouble, "install it again, or name the runtimes to measure with `path` in matrix.toml")
	}
	if len(survey.runtimes)+len(survey.troubles) == 0 {
		d.fail("runtime", "no HIP runtime was found", installHIP)
	} else if len(survey.devices) == 0 {
		d.fail("GPUs", "no runtime lists a GPU", installDriver+", in a version that supports the GPU")
	}
}

func (d *Diagnosis) checkWindowsGPUs(gpus []windows.GPU) {
	for _, gpu := range gpus {
		d.GPUs = append(d.GPUs, GPU{
			Name: gpu.Name, Arch: gpu.Arch, PCI: gpu.PCI, DeviceID: gpu.Adapter.DeviceID,
			Memory: gpu.Adapter.Memory, APU: gpu.IsAPU(),
		})
		if gpu.Adapter.DriverVersion == "" && host.Wine() == "" {
			d.fail("driver", fmt.Sprintf("Windows lists no driver for the %s at PCI %s", gpu.Product, gpu.PCI),
				installDriver)
		}
	}
}

func (d *Diagnosis) checkHIPCC() {
	var compilers []string
	for _, sdk := range rocm.SDKsWithHIPCC(os.Environ()) {
		compilers = append(compilers, sdk.HIPCC())
	}
	if len(compilers) == 0 {
		d.fail("hipcc", "not installed, and needed only for `hipmatrix try`", program.InstallSDK)
	} else {
		d.pass("hipcc", strings.Join(compilers, ", "))
	}
}
