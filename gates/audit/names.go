package audit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/gates/internal/source"
	"github.com/hipmatrix/hipmatrix/results"
)

// learnNames finds out which names are HIP's functions, and which the project has stand-ins for.
func (a *auditor) learnNames(files []file) {
	a.exported, a.projectNames = map[string]bool{}, map[string]bool{}
	if a.Matrix == nil {
		return
	}
	for _, cell := range a.Matrix.Cells {
		for _, function := range cell.Symbols {
			a.exported[function] = true
		}
	}
	for _, f := range files {
		for _, name := range f.Defines {
			a.projectNames[name] = true
		}
	}
}

func namesIn(f source.File) map[string]bool {
	names := map[string]bool{}
	uses := slices.Clone(f.Unguarded)
	for _, site := range f.Sites {
		for _, branch := range []*source.Branch{site.Then, site.Else} {
			if branch == nil {
				continue
			}
			uses = append(uses, branch.Uses...)
			for _, function := range branch.Calls {
				names[function] = true
			}
		}
	}
	for _, use := range uses {
		names[use.Name] = true
	}
	return names
}

// namesOf returns the functions that a branch calls or names, and its other names of HIP. A nil branch has none.
func (a *auditor) namesOf(branch *source.Branch) (functions, others []string) {
	if branch == nil {
		return nil, nil
	}
	functions = slices.Clone(branch.Calls)
	for _, use := range branch.Uses {
		switch {
		case a.isProjects(use.Name) || slices.Contains(functions, use.Name):
		case a.exported[use.Name]:
			functions = append(functions, use.Name)
		default:
			others = append(others, use.Name)
		}
	}
	return functions, others
}

// isProjects reports whether the project defines a name, or the type of a field, for itself.
func (a *auditor) isProjects(name string) bool {
	name, _, _ = strings.Cut(name, ".")
	return a.projectNames[name]
}

// onlyIn returns the functions of one branch that the other lacks.
func (a *auditor) onlyIn(own, other *source.Branch) []string {
	ours, _ := a.namesOf(own)
	theirs, _ := a.namesOf(other)
	return slices.DeleteFunc(ours, func(function string) bool { return slices.Contains(theirs, function) })
}

// checkNames looks for names that a release of the side lacks.
func (s side) checkNames(branch *source.Branch, c *Condition) {
	functions, others := s.namesOf(branch)
	for i, kind := range []Kind{Missing, MissingName} {
		var lacking, symbols []string
		for _, name := range [][]string{functions, others}[i] {
			// A name that no release has is the project's or another library's.
			if gate, err := s.gate(gates.SymbolPrefix + name); err == nil && len(s.meets(gate, gates.Broken)) > 0 {
				lacking, symbols = append(lacking, name), append(symbols, gates.SymbolPrefix+name)
			}
		}
		gate, err := s.gate(symbols...)
		tied := func(symbol string) bool { return slices.Contains(s.site.Cases, symbol) }
		if err != nil || slices.ContainsFunc(symbols, tied) {
			continue
		}
		verb := "calls"
		if slices.ContainsFunc(lacking, func(name string) bool { return !slices.Contains(branch.Calls, name) }) {
			verb = "uses"
		}
		message := fmt.Sprintf("%s %s %s, which ROCm %s lacks",
			s.code(), verb, strings.Join(lacking, ", "), releaseList(s.meets(gate, gates.Broken)))
		c.Findings = append(c.Findings, s.finding(kind, message, gate))
	}
}

// unguarded reports the uses without a condition that a supported release cannot compile or link.
// Only Oldest says which releases those are.
func (a *auditor) unguarded(uses []source.Use) []Condition {
	if a.Oldest == "" || a.Matrix == nil {
		return nil
	}
	var places []Condition
	for _, use := range uses {
		gate, err := a.gate(gates.SymbolPrefix + use.Name)
		if err != nil || a.isProjects(use.Name) {
			continue
		}
		lacking := slices.DeleteFunc(slices.Clone(gate.Evidence), func(evidence gates.Evidence) bool {
			return evidence.Verdict != gates.Broken || results.CompareReleases(evidence.ROCm, a.supported[0].ROCm) < 0
		})
		if len(lacking) == 0 {
			continue
		}
		finding := Finding{Kind: MissingName, Replacement: gate.Condition(gates.C)}
		if a.exported[use.Name] {
			finding.Kind = Missing
		}
		finding.Message = fmt.Sprintf("ROCm %s lacks %s, so the code needs an #if around it",
			releaseList(lacking), use.Name)
		places = append(places, Condition{
			Line: use.Line, Unguarded: use.Name, TrueOn: []string{}, Findings: []Finding{finding},
		})
	}
	return places
}

var (
	callInCode = regexp.MustCompile(`\b(hip[A-Z]\w*)\s*\(`)
	// everyday matches the functions that nearly all programs call, and that so say nothing about what a program is for.
	everyday = regexp.MustCompile(`^hip(Malloc|Free|Host(Malloc|Free)|Mem(cpy|set)(Async|[DH]to[DH])?|MemGetInfo|` +
		`(Get|Set)Device(Count|Properties)?|Device(Synchronize|GetAttribute)|(Get|PeekAt)LastError|` +
		`GetError(Name|String)|(Stream|Event)(Create(WithFlags)?|Destroy|Synchronize|Query)|EventRecord)$`)
)

// concerns reports whether a case may bear on code that uses these functions. A case about hipFree of pool memory
// does not bear on every hipFree: if only everyday functions tie the two, the file must also name one of its rarer ones.
func (a *auditor) concerns(definition results.Case, functions []string) bool {
	shared := slices.DeleteFunc(slices.Clone(functions), func(function string) bool {
		return !slices.Contains(definition.Functions, function)
	})
	if len(shared) == 0 || len(definition.Env) > 0 {
		return false
	}
	rare := slices.Clone(definition.Functions)
	for _, call := range callInCode.FindAllStringSubmatch(definition.Reproducer, -1) {
		rare = append(rare, call[1])
	}
	rare = slices.DeleteFunc(rare, everyday.MatchString)
	return len(rare) == 0 || slices.ContainsFunc(rare, func(function string) bool { return a.mentioned[function] })
}
