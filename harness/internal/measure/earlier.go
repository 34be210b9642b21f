package measure

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// Earlier is what earlier journals spare a run. The zero value spares nothing.
type Earlier struct {
	done     map[work]bool
	rebooted map[launch]bool
	// kept holds the cells whose results come from other runs, by fingerprint.
	kept map[string]results.CellRecord
}

// work is one definition of a case on one runtime and device.
type work struct {
	fingerprint, id, hash string
}

type launch struct {
	slot, id string
}

// Keep spares the run what a store already holds. CUDA is always measured anew:
// which runtime and GPU it will be is not known until it starts. So is a result that is not settled.
func (e *Earlier) Keep(stored []results.Result) {
	settled := slices.DeleteFunc(slices.Clone(stored), func(r results.Result) bool {
		return r.Runtime == results.CUDA || !r.Settled()
	})
	e.keep(settled)
	e.kept = map[string]results.CellRecord{}
	for _, r := range settled {
		e.kept[r.Fingerprint] = results.CellRecord{
			Cell:     r.Cell,
			Identity: results.Identity{Fingerprint: r.Fingerprint, Model: r.Model},
		}
	}
}

// keep takes the results that need no second look: all but the rig's faults,
// and the skips of a physical GPU that may only have been busy.
func (e *Earlier) keep(kept []results.Result) {
	if e.done == nil {
		e.done = map[work]bool{}
	}
	for _, r := range kept {
		if r.Outcome != results.Error && (r.Outcome != results.Skip || r.Device == results.Virtual) {
			e.done[work{r.Fingerprint, r.Case, r.CaseHash}] = true
		}
	}
}

// Resume takes up the journals that one machine wrote for a run, oldest first.
// boot is the machine's present one.
func (e *Earlier) Resume(journals []*results.Journal, boot string) {
	e.rebooted = map[launch]bool{}
	for i, journal := range journals {
		e.keep(journal.Results)
		next := boot
		if i+1 < len(journals) {
			next = journals[i+1].Boot
		}
		if journal.End == nil && journal.Boot != next {
			e.barUnfinished(journal)
		}
	}
}

func (e *Earlier) barUnfinished(journal *results.Journal) {
	finished := map[results.Key]bool{}
	for _, r := range journal.Results {
		finished[r.Key()] = true
	}
	for _, started := range journal.Launches {
		for _, cell := range journal.Cells {
			if cell.N == started.Cell && !finished[results.Key{Case: started.Case, Cell: cell.Cell}] {
				e.rebooted[launch{cell.Slot, started.Case}] = true
			}
		}
	}
}

func (e Earlier) has(fingerprint string, c results.Case) bool {
	return e.done[work{fingerprint, c.ID, c.Hash}]
}

func (e Earlier) tookMachineDown(slot, id string) bool { return e.rebooted[launch{slot, id}] }
