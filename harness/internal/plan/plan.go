// Package plan turns a configuration and a selection into the cells and cases of a run.
package plan

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

// AllSets selects the releases of every set.
const AllSets = "all"

// Selection is what the user asked for. Empty lists mean the defaults.
type Selection struct {
	Sets, ROCm, GPUs, Cases, Variants []string
	Shard                             Shard
}

// Machine is the GPUs that a plan can count on.
type Machine struct {
	GPUs []host.GPU
	// Targets are the GPUs of a Windows machine, which has none in GPUs.
	Targets []target.Target
	// Elsewhere means that the cells will run on other machines, so a GPU is taken by its name alone.
	Elsewhere bool
}

// Cell is one piece of work.
type Cell = target.Planned

// Plan is the work of a run.
type Plan struct {
	Cells []Cell
	// Cases holds built-in cases too; they have no File.
	Cases []config.Program
}

// Runtimes returns each runtime of the plan once.
func (p Plan) Runtimes() []config.Runtime {
	var runtimes []config.Runtime
	for _, cells := range p.ByRuntime() {
		if cells[0].NeedsROCm() {
			runtimes = append(runtimes, cells[0].Runtime)
		}
	}
	return runtimes
}

// ByRuntime groups the cells that share a runtime.
func (p Plan) ByRuntime() [][]Cell {
	var groups [][]Cell
	for _, cell := range p.Cells {
		i := slices.IndexFunc(groups, func(group []Cell) bool { return group[0].Runtime.Name() == cell.Runtime.Name() })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], cell)
	}
	return groups
}

// Hash is equal for plans with the same cells and cases.
func (p Plan) Hash() string {
	hash := sha256.New()
	for _, cell := range p.Cells {
		fmt.Fprintln(hash, cell.Slot())
	}
	for _, c := range p.Cases {
		fmt.Fprintln(hash, c.ID)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// Make plans the selected part of suite. Whatever selects nothing is an error, except a shard.
func Make(c *config.Config, suite []config.Program, s Selection, machine Machine) (Plan, error) {
	var p Plan
	var ids []string
	for _, definition := range suite {
		ids = append(ids, definition.ID)
	}
	ids, err := selection.Cases(s.Cases, ids)
	if err != nil {
		return Plan{}, err
	}
	p.Cases = slices.DeleteFunc(slices.Clone(suite), func(c config.Program) bool { return !slices.Contains(ids, c.ID) })
	if s.Sets, err = Sets(c, s.Sets); err != nil {
		return Plan{}, err
	}
	runtimes, err := Runtimes(c, s.Sets, s.ROCm)
	if err != nil {
		return Plan{}, err
	}
	variants := []string{selection.Plain}
	for _, variant := range c.Variants {
		variants = append(variants, variant.Name)
	}
	if s.Variants, err = selection.Variants(s.Variants, variants); err != nil {
		return Plan{}, err
	}
	gpus := newCatalog(c, machine)
	for _, runtime := range runtimes {
		targets, err := gpus.targetsOf(runtime, s)
		if err != nil {
			return Plan{}, err
		}
		for _, gpu := range targets {
			p.add(c, Cell{Runtime: runtime, Target: gpu}, s)
		}
	}
	if len(p.Cells) == 0 {
		return Plan{}, errors.New("the selection has no cell: the variant does not apply to the selected sets and GPUs")
	}
	p.Cells = s.Shard.of(p.Cells)
	return p, nil
}

// add adds a cell and its variants, as far as they are selected.
func (p *Plan) add(c *config.Config, cell Cell, s Selection) {
	if !cell.NeedsROCm() {
		cell.Runtime = config.Runtime{}
	}
	for _, variant := range append([]config.Variant{{}}, c.Variants...) {
		inSet := len(variant.Sets) == 0 || slices.ContainsFunc(variant.Sets, func(set string) bool { return slices.Contains(cell.Runtime.Sets, set) })
		onEveryGPU := len(variant.GPUs) == 0 && (variant.Name == "" || cell.NeedsROCm())
		onGPU := onEveryGPU || slices.Contains(variant.GPUs, cell.Target.Describe().Name)
		cell.Variant = variant
		planned := slices.ContainsFunc(p.Cells, func(other Cell) bool { return other.Slot() == cell.Slot() })
		if inSet && onGPU && !planned && slices.Contains(s.Variants, cmp.Or(variant.Name, selection.Plain)) {
			p.Cells = append(p.Cells, cell)
		}
	}
}

// Sets checks the names of sets, and fills in the default.
func Sets(c *config.Config, names []string) ([]string, error) {
	if len(names) == 0 {
		names = []string{config.DefaultSet}
	}
	var sets []string
	for _, name := range names {
		i := slices.IndexFunc(c.Sets(), func(set string) bool { return strings.EqualFold(set, strings.TrimSpace(name)) })
		switch {
		case i >= 0:
			sets = append(sets, c.Sets()[i])
		case name == AllSets:
			sets = append(sets, c.Sets()...)
		default:
			return nil, fmt.Errorf("no release is in the set %q%s; --set takes %s", name, text.Hint(name, c.SetNames()),
				strings.Join(append(c.SetNames(), AllSets), ", "))
		}
	}
	return sets, nil
}

// Runtimes returns the runtimes of checked sets, narrowed to the named releases.
func Runtimes(c *config.Config, sets, releases []string) ([]config.Runtime, error) {
	var runtimes []config.Runtime
	var labels, everywhere []string
	for _, runtime := range c.Runtimes {
		everywhere = append(everywhere, runtime.Release)
		if slices.ContainsFunc(runtime.Sets, func(set string) bool { return slices.Contains(sets, set) }) {
			runtimes, labels = append(runtimes, runtime), append(labels, runtime.Release)
		}
	}
	labels, err := selection.Releases(releases, labels)
	if err != nil {
		if _, elsewhere := selection.Releases(releases, everywhere); elsewhere == nil {
			err = fmt.Errorf("%w; another set has it: add --set %s", err, AllSets)
		} else if _, unlisted := c.ChannelSet("stable"); unlisted {
			err = fmt.Errorf("%w; --set stable has every release that AMD has published", err)
		}
		return nil, err
	}
	runtimes = slices.DeleteFunc(runtimes, func(r config.Runtime) bool { return !slices.Contains(labels, r.Release) })
	return withoutTwins(runtimes), nil
}

// withoutTwins keeps one source where a channel lists a build that the configuration has too, since their results would
// replace each other. An image gives way; otherwise the configuration's own, which comes first, stays.
func withoutTwins(runtimes []config.Runtime) []config.Runtime {
	var kept []config.Runtime
	for _, runtime := range runtimes {
		i := slices.IndexFunc(kept, func(r config.Runtime) bool { return r.Name() == runtime.Name() })
		if i < 0 {
			kept = append(kept, runtime)
			continue
		}
		sets := slices.Concat(kept[i].Sets, runtime.Sets)
		if kept[i].Image != "" {
			kept[i] = runtime
		}
		kept[i].Sets = sets
	}
	return kept
}
