package gates

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// This file joins the gates of Linux and Windows. Each is derived from its own results alone, since the HIP SDK has
// other version numbers and another driver below it.

// joinSystems returns one gate for both systems. A system of which nothing is known takes no part in it.
func joinSystems(linux, windows Gate) Gate {
	switch {
	case !linux.hasEvidence() && (windows.hasEvidence() || len(linux.Notes) == 0 && len(windows.Notes) > 0):
		return windows
	case !windows.hasEvidence():
		linux.Notes = append(linux.Notes, windows.label(windows.Notes)...)
		return linux
	}
	g := linux
	g.Windows = &windows
	g.Systems = append(slices.Clone(linux.Systems), windows.Systems...)
	g.Sound = linux.Sound || windows.Sound
	g.Virtual = linux.Virtual || windows.Virtual
	g.Provisional = linux.Provisional || windows.Provisional
	g.Follows = slices.DeleteFunc(slices.Clone(axisNames), func(axis string) bool {
		return !slices.Contains(linux.Follows, axis) && !slices.Contains(windows.Follows, axis)
	})
	if linux.contradicts(windows) {
		g.Follows = append(g.Follows, "os")
	}
	g.Notes = append(slices.Clone(linux.Notes), windows.label(windows.Notes)...)
	g.Workarounds = append(slices.Clone(linux.Workarounds), windows.label(windows.Workarounds)...)
	g.EarlyWarnings = append(slices.Clone(linux.EarlyWarnings), windows.label(windows.EarlyWarnings)...)
	return g
}

func (g Gate) hasEvidence() bool { return len(g.Evidence)+len(g.Prereleases) > 0 }

// contradicts reports whether some minor release holds on one system and is broken on the other.
func (g Gate) contradicts(other Gate) bool {
	opposed := func(passing, failing Gate) bool {
		return slices.ContainsFunc(passing.with(Holds), func(pass string) bool {
			series, _ := results.ParseRelease(pass)
			series.AnyPatch = true
			covers := func(text string) bool {
				release, _ := results.ParseRelease(text)
				return series.Covers(release)
			}
			return slices.ContainsFunc(failing.with(Broken), covers) && !slices.ContainsFunc(failing.with(Holds), covers)
		})
	}
	return opposed(g, other) || opposed(other, g)
}

// SystemName names the gate's OS for a sentence. If its results for Windows all come from Wine, it is "Wine".
func (g Gate) SystemName() string {
	if g.wine {
		return "Wine"
	}
	return g.OS.Title()
}

// label puts the gate's system before each sentence.
func (g Gate) label(sentences []string) []string {
	var labelled []string
	for _, sentence := range sentences {
		labelled = append(labelled, "On "+g.SystemName()+": "+sentence)
	}
	return labelled
}

// BySystem returns a gate for each system that g is about, Linux first. The condition of each tests only the version.
func (g Gate) BySystem() []Gate {
	if g.Windows == nil {
		return []Gate{g}
	}
	linux := g
	linux.Windows = nil
	linux.Systems = linux.ownSystems()
	linux.Sound = len(g.Intervals) > 0
	linux.Follows = g.ownFollows
	linux.Virtual = slices.ContainsFunc(g.Evidence, func(e Evidence) bool { return e.Virtual })
	linux.Provisional = slices.ContainsFunc(g.Evidence, func(e Evidence) bool { return e.Provisional })
	return []Gate{linux, *g.Windows}
}

// On returns the part of g that is about one system. It has no evidence if that system has none.
func (g Gate) On(system results.OS) Gate {
	for _, part := range g.BySystem() {
		if part.OS == system {
			return part
		}
	}
	return Gate{Cases: g.Cases, OS: system}
}

// ownSystems lists the gate's own system, if some release has a verdict there.
func (g Gate) ownSystems() []results.OS {
	if len(g.with(Holds, Broken, Mixed)) == 0 {
		return []results.OS{}
	}
	return []results.OS{g.OS}
}

// plain reports whether the gate is about Linux alone, so that its sentences need not name a system.
func (g Gate) plain() bool { return g.OS == results.Linux && g.Windows == nil }

// restsOn says in a sentence which systems the gate rests on. It is empty if there is none.
func (g Gate) restsOn() string {
	var names []string
	for _, part := range g.BySystem() {
		switch {
		case len(part.Systems) == 0:
		case part.wine:
			names = append(names, "Wine (not Windows itself)")
		default:
			names = append(names, part.OS.Title())
		}
	}
	switch {
	case len(names) == 0:
		return ""
	case len(names) == 1:
		return "Rests on " + names[0] + " only."
	case g.testsSystem(C):
		return "Rests on " + list(names) + ", which need different conditions."
	}
	return "Rests on " + list(names) + ", and one condition suits both."
}

// onlyUnderWine reports whether the cases have results from Wine, and no evidence from Windows itself.
func (g Gate) onlyUnderWine(m *results.Matrix) bool {
	found := false
	for _, id := range g.Cases {
		for _, r := range m.Of(id) {
			if r.Driver == results.DriverWine {
				found = true
			} else if r.OS == results.Windows && r.Outcome.IsEvidence() {
				return false
			}
		}
	}
	return found
}

// testsSystem reports whether the condition must ask which system it is on.
func (g Gate) testsSystem(lang Language) bool {
	return g.Windows != nil && !g.BySystem()[0].suits(*g.Windows, lang)
}

// suits reports whether g's condition is right for another system too. It must admit all that passes there,
// and nothing that the other's evidence leaves out. Releases before that evidence are as open as without any.
func (g Gate) suits(other Gate, lang Language) bool {
	ours, theirs := Gate{Intervals: g.intervalsIn(lang)}, Gate{Intervals: other.intervalsIn(lang)}
	for _, in := range ours.Intervals {
		last := in.To.HIP
		if in.Onward {
			last = math.MaxInt32
		}
		if _, blocked := other.line.blocker(in.From.HIP, last, lang.resolution()); blocked {
			return false
		}
	}
	for _, pass := range other.line.passes {
		if theirs.Admits(pass) && !ours.Admits(pass) {
			return false
		}
	}
	decided := other.with(Holds, Broken, Mixed)
	if len(decided) == 0 {
		return true
	}
	opensWithPass := slices.Contains(other.with(Holds), decided[0])
	return !slices.ContainsFunc(other.versions, func(v Version) bool {
		unspoken := opensWithPass && results.CompareReleases(v.ROCm, decided[0]) < 0
		return !unspoken && ours.Admits(v) && !theirs.Admits(v)
	})
}

// systemTest is how a language asks whether it is on Windows, and how it joins that to a test of the version.
type systemTest struct{ windows, other, and, or string }

var systemTests = map[Language]systemTest{
	C:      {"defined(_WIN32)", "!defined(_WIN32)", " && ", " || "},
	CMake:  {"WIN32", "NOT WIN32", " AND ", " OR "},
	Julia:  {"Sys.iswindows()", "!Sys.iswindows()", " && ", " || "},
	Python: {`sys.platform == "win32"`, `sys.platform != "win32"`, " and ", " or "},
	Go:     {`runtime.GOOS == "windows"`, `runtime.GOOS != "windows"`, " && ", " || "},
}

// systemImports holds what a language's test of the system needs above it.
var systemImports = map[Language]string{Python: "import sys\n\n", Go: "import \"runtime\"\n\n"}

// conditionBySystem writes a condition that tests the system first. A system without a condition gets false.
func (g Gate) conditionBySystem(lang Language) string {
	parts := g.BySystem()
	onLinux, onWindows := parts[0].Condition(lang), parts[1].Condition(lang)
	if onLinux == "" && onWindows == "" {
		return ""
	}
	if lang == CRuntime {
		// An expression of C cannot ask whether a macro is defined, but it may hold directives.
		return strings.Join([]string{
			"(", "#ifdef _WIN32", "    " + cmp.Or(onWindows, "0"), "#else", "    " + cmp.Or(onLinux, "0"), "#endif", "  )",
		}, "\n")
	}
	test := systemTests[lang]
	var clauses [][]string
	for i, side := range [][2]string{{test.other, onLinux}, {test.windows, onWindows}} {
		system, version := side[0], side[1]
		if version == "" {
			continue
		}
		if len(parts[i].intervalsIn(lang)) > 1 {
			version = "(" + version + ")"
		}
		clauses = append(clauses, []string{system, version})
	}
	return anyOf(clauses, test.and, test.or)
}
