package site

import (
	"maps"
	"slices"
)

type functionsPage struct {
	page
	Known    []string // the unfolded releases whose exports were read
	Changing []function
	Constant []function
}

type function struct {
	Name  string
	Cases int // how many are about it
	Spans []span
}

// span is neighbouring releases that agree about a function.
type span struct {
	State       string // "exported", "partly", "absent" or "unknown"
	Width       int
	First, Last string
}

func (s *site) writeFunctions() error {
	p := functionsPage{page: s.page("functions.html", "functions", "Exported functions")}
	known := slices.DeleteFunc(s.InFold(unfolded), func(r *release) bool { return r.Symbols() == 0 })
	names := map[string]bool{}
	for _, r := range known {
		p.Known = append(p.Known, r.Release)
		maps.Copy(names, r.symbols)
	}
	cases := map[string]int{}
	for _, e := range s.cases {
		for _, name := range e.Functions {
			cases[name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		f := function{name, cases[name], spansOf(name, known)}
		if len(f.Spans) == 1 && f.Spans[0].State == "exported" {
			p.Constant = append(p.Constant, f)
		} else {
			p.Changing = append(p.Changing, f)
		}
	}
	return s.render("functions.html", p)
}

func spansOf(name string, releases []*release) []span {
	var spans []span
	for _, r := range releases {
		state := "absent"
		if everyBuild, exported := r.symbols[name]; everyBuild {
			state = "exported"
		} else if exported {
			state = "partly"
		} else if r.mayExport(name) {
			state = "unknown"
		}
		if len(spans) == 0 || spans[len(spans)-1].State != state {
			spans = append(spans, span{State: state, First: r.Release})
		}
		last := &spans[len(spans)-1]
		last.Width, last.Last = last.Width+1, r.Release
	}
	return spans
}
