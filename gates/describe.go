package gates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/store/rerun"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// Summary says in one sentence where the gate is true, or why no version condition is sound and what to do.
// Unless the gate is about Linux alone, it gives such a sentence for each system.
func (g Gate) Summary() string {
	if g.plain() {
		return g.ownSummary()
	}
	var sentences []string
	for _, part := range g.BySystem() {
		sentences = append(sentences, "On "+part.SystemName()+": "+part.ownSummary())
	}
	return strings.Join(sentences, " ")
}

func (g Gate) ownSummary() string {
	if g.Sound {
		if g.Provisional {
			return "Holds " + g.where() + " (provisional: needs hardware to confirm)."
		}
		return "Holds " + g.where() + "."
	}
	remedy := "avoid the behaviour"
	if g.curable {
		remedy = "use the tested workaround"
	}
	switch mixed := g.with(Mixed); {
	case len(mixed) > 0:
		if g.survivable() && g.curable {
			remedy += " or check at run time"
		} else if g.survivable() {
			remedy = "check at run time"
		}
		return fmt.Sprintf("No version condition is sound: on ROCm %s the result depends on the %s, so %s, or narrow the question with --gpu.",
			list(mixed), g.splitBy(), remedy)
	case len(g.with(Holds)) > 0 && len(g.with(Broken)) == 0:
		return "No version condition is sound: the HIP version cannot tell ROCm " + list(g.with(Holds)) +
			" from a release that was tried in vain, so measure again with `" + g.rerun() + "`."
	case len(g.with(Holds)) > 0:
		return "No version condition is sound: the HIP version cannot tell ROCm " + list(g.with(Holds)) + " from a failing release, so " + remedy + "."
	case len(g.Evidence) == 0 && len(g.Prereleases) > 0:
		return "No version condition is sound: only prereleases were measured, and they set no bound, " +
			"so measure releases with `" + g.rerun() + "`."
	case len(g.with(Broken)) > 0 && !slices.ContainsFunc(g.Evidence, Evidence.unmeasured):
		return "No version condition is sound: it holds on no measured release, so " + remedy + "."
	default:
		return "No version condition is sound: no release has a current pass of every case, so measure with `" + g.rerun() + "`."
	}
}

// where names the stretches of releases on which the gate is true.
func (g Gate) where() string {
	var stretches []string
	for _, in := range g.Intervals {
		switch {
		case in.Onward:
			stretches = append(stretches, "from ROCm "+in.From.ROCm+" on")
		case in.From.ROCm == in.To.ROCm:
			stretches = append(stretches, "on ROCm "+in.From.ROCm)
		default:
			stretches = append(stretches, "from ROCm "+in.From.ROCm+" to "+in.To.ROCm)
		}
	}
	if g.restsOnDocuments() {
		return list(stretches) + ", as documented and not only as measured"
	}
	return list(stretches)
}

func (e Evidence) unmeasured() bool { return e.Verdict == Unknown && !e.Closed }

func (g Gate) splitBy() string {
	switch arch, driver := slices.Contains(g.Follows, "arch"), slices.Contains(g.Follows, "driver"); {
	case arch && driver && len(g.Confounded) > 0:
		return "arch or the driver"
	case arch && driver:
		return "arch and the driver"
	case arch:
		return "arch"
	default:
		return "driver"
	}
}

// survivable reports whether a program can try the behaviour on the mixed releases and trust the answer.
func (g Gate) survivable() bool {
	for _, release := range g.with(Mixed) {
		for _, s := range g.subjects {
			if r := s.rulings[release]; r != nil && slices.ContainsFunc(r.failures, func(f *results.Result) bool { return f.Outcome != results.Fail }) {
				return false
			}
		}
	}
	return true
}

// rerun returns the command that measures the gate's cases again.
func (g Gate) rerun() string {
	command := "hipmatrix run"
	for _, s := range g.subjects {
		if selection.Tried(s.ID) {
			return rerun.Command(s.Case, g.devicesFlag())
		}
		if !s.symbol {
			command += " --case " + text.Word(s.ID)
		}
	}
	return command + g.devicesFlag()
}

// devicesFlag returns the flag that gives a rerun as many virtual GPUs as the results had, if that is more than one.
func (g Gate) devicesFlag() string {
	most := 0
	for _, s := range g.subjects {
		for _, result := range s.standing() {
			most = max(most, result.Devices)
		}
	}
	if most < 2 {
		return ""
	}
	return fmt.Sprint(" --devices ", most)
}

// detail says what stands behind a verdict other than Holds.
func (g Gate) detail(evidence Evidence, deciding []subject) string {
	if evidence.Verdict == Holds {
		return ""
	}
	var parts []string
	for _, s := range deciding {
		words := "no current result"
		if troubles := s.troubles(evidence.ROCm); len(troubles) > 0 {
			words = list(distinct(troubles, seen)) + ", so left out"
		} else if silent := s.silent[evidence.ROCm]; len(silent) > 0 && evidence.Verdict == Unknown {
			words = seen(silent[0])
		}
		if r := s.rulings[evidence.ROCm]; evidence.Verdict != Unknown {
			words = list(distinct(r.failures, outcome))
			if evidence.Verdict == Mixed {
				words += " on " + list(distinct(r.failures, gpu)) + ", pass on " + list(distinct(r.passes, gpu))
			}
		}
		if len(g.subjects) > 1 {
			words = s.ID + ": " + words
		}
		parts = append(parts, words)
	}
	return strings.Join(parts, "; ")
}

// offerWorkarounds lists what was seen to pass in the very cells where a subject fails.
func (g *Gate) offerWorkarounds(m *results.Matrix) {
	offers, incurable := []string{}, false
	for _, s := range g.subjects {
		var cured, uncured, cures []*results.Result
		for _, release := range s.releases() {
			r := s.rulings[release]
			for _, failure := range r.failures {
				if s.curedAt(m, failure) {
					cured = append(cured, failure)
				} else {
					uncured = append(uncured, failure)
				}
			}
			if slices.ContainsFunc(r.failures, func(f *results.Result) bool { return f.Variant == "" }) {
				cures = append(cures, r.cures...)
			}
		}
		incurable = incurable || len(uncured) > 0 && len(cured)+len(cures) == 0
		if definition, _ := m.Case(s.Workaround); len(cured) > 0 {
			offer := fmt.Sprintf("%s (%s) passes where %s fails", definition.ID, strings.TrimSuffix(definition.Claim, "."), s.ID)
			if len(uncured) > 0 {
				offer += ", but was not seen to on " + list(distinct(uncured, place))
			}
			offers = append(offers, offer+".")
		}
		if len(cures) > 0 {
			offers = append(offers, fmt.Sprintf("%s passes on %s.", s.ID, list(distinct(cures, func(r *results.Result) string {
				return strings.TrimSpace(place(r) + " " + strings.Join(r.Environment, " "))
			}))))
		}
	}
	g.Workarounds, g.curable = offers, len(offers) > 0 && !incurable
}

func (g Gate) notes() []string {
	notes := []string{}
	for _, group := range g.Confounded {
		notes = append(notes, "The data cannot tell "+list(group)+" apart: they changed together between a pass and a failure.")
	}
	notes = append(notes, g.shadows(exactly, "The HIP version")...)
	notes = append(notes, g.refusalNotes()...)
	for _, s := range g.subjects {
		notes = append(notes, s.notes()...)
		notes = append(notes, s.driverNotes()...)
		if failures := s.unrevisited(g.Intervals); len(failures) > 0 {
			notes = append(notes, fmt.Sprintf("The gate opens on the word of other GPUs: the newest result of %s is no pass on %s.", s.ID, list(distinct(failures, place))))
		}
	}
	return notes
}

// unrevisited returns the failures below the last interval that no result of
// the same arch and driver follows: a newer release may have cured only other GPUs.
func (s subject) unrevisited(intervals []Interval) []*results.Result {
	var failures []*results.Result
	revisited := map[[2]string]bool{}
	for _, release := range slices.Backward(s.releases()) {
		r := s.rulings[release]
		for _, result := range slices.Concat(r.failures, r.passes) {
			rig := [2]string{result.Arch, result.Driver}
			below := len(intervals) > 0 && results.CompareReleases(release, intervals[len(intervals)-1].To.ROCm) < 0
			if below && result.Outcome != results.Pass && !revisited[rig] {
				failures = append(failures, result)
			}
			revisited[rig], revisited[[2]string{result.Arch, results.DriverVirtual}] = true, true
		}
	}
	return failures
}

// shadows names the passing releases that a version number cannot tell from failing ones.
func (g Gate) shadows(blur resolution, number string) []string {
	var notes []string
	for _, pass := range g.line.passes {
		if failing, blocked := g.line.blocker(pass.HIP, pass.HIP, blur); blocked {
			notes = append(notes, fmt.Sprintf("%s cannot tell ROCm %s, which passes, from %s, which %s: the condition is false on both.", number, pass.ROCm, failing, g.fault(failing)))
		}
	}
	return slices.Compact(notes)
}

// fault says what is wrong with a release that closes the gate.
func (g Gate) fault(release string) string {
	if slices.Contains(g.with(Unknown), release) {
		return "was tried and not seen to"
	}
	return "does not"
}

func (s subject) notes() []string {
	var notes, outdated []string
	for _, release := range s.releases() {
		r := s.rulings[release]
		var losers, winners []*results.Result
		for i, lost := range r.overruled {
			losers, winners = append(losers, lost.loser), append(winners, lost.winner)
			// Overruled failures come first, then overruled passes: one note for each kind.
			if i+1 == len(r.overruled) || (r.overruled[i+1].loser.Outcome == results.Pass) != (lost.loser.Outcome == results.Pass) {
				notes = append(notes, fmt.Sprintf("Results disagree for %s on %s: %s counts, and not %s.",
					s.ID, release, list(distinct(winners, outcomeAndRig)), list(distinct(losers, outcomeAndRig))))
				losers, winners = nil, nil
			}
		}
		if r.outdatedPass || slices.ContainsFunc(r.failures, func(f *results.Result) bool { return f.Outdated }) {
			outdated = append(outdated, release)
		}
	}
	if len(outdated) > 0 {
		notes = append(notes, fmt.Sprintf("%s has changed since some results on %s: their failures still count, their passes do not. Run it again.", s.ID, list(outdated)))
	}
	notes = append(notes, s.silenceNotes()...)
	notes = append(notes, s.originNotes()...)
	if len(s.setAside) > 0 {
		notes = append(notes, fmt.Sprintf("Not counted: %s does not pass on %s.", s.ID, list(distinct(s.setAside, place))))
	}
	return notes
}

func outcome(r *results.Result) string {
	if r.Variant != "" {
		return r.Summary() + " under variant " + r.Variant
	}
	return r.Summary()
}

func gpu(r *results.Result) string {
	if r.Device == results.Physical {
		return r.GPU + " with " + r.Driver
	}
	return r.GPU
}

func place(r *results.Result) string { return r.Cell.String() }

func outcomeAndRig(r *results.Result) string {
	if r.GPU == "" {
		return fmt.Sprintf("%s (%s build)", outcome(r), r.Build)
	}
	return fmt.Sprintf("%s (%s build, %s)", outcome(r), r.Build, gpu(r))
}

// distinct describes results without repeats, and at most a handful of them.
func distinct(all []*results.Result, describe func(*results.Result) string) []string {
	const most = 6
	var texts []string
	for _, result := range all {
		if text := describe(result); !slices.Contains(texts, text) {
			if len(texts) == most {
				return append(texts, "more")
			}
			texts = append(texts, text)
		}
	}
	return texts
}

// list joins words as "a, b and c".
func list(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
