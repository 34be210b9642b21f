package batch

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

// unknown stands for the GPU and the driver until a node has told them.
const unknown = target.Unknown

// Options are the flags of a run that reach its jobs.
type Options struct {
	// Version and Build name the hipmatrix that planned the job, as the package version does.
	Version, Build             string
	Repeat, Jobs               int
	Profiles, Exhaust, Changed bool
	// Baseline is the text of the baseline, if there is one.
	Baseline []byte
}

// Order is the work of one job: the cells of one runtime on one GPU. It holds
// copies of all input, which may be edited while the job waits in the queue.
type Order struct {
	Options
	// Config has only the order's runtime, and only the settings that a node uses.
	Config config.Config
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

// Request is the work that the login node divides into orders.
type Request struct {
	Options
	Config    config.Config
	Cases     []config.Program
	Selection plan.Selection
	// GrantsGPU means that jobs ask for a GPU. If none is selected, each job then takes whichever it is granted.
	GrantsGPU bool
}

// Orders plans the jobs.
func Orders(request Request) ([]Order, error) {
	planned, err := request.plan()
	if err != nil {
		return nil, err
	}
	var orders []Order
	for _, cells := range planned.ByRuntime() {
		var ofRuntime []Order
		for _, cell := range cells {
			i := slices.IndexFunc(ofRuntime, func(o Order) bool { return o.GPU == cell.Target.Describe().Name })
			if i < 0 {
				i = len(ofRuntime)
				ofRuntime = append(ofRuntime, Order{
					Options: request.Options, Config: request.Config, GPU: cell.Target.Describe().Name,
					Cases: planned.Cases,
				})
			}
			if cell.NeedsROCm() {
				ofRuntime[i].Config.Runtimes = []config.Runtime{cell.Runtime}
			}
			ofRuntime[i].Cells = append(ofRuntime[i].Cells, cell.Record())
		}
		orders = append(orders, ofRuntime...)
	}
	return orders, nil
}

func (r Request) plan() (plan.Plan, error) {
	machine := plan.Machine{Elsewhere: true}
	if r.GrantsGPU && len(r.Selection.GPUs) == 0 {
		machine.GPUs = []host.GPU{{Name: unknown, Arch: unknown}}
		// Only the node can rule out a variant that is for certain AMD GPUs.
		r.Config.Variants = slices.Clone(r.Config.Variants)
		for i, variant := range r.Config.Variants {
			if slices.ContainsFunc(variant.GPUs, func(name string) bool { return strings.HasPrefix(name, "gfx") }) {
				r.Config.Variants[i].GPUs = []string{unknown}
			}
		}
	}
	return plan.Make(&r.Config, r.Cases, r.Selection, machine)
}

// Physical reports whether the job needs a GPU from the scheduler.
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
	return digest(o.stored())
}

func digest[T storedOrder | []string](value T) string {
	encoded, _ := json.Marshal(value) // Plain data always encodes.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// PlanHash is equal for runs with the same cells and cases in the same part of a cluster, which place describes.
func PlanHash(place []string, orders []Order) string {
	parts := slices.Clone(place)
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

// Adopt readies the order for the hipmatrix on the node, which may have been upgraded while the job waited. Another
// release runs its own definitions of the built-in cases. Another build of the same version is refused, because
// nothing in the results would tell the two apart.
func (o *Order) Adopt(version, build string, builtIn []results.Case) error {
	if version == o.Version && build != o.Build {
		return fmt.Errorf("hipmatrix was replaced while the job waited: it was %s, and is %s", o.Build, build)
	}
	for i, ordered := range o.Cases {
		if ordered.File != "" {
			continue
		}
		at := slices.IndexFunc(builtIn, func(c results.Case) bool { return c.ID == ordered.ID })
		if at < 0 {
			return fmt.Errorf("hipmatrix was replaced while the job waited, and %s has no case %s", version, ordered.ID)
		}
		o.Cases[i].Case = builtIn[at]
	}
	return nil
}

// Plan plans the order on its node, with the GPUs that the job can see.
func (o Order) Plan(machine plan.Machine) (plan.Plan, error) {
	selected := plan.Selection{Sets: []string{plan.AllSets}}
	if o.GPU != unknown {
		selected.GPUs = []string{o.GPU}
	}
	for _, cell := range o.Cells {
		selected.Variants = append(selected.Variants, cmp.Or(cell.Variant, selection.Plain))
	}
	return plan.Make(&o.Config, o.Cases, selected, machine)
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
