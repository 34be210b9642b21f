package documented

import (
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/results"
)

// Measurement says whether a case passed on a release, on everything that counts.
type Measurement struct {
	Release string
	Passes  bool
	// Partly means that it passes on some GPUs or drivers and not on others, which is no pass.
	Partly bool
}

// History is the documented changes of one behaviour, set beside its measurements.
type History struct {
	// Changes are oldest first, with their conflicts filled in.
	Changes  []Change
	measured []Measurement
}

// Compare holds changes against measurements. Both come oldest first.
func Compare(changes []Change, measured []Measurement) History {
	h := History{Changes: slices.Clone(changes), measured: measured}
	for i := range h.Changes {
		h.Changes[i].Conflict = h.conflict(i)
	}
	return h
}

// between returns the measurements from one release up to, but without, another. An empty release is no bound.
func (h History) between(from, before string) []Measurement {
	return slices.DeleteFunc(slices.Clone(h.measured), func(m Measurement) bool {
		return from != "" && results.CompareReleases(m.Release, from) < 0 ||
			before != "" && results.CompareReleases(m.Release, before) >= 0
	})
}

// end returns the release of the change after one, or "" if that is the last.
func (h History) end(index int) string {
	if index+1 == len(h.Changes) {
		return ""
	}
	return h.Changes[index+1].Release
}

func firstPass(measured []Measurement) (release string, found bool) {
	for _, m := range measured {
		if m.Passes {
			return m.Release, true
		}
	}
	return "", false
}

// conflict names the measurement that contradicts a change. One that differs only after another has
// agreed is none: it shows a later change that nobody documented.
func (h History) conflict(index int) string {
	change, end := h.Changes[index], h.end(index)
	covered := h.between(change.Release, end)
	if change.Change == Broken {
		// Where the fix is documented too, the documents speak of every release up to it.
		if release, found := firstPass(covered); found && (end != "" || covered[0].Passes) {
			return fmt.Sprintf("It passes on %s as measured.", release)
		}
		return ""
	}
	if len(covered) > 0 && covered[0].Partly {
		return fmt.Sprintf("On %s it passes only with some GPUs or drivers.", covered[0].Release)
	}
	if len(covered) > 0 && !covered[0].Passes {
		return fmt.Sprintf("It does not pass on %s as measured.", covered[0].Release)
	}
	if release, found := firstPass(h.between("", change.Release)); found && index == 0 {
		return fmt.Sprintf("It already passes on %s as measured.", release)
	}
	return ""
}

// latest returns the index of the last change up to a release, or -1.
func (h History) latest(release string) int {
	index := -1
	for i, change := range h.Changes {
		if results.CompareReleases(change.Release, release) <= 0 {
			index = i
		}
	}
	return index
}

// Failing returns the change by which an unmeasured release fails: it broke there or earlier, or is fixed only
// later. A measured pass ends what a document says.
func (h History) Failing(release string) (Change, bool) {
	index := h.latest(release)
	if index < 0 {
		first := h.Changes[0]
		_, passed := firstPass(h.between("", first.Release))
		return first, first.Change == Fixed && !passed
	}
	change := h.Changes[index]
	_, passed := firstPass(h.between(change.Release, release))
	return change, change.Change == Broken && !passed
}

// Passing returns the fix by which an unmeasured release passes. A fix speaks for the
// releases up to the next measurement, and only if that agrees with it.
func (h History) Passing(release string) (Change, bool) {
	index := h.latest(release)
	if index < 0 {
		return Change{}, false
	}
	change := h.Changes[index]
	covered := h.between(change.Release, h.end(index))
	agreed := len(covered) == 0 || covered[0].Passes && results.CompareReleases(release, covered[0].Release) < 0
	return change, change.Change == Fixed && agreed
}

// BreaksBetween reports whether a document has the behaviour break after one release, and at another or before it.
func (h History) BreaksBetween(after, upTo string) bool {
	return slices.ContainsFunc(h.Changes[h.latest(after)+1:h.latest(upTo)+1], func(c Change) bool {
		return c.Change == Broken
	})
}
