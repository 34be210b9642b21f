package gates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// To fit a screen, an answer with more than a few caveats spells out only the worst. The others get a line each.
const (
	fewCaveats    = 4
	listedCaveats = 12
)

// Verdict answers in a few words, such as "yes from 5.7.1 to 6.4.3; on 7.2.4 it depends on the driver".
// Unless the answer is about Linux alone, it names each system.
func (a Answer) Verdict() string {
	if a.plain() {
		return a.ownVerdict()
	}
	var verdicts []string
	for _, part := range a.BySystem() {
		verdicts = append(verdicts, "on "+part.SystemName()+", "+part.ownVerdict())
	}
	return strings.Join(verdicts, "; ")
}

func (a Answer) ownVerdict() string {
	var parts []string
	if a.Sound {
		parts = append(parts, "yes "+strings.ReplaceAll(a.where(), "ROCm ", ""))
	}
	if mixed := a.with(Mixed); len(mixed) > 0 {
		parts = append(parts, "on "+list(mixed)+" it depends on the "+a.splitBy())
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, "; ")
	case len(a.with(Holds)) > 0:
		return "yes on " + list(a.with(Holds)) + ", but the HIP version cannot tell that from a release where it is not"
	case len(a.with(Broken)) > 0:
		return "no, on " + list(a.with(Broken))
	case len(a.upcoming(a.Prereleases)) > 0:
		return "not known for any release, since only prereleases were measured"
	}
	return "not known, for lack of evidence"
}

// Summary answers in a sentence.
func (a Answer) Summary() string {
	summary := a.topic.Title + ": " + a.Verdict() + "."
	if len(a.Caveats) > 0 {
		summary += " " + text.Count(len(a.Caveats), "caveat") + " inside the gate."
	}
	return summary
}

// Reasons says what is wrong with the releases that the gate leaves out, once for neighbours that agree.
func (a Answer) Reasons() []string {
	if a.plain() {
		return a.ownReasons()
	}
	var reasons []string
	for _, part := range a.BySystem() {
		reasons = append(reasons, part.label(part.ownReasons())...)
	}
	return reasons
}

func (a Answer) ownReasons() []string {
	var reasons, releases []string
	previous := ""
	for _, evidence := range a.Evidence {
		opening, rest := a.reasonOn(evidence)
		switch {
		case rest == "":
		case opening+rest == previous:
			releases = append(releases, evidence.ROCm)
			reasons[len(reasons)-1] = opening + list(releases) + rest
		default:
			releases = []string{evidence.ROCm}
			reasons = append(reasons, opening+evidence.ROCm+rest)
		}
		previous = opening + rest
	}
	return reasons
}

// reasonOn tells of the gravest failure of a core case on a release, as the words before and after the release's
// number. They are empty if nothing is wrong with it.
func (a Answer) reasonOn(evidence Evidence) (opening, rest string) {
	switch {
	case evidence.Closed:
		return "Not known on ", ": " + evidence.Detail + "."
	case evidence.Verdict == Holds || evidence.Verdict == Unknown:
		return "", ""
	}
	var worst *results.Result
	var culprit subject
	for _, s := range a.subjects {
		if r := s.rulings[evidence.ROCm]; r.verdict() == evidence.Verdict {
			if failure := gravest(r.failures); worst == nil || gravity(failure.Outcome) < gravity(worst.Outcome) {
				worst, culprit = failure, s
			}
		}
	}
	if worst == nil { // the question did not ask about this release, which made a mixed one broken
		return "No on ", ": " + evidence.Detail + "."
	}
	r := culprit.rulings[evidence.ROCm]
	switch {
	case evidence.Verdict == Broken && worst.Provisional:
		return "No on ", fmt.Sprintf(": %s (%s), which is provisional: %s.", worst.Summary(), culprit.ID, worst.Caveat)
	case evidence.Verdict == Broken:
		return "No on ", fmt.Sprintf(": %s (%s).", worst.Summary(), culprit.ID)
	case r.splitByInterface():
		rest = fmt.Sprintf(", %s %s with the driver's interface KFD %s, and passes with %s.",
			culprit.ID, goesWrong(worst), list(distinct(r.failures, interfaceOf)), list(distinct(r.passes, interfaceOf)))
	default:
		rest = fmt.Sprintf(", %s %s on %s, and passes on %s.",
			culprit.ID, goesWrong(worst), list(distinct(r.failures, gpu)), list(distinct(r.passes, gpu)))
	}
	for _, obstacle := range a.Obstacles {
		if obstacle.Case == culprit.ID && obstacle.Workaround != "" {
			rest += " " + obstacle.remedy()
		}
	}
	return "On ", rest
}

// remedy names the workaround. One that repeats the claim under a condition is told by that condition alone.
func (c Caveat) remedy() string {
	instead := c.Instead
	if condition, repeats := strings.CutPrefix(instead, c.Claim+" under "); repeats {
		instead = "run under " + condition
	}
	return fmt.Sprintf("Workaround: %s (%s).", instead, c.Workaround)
}

func goesWrong(r *results.Result) string {
	if r.Outcome == results.Fail {
		return "fails"
	}
	return "gives " + r.Summary()
}

// Where lists the caveat's releases.
func (c Caveat) Where() string {
	where := strings.Join(c.Releases, ", ")
	if len(c.Releases) > 3 {
		where = fmt.Sprintf("%d releases, %s to %s", len(c.Releases), c.Releases[0], c.Releases[len(c.Releases)-1])
	}
	if c.OS != results.Linux {
		where += " on " + c.OS.Title()
	}
	if c.Partly {
		where += ", some GPUs or drivers"
	}
	return where
}

func (c Caveat) describe(spelled bool) string {
	line := fmt.Sprintf("- %s: %s (%s)", c.Where(), c.Case, c.Failure)
	switch {
	case spelled && c.Workaround != "":
		return fmt.Sprintf("%s. Do not count on: %s. %s", line, c.Claim, c.remedy())
	case spelled:
		return fmt.Sprintf("%s. Do not count on: %s.", line, c.Claim)
	case c.Workaround != "":
		return line + "; workaround: " + c.Workaround
	}
	return line
}

// Code returns the answer ready to paste: a short comment, then a definition if there is a condition.
func (a Answer) Code(lang Language) string {
	paragraphs := slices.Concat([]string{tieLabel + strings.Join(a.Cases, ", "), a.Summary()}, a.Reasons())
	caveats := a.AllCaveats()
	if len(caveats) > 0 {
		paragraphs = append(paragraphs, "Caveats, worst first:")
	}
	for i, caveat := range caveats[:min(len(caveats), listedCaveats)] {
		paragraphs = append(paragraphs, caveat.describe(i == 0 || len(caveats) <= fewCaveats))
	}
	if more := len(caveats) - listedCaveats; more > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("- and %d more", more))
	}
	closing := a.basis() + " " + a.restsOn() + " More: --evidence."
	return a.define(lang, a.macro(lang), slices.Concat(paragraphs, a.Warnings, []string{closing}))
}

// basis says in a sentence what the answer rests on.
func (a Answer) basis() string {
	var measured []string
	assumed := false
	for _, part := range a.Gate.BySystem() {
		measured = append(measured, part.with(Holds, Broken, Mixed)...)
		assumed = assumed || len(part.Assumed) > 0
	}
	if len(measured) == 0 {
		return "No release has a verdict; measure with `" + a.rerun() + "`."
	}
	basis := "Measured on " + text.Count(len(measured), "release")
	switch {
	case a.Provisional:
		basis += " on virtual GPUs, and needs hardware to confirm"
	case a.Virtual:
		basis += " on virtual GPUs"
	}
	if assumed {
		basis += "; others are assumed"
	}
	return basis + "."
}

// FullCode is Code with all the evidence about the core cases, and every caveat spelled out.
func (a Answer) FullCode(lang Language) string {
	paragraphs := a.explain(lang)
	paragraphs = slices.Insert(paragraphs, 1, a.Summary())
	for _, caveat := range a.AllCaveats() {
		paragraphs = append(paragraphs, caveat.describe(true))
		isCorner := func(s subject) bool { return s.ID == caveat.Case && s.system == caveat.OS }
		corner := a.corners[slices.IndexFunc(a.corners, isCorner)]
		for _, release := range caveat.Releases {
			failures := corner.rulings[release].failures
			gpus := list(distinct(failures, gpu))
			paragraphs = append(paragraphs, fmt.Sprintf("ROCm %s on %s: %s", release, gpus, explained(gravest(failures))))
		}
		if corner.Source != "" {
			paragraphs = append(paragraphs, "Source: "+corner.Source)
		}
	}
	for _, warning := range a.Warnings {
		if !slices.Contains(paragraphs, warning) {
			paragraphs = append(paragraphs, warning)
		}
	}
	return a.define(lang, a.macro(lang), paragraphs)
}

func explained(r *results.Result) string {
	if r.Reason == "" {
		return r.Summary()
	}
	return fmt.Sprintf("%s: %.200s", r.Summary(), r.Reason)
}

// macro names the definition after the topic.
func (a Answer) macro(lang Language) string { return Gate{Cases: []string{a.topic.Name}}.name(lang) }
