package batch

import (
	"fmt"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// storedOrder is order.json. A job may wait in a queue across an upgrade, so the names and meanings of these fields
// stay as they are, whatever becomes of the types that they are copied from. Fields may be added.
type storedOrder struct {
	Format int
	// Version is empty in the orders of the first release.
	Version                    string
	Build                      string
	Repeat, Jobs               int
	Profiles, Exhaust, Changed bool
	Baseline                   []byte
	Config                     storedConfig
	GPU                        string
	Cells                      []results.CellRecord
	// Cases are the journal's records of the cases, with what else it takes to build and judge each.
	Cases     []config.Program
	Run, Host string
	Store     struct{ Dir string }
	Earlier   []string
}

// storedConfig is the part of the configuration that a node uses.
type storedConfig struct {
	Mirror, DriverRelease, CUDALibrary string
	Limits                             storedLimits
	Runtimes                           []storedRuntime
	SetGPUs                            map[string][]string
	// Virtual is by the GPU's name, which says all else about it.
	Virtual  map[string]storedGPU
	CDI      map[string]string
	Variants []storedVariant
}

type storedLimits struct {
	Virtual, Physical storedDeadlines
	Memory, Disk      int64 // in bytes
	Unpacked          int64 `json:",omitempty"`
	Jobs              int
}

type storedDeadlines struct {
	Call, Case time.Duration // in nanoseconds
}

type storedRuntime struct {
	Release, Build, Image string
	Debian                []string
	Path                  string
	Setup                 []string
	Download              int64
	Sets                  []string

	Archive, SHA256, Apt string        `json:",omitempty"`
	AptSuites            []string      `json:",omitempty"`
	Signer               config.Signer `json:",omitzero"`
}

type storedGPU struct {
	MemoryMiB, Devices int
}

type storedVariant struct {
	Name            string
	Env, GPUs, Sets []string
}

func (o Order) stored() storedOrder {
	stored := storedOrder{
		Format: format, Version: o.Version, Build: o.Build, Repeat: o.Repeat, Jobs: o.Jobs,
		Profiles: o.Profiles, Exhaust: o.Exhaust, Changed: o.Changed, Baseline: o.Baseline,
		Config: storeConfig(o.Config), GPU: o.GPU, Cells: o.Cells, Cases: o.Cases,
		Run: o.Run, Host: o.Host, Earlier: o.Earlier,
	}
	stored.Store.Dir = o.Store.Dir
	return stored
}

func (s storedOrder) order() (Order, error) {
	configuration, err := s.Config.config()
	return Order{
		Options: Options{
			Version: s.Version, Build: s.Build, Repeat: s.Repeat, Jobs: s.Jobs,
			Profiles: s.Profiles, Exhaust: s.Exhaust, Changed: s.Changed, Baseline: s.Baseline,
		},
		Config: configuration, GPU: s.GPU, Cells: s.Cells, Cases: s.Cases,
		Run: s.Run, Host: s.Host, Store: results.Store{Dir: s.Store.Dir}, Earlier: s.Earlier,
	}, err
}

// storeConfig and storedConfig.config convert between types with equal fields where they can. Such a conversion stops
// compiling when the configuration's type changes, which is the time to decide what old orders mean.
func storeConfig(c config.Config) storedConfig {
	stored := storedConfig{
		Mirror: c.Mirror, DriverRelease: c.DriverRelease, CUDALibrary: c.CUDALibrary, SetGPUs: c.SetGPUs, CDI: c.CDI,
		Limits: storedLimits{
			Virtual: storedDeadlines(c.Limits.Virtual), Physical: storedDeadlines(c.Limits.Physical),
			Memory: c.Limits.Memory, Disk: c.Limits.Disk, Unpacked: c.Limits.Unpacked, Jobs: c.Limits.Jobs,
		},
		Virtual: map[string]storedGPU{},
	}
	for _, runtime := range c.Runtimes {
		stored.Runtimes = append(stored.Runtimes, storedRuntime(runtime))
	}
	for name, spec := range c.Virtual {
		stored.Virtual[name] = storedGPU{MemoryMiB: spec.MemoryMiB, Devices: spec.Devices}
	}
	for _, variant := range c.Variants {
		stored.Variants = append(stored.Variants, storedVariant(variant))
	}
	return stored
}

func (s storedConfig) config() (config.Config, error) {
	c := config.Config{
		Mirror: s.Mirror, DriverRelease: s.DriverRelease, CUDALibrary: s.CUDALibrary, SetGPUs: s.SetGPUs, CDI: s.CDI,
		Limits: config.Limits{
			Virtual: config.Deadlines(s.Limits.Virtual), Physical: config.Deadlines(s.Limits.Physical),
			Memory: s.Limits.Memory, Disk: s.Limits.Disk, Unpacked: s.Limits.Unpacked, Jobs: s.Limits.Jobs,
		},
		Virtual: map[string]virtualgpu.Spec{},
	}
	for _, runtime := range s.Runtimes {
		c.Runtimes = append(c.Runtimes, config.Runtime(runtime))
	}
	for name, gpu := range s.Virtual {
		spec, err := virtualgpu.Parse(name)
		if err != nil {
			return config.Config{}, fmt.Errorf("a virtual GPU: %w", err)
		}
		spec.MemoryMiB, spec.Devices = gpu.MemoryMiB, gpu.Devices
		c.Virtual[name] = spec
	}
	for _, variant := range s.Variants {
		c.Variants = append(c.Variants, config.Variant(variant))
	}
	return c, nil
}
