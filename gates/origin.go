package gates

import (
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// standing returns the passes and failures of the subject that count, oldest release first.
func (s subject) standing() []*results.Result {
	var all []*results.Result
	for _, release := range s.releases() {
		all = append(all, s.rulings[release].passes...)
		all = append(all, s.rulings[release].failures...)
	}
	return all
}

// originNotes warns of results whose origin a reader should weigh: one host of several, a wrong clock, or the former
// virtual GPU.
func (s subject) originNotes() []string {
	notes := s.disputeNotes()
	var misdated, former []*results.Result
	for _, result := range s.standing() {
		if result.Misdated {
			misdated = append(misdated, result)
		}
		if result.Model == results.FormerModel {
			former = append(former, result)
		}
	}
	if len(misdated) > 0 {
		notes = append(notes, fmt.Sprintf("A wrong clock dated %s on %s, so its age is unknown. Run it again.",
			s.ID, list(distinct(misdated, releaseOf))))
	}
	if len(former) > 0 {
		notes = append(notes, fmt.Sprintf(
			"Results of %s on %s come from the former virtual GPU, which hid the bugs of ROCr. Run it again.",
			s.ID, list(distinct(former, releaseOf))))
	}
	return notes
}

func (s subject) disputeNotes() []string {
	var notes []string
	for _, result := range s.standing() {
		if hosts := result.Disagreement(); hosts != "" {
			notes = append(notes, fmt.Sprintf("Hosts disagree about %s in %s: %s.", s.ID, result.Cell, hosts))
		}
	}
	return notes
}

func (s subject) restsOnFormerModel() bool {
	return slices.ContainsFunc(s.standing(), func(r *results.Result) bool { return r.Model == results.FormerModel })
}

func releaseOf(r *results.Result) string { return r.ROCm }
