package gates

import (
	"fmt"
	"strconv"
	"strings"
)

// Language is a language in which a gate can be written.
type Language string

// The languages, each with what its condition reads.
const (
	C        Language = "c"         // the macro HIP_VERSION
	CRuntime Language = "c-runtime" // an int hip_runtime_version from hipRuntimeGetVersion
	CMake    Language = "cmake"     // hip_VERSION, as find_package(hip) sets it
	Julia    Language = "julia"     // HIP.runtime_version() of AMDGPU.jl
	Python   Language = "python"    // torch.version.hip
	Go       Language = "go"        // an int hipVersion from hipRuntimeGetVersion
)

// Languages lists the languages, the default first.
func Languages() []Language { return []Language{C, CRuntime, CMake, Julia, Python, Go} }

// resolution says how finely the language's version number tells releases apart.
func (l Language) resolution() resolution {
	if l != CMake {
		return exactly
	}
	// Before HIP 6, a package's third number may be 0 or a date in place of the build number.
	return func(v HIPVersion) (least, greatest HIPVersion) {
		if v.Major() < 6 {
			return v.series()
		}
		return v, v
	}
}

// Condition returns the bare expression that is true where the gate is. It is
// empty if the gate is not sound, if the language's version number is too coarse
// to express any of it, or if the language is unknown. It also tests the operating
// system if Linux and Windows need different conditions; for [CRuntime] it then has several lines.
func (g Gate) Condition(lang Language) string {
	if g.testsSystem(lang) {
		return g.conditionBySystem(lang)
	}
	intervals := g.intervalsIn(lang)
	if len(intervals) == 0 {
		return ""
	}
	switch lang {
	case C:
		return infix(intervals, "HIP_VERSION", number)
	case CRuntime:
		return infix(intervals, "hip_runtime_version", number)
	case Go:
		return infix(intervals, "hipVersion", number)
	case Julia:
		return infix(intervals, "HIP.runtime_version()", func(v HIPVersion) string { return `v"` + v.Dotted() + `"` })
	case CMake:
		return cmakeCondition(intervals)
	case Python:
		return pythonCondition(intervals)
	}
	return ""
}

// intervalsIn returns the intervals on the gate's OS, as far as a language can express them.
func (g Gate) intervalsIn(lang Language) []Interval {
	if len(g.Intervals) == 0 {
		return nil
	}
	return g.line.intervals(lang.resolution())
}

func number(v HIPVersion) string { return strconv.Itoa(int(v)) }

// infix writes intervals with the operators that C, Go and Julia share.
func infix(intervals []Interval, variable string, literal func(HIPVersion) string) string {
	var clauses [][]string
	for _, in := range intervals {
		from, to := literal(in.From.HIP), literal(in.To.HIP)
		switch {
		case in.Onward:
			clauses = append(clauses, []string{variable + " >= " + from})
		case from == to:
			clauses = append(clauses, []string{variable + " == " + from})
		default:
			clauses = append(clauses, []string{variable + " >= " + from, variable + " <= " + to})
		}
	}
	return anyOf(clauses, " && ", " || ")
}

func cmakeCondition(intervals []Interval) string {
	blur := CMake.resolution()
	dotted := func(v HIPVersion) string { return strings.TrimSuffix(v.Dotted(), ".0") }
	var clauses [][]string
	for _, in := range intervals {
		from, _ := blur(in.From.HIP)
		clause := []string{"hip_VERSION VERSION_GREATER_EQUAL " + dotted(from)}
		switch least, greatest := blur(in.To.HIP); {
		case in.Onward:
		case least == greatest:
			clause = append(clause, "hip_VERSION VERSION_LESS_EQUAL "+dotted(greatest))
		default:
			clause = append(clause, "hip_VERSION VERSION_LESS "+dotted(greatest+1))
		}
		clauses = append(clauses, clause)
	}
	return anyOf(clauses, " AND ", " OR ")
}

func pythonCondition(intervals []Interval) string {
	// torch.version.hip is None without ROCm, and may end in a hash: "6.4.43484-123eb5128".
	version := `tuple(map(int, torch.version.hip.split("-")[0].split(".")[:3]))`
	if len(intervals) > 1 {
		version = "(hip_version := " + version + ")"
	}
	tuple := func(v HIPVersion) string { return fmt.Sprintf("(%d, %d, %d)", v.Major(), v.Minor(), v.Build()) }
	var clauses []string
	for _, in := range intervals {
		if in.Onward {
			clauses = append(clauses, version+" >= "+tuple(in.From.HIP))
		} else {
			clauses = append(clauses, tuple(in.From.HIP)+" <= "+version+" <= "+tuple(in.To.HIP))
		}
		version = "hip_version"
	}
	test := strings.Join(clauses, " or ")
	if len(clauses) > 1 {
		test = "(" + test + ")"
	}
	return "torch.version.hip is not None and " + test
}

// anyOf writes a disjunction of conjunctions.
func anyOf(clauses [][]string, and, or string) string {
	var texts []string
	for _, clause := range clauses {
		text := strings.Join(clause, and)
		if len(clause) > 1 && len(clauses) > 1 {
			text = "(" + text + ")"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, or)
}
