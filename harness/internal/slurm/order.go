package slurm

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

// The files in a job's folder, which is also the store that the job writes.
const (
	orderFile    = "order.json"
	scriptFile   = "job.sh"
	logFile      = "log"
	baselineFile = "baseline.toml"
)

// unknown stands for the GPU and the driver until a node has told them.
const unknown = "unknown"

// Options are the flags of a run that reach its jobs.
type Options struct {
	// Build is that of the hipmatrix which planned the job; no other may run it.
	Build                      string
	Repeat, Jobs               int
	Profiles, Exhaust, Changed bool
	// Baseline is the text of the baseline, if there is one.
	Baseline []byte
}

// Order is the work of one job: the cells of one runtime on one GPU. It holds
// copies of all input, which may be edited while the job waits in the queue.
type Order struct {
	Format int
	Options
	Config config.Config // with only the order's runtime
	GPU    string
	// Cells are as the login node knows them, one for each variant.
	Cells []results.CellRecord
	Cases []config.Program

	// The rest is filled in on submission.
	Run, Host string
	Store     results.Store
	// Earlier names the journals in Store of this job's earlier attempts.
	Earlier []string
}

// Orders plans the jobs. With `gres` and no GPU selected, each job takes whatever GPU Slurm grants it.
func Orders(c config.Config, cases []config.Program, s plan.Selection, options Options) ([]Order, error) {
	planning, machine := c, plan.Machine{Elsewhere: true}
	if c.Slurm.GRES != "" && len(s.GPUs) == 0 {
		machine.GPUs = []host.GPU{{Name: unknown, Arch: unknown}}
		planning.Variants = slices.Clone(c.Variants)
		for i, variant := range c.Variants { // only the node can rule out a variant for certain AMD GPUs
			if slices.ContainsFunc(variant.GPUs, func(name string) bool { return strings.HasPrefix(name, "gfx") }) {
				planning.Variants[i].GPUs = []string{unknown}
			}
		}
	}
	p, err := plan.Make(&planning, cases, s, machine)
	if err != nil {
		return nil, err
	}
	c.Path, c.Hosts, c.Programs, c.Slurm = "", nil, nil, config.Slurm{}
	var orders []Order
	for _, cells := range p.ByRuntime() {
		first := len(orders)
		for _, cell := range cells {
			i := first + slices.IndexFunc(orders[first:], func(o Order) bool { return o.GPU == cell.Target.Name })
			if i < first {
				i, orders = len(orders), append(orders, Order{Format: format, Options: options, Config: c, GPU: cell.Target.Name, Cases: p.Cases})
			}
			if !cell.Target.IsCUDA() {
				orders[i].Config.Runtimes = []config.Runtime{cell.Runtime}
			}
			orders[i].Cells = append(orders[i].Cells, standIn(cell))
		}
	}
	return orders, nil
}

// standIn returns the cell under which errors are filed if no node ever reports it.
func standIn(planned plan.Cell) results.CellRecord {
	cell := results.Cell{
		ROCm: planned.Runtime.Release, Build: planned.Runtime.Build, Runtime: results.HIP,
		GPU: planned.Target.Name, Device: planned.Target.Device(), Driver: unknown, Variant: planned.Variant.Name,
	}
	switch spec := planned.Target.Virtual; {
	case spec != nil:
		cell.Arch, cell.Driver = spec.Arch, strings.Join(append([]string{results.DriverVirtual}, spec.Profiles...), "+")
	case planned.Target.IsCUDA():
		cell.Runtime, cell.Build, cell.Arch, cell.Driver = results.CUDA, "nvidia", unknown, "nvidia"
	default:
		cell.Arch, _, _ = strings.Cut(cell.GPU, "-")
	}
	return results.CellRecord{Slot: planned.Slot(), Cell: cell}
}

// Physical reports whether the job needs a GPU from Slurm.
func (o Order) Physical() bool { return o.Cells[0].Device == results.Physical }

// NeedsAMD reports whether the job needs one of the node's AMD GPUs.
func (o Order) NeedsAMD() bool { return o.Physical() && o.Cells[0].Runtime == results.HIP }

// Download returns the runtime that the login node must put in the cache, as
// nodes may have no network. A path or an image file may exist on the nodes alone.
func (o Order) Download() (runtime config.Runtime, needed bool) {
	runtime = o.Config.Runtimes[0]
	return runtime, o.Cells[0].Runtime == results.HIP && source.Downloads(runtime)
}

// title names the job for people, and tells it from the others of its run.
func (o Order) title() string {
	switch {
	case o.Cells[0].Runtime == results.CUDA:
		return o.GPU
	case o.GPU == unknown:
		return o.Config.Runtimes[0].Name() + " on the granted GPU"
	}
	return o.Config.Runtimes[0].Name() + " on " + o.GPU
}

var notInName = regexp.MustCompile(`[^\w.]+`)

// folder is the title as a name for files and jobs.
func (o Order) folder() string {
	return fmt.Sprintf("%.80s-%.2x", notInName.ReplaceAllString(o.title(), "-"), sha256.Sum256([]byte(o.title())))
}

// key changes with anything that the job would do differently.
func (o Order) key() string {
	o.Run, o.Host, o.Store, o.Earlier = "", "", results.Store{}, nil
	return digest(o)
}

func digest[T any](value T) string {
	text, _ := json.Marshal(value) // plain data always encodes
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// PlanHash is equal for runs with the same cells and cases in the same part of a cluster.
func PlanHash(settings config.Slurm, orders []Order) string {
	parts := []string{settings.Partition, settings.GRES}
	for _, o := range orders {
		for _, cell := range o.Cells {
			parts = append(parts, cell.Slot)
		}
		for _, c := range o.Cases {
			parts = append(parts, c.ID)
		}
	}
	return digest(parts)
}

// Share is the plan in the header of every journal of the job, so that a later attempt makes up for an earlier one.
func (o Order) Share() string { return digest([]string{o.title(), o.Cells[0].Slot}) }

// Plan plans the order on its node, with the GPUs that the job can see.
func (o Order) Plan(machine plan.Machine) (plan.Plan, error) {
	s := plan.Selection{Sets: []string{plan.AllSets}}
	if o.GPU != unknown {
		s.GPUs = []string{o.GPU}
	}
	for _, cell := range o.Cells {
		s.Variants = append(s.Variants, cmp.Or(cell.Variant, selection.Plain))
	}
	if o.NeedsAMD() {
		granted, _ := strconv.Atoi(os.Getenv("SLURM_GPUS_ON_NODE"))
		switch {
		case !slices.ContainsFunc(machine.GPUs, func(gpu host.GPU) bool { return gpu.Arch != "" }):
			return plan.Plan{}, errors.New("the node shows this job no AMD GPU: check `partition` and `gres` under [slurm], or select virtual GPUs with --gpu")
		case len(machine.GPUs) > max(granted, 1):
			return plan.Plan{}, fmt.Errorf("the job sees %d GPUs and was granted %d, and nothing says which: gres.conf needs Flags=amd_gpu_env, or cgroup.conf ConstrainDevices=yes", len(machine.GPUs), granted)
		}
	}
	return plan.Make(&o.Config, o.Cases, s, machine)
}

// BaselineFile returns the copy of the baseline in the job's folder, or "" if the run has none.
func (o Order) BaselineFile(dir string) string {
	if o.Baseline == nil {
		return ""
	}
	return filepath.Join(dir, baselineFile)
}

// Journals returns what the attempts at the job have written, oldest first:
// those that were gathered, and those in the job's folder.
func (o Order) Journals(dir string) ([]*results.Journal, error) {
	own := results.Store{Dir: dir}
	headers, err := own.Headers()
	if err != nil && !errors.Is(err, results.ErrNoStore) {
		return nil, err
	}
	var journals []*results.Journal
	for _, id := range o.Earlier {
		// What is unreadable or gone is measured again.
		if journal, err := o.Store.Read(id); err == nil {
			journals = append(journals, journal)
		}
	}
	for _, header := range headers {
		if slices.Contains(o.Earlier, header.ID) {
			continue
		}
		journal, err := own.Read(header.ID)
		if err != nil {
			return nil, err
		}
		journals = append(journals, journal)
	}
	return journals, nil
}

// ReadOrder reads the order in a job's folder.
func ReadOrder(dir string) (Order, error) {
	path := filepath.Join(dir, orderFile)
	o, err := readFile[Order](path)
	if err == nil && (len(o.Cells) == 0 || len(o.Config.Runtimes) == 0) {
		err = fmt.Errorf("%s names no cell", path)
	}
	return o, err
}

// write fills the job's folder. command is hipmatrix, and cache its cache.
func (o Order) write(dir, command, cache string) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	// `setup` lines start in the folder that they would without Slurm, if the node has it.
	script := fmt.Sprintf("#!/bin/sh\ncd %s 2>/dev/null\nexport HIPMATRIX_CACHE=%s\nexec %s slurm-job %s >>%s 2>&1\n",
		quote(here), quote(cache), quote(command), quote(dir), quote(filepath.Join(dir, logFile)))
	if err := writeFile(filepath.Join(dir, orderFile), o); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(dir, logFile)) // an earlier attempt's errors would pass for this one's
	if o.Baseline != nil {
		err = os.WriteFile(o.BaselineFile(dir), o.Baseline, 0o644)
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, scriptFile), []byte(script), 0o644))
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
