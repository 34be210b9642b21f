package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/features"
	"github.com/hipmatrix/hipmatrix/internal/store/shipped"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// inquiry is what the arguments of `gate` ask, with the results that answer it.
type inquiry struct {
	matrix *results.Matrix
	// topic has a title if a feature or function was named. Otherwise its core is just the named cases.
	topic gates.Topic
	// origin is a sentence that says which of the results are shipped ones, if any.
	origin string
}

func (q inquiry) notes() []string {
	if q.origin == "" {
		return nil
	}
	return []string{q.origin}
}

// inquire resolves the names. The user's own results answer if they can. Shipped ones stand in for a store that is
// absent or lacks a case, unless that store was named. For a feature they fill any store's gaps.
func inquire(source *resultSource, names []string) (inquiry, error) {
	own, err := source.own()
	if err != nil {
		return inquiry{}, err
	}
	empty := len(own.Cases) == 0 && !source.named()
	cases, ownErr := gateCases(own.Cases, names)
	ownAnswers := ownErr == nil && !empty
	lacking := slices.DeleteFunc(slices.Clone(cases), func(id string) bool { return !onlyBesideLinux(own.Of(id)) })
	if ownAnswers && (source.named() || len(lacking) == 0) {
		return inquiry{matrix: own, topic: gates.Topic{Core: cases}}, nil
	}
	spare, err := shipped.Matrix()
	if err != nil {
		return inquiry{}, err
	}
	if empty {
		topic, err := resolve(names, spare, spare.Cases)
		return inquiry{spare, topic, "From " + shipped.Describe(spare, time.Now()) + "."}, err
	}
	if ownAnswers {
		return fillIn(own, spare, gates.Topic{Core: cases}, lacking), nil
	}

	everything, _ := shipped.Fill(own, spare, idsOf(spare.Cases))
	nameable := everything.Cases
	if source.named() {
		nameable = own.Cases
	}
	topic, err := resolve(names, everything, nameable)
	if err != nil {
		return inquiry{}, err
	}
	needed := slices.Concat(topic.Core, topic.Corners)
	if topic.Title == "" {
		needed = slices.DeleteFunc(needed, func(id string) bool {
			_, known := own.Case(id)
			return known && (source.named() || !onlyBesideLinux(own.Of(id)))
		})
	}
	return fillIn(own, spare, topic, needed), nil
}

// onlyBesideLinux reports whether there are results, and each is for Windows or a prerelease.
// Such results must not take the place of the shipped ones, which are for the releases on Linux.
func onlyBesideLinux(of []results.Result) bool {
	return len(of) > 0 && !slices.ContainsFunc(of, func(r results.Result) bool {
		return r.OS == results.Linux && !results.IsPrerelease(r.ROCm)
	})
}

// fillIn adds the shipped results of the needed cases and of their workarounds, where own has none.
func fillIn(own, spare *results.Matrix, topic gates.Topic, needed []string) inquiry {
	for _, id := range needed {
		definition, known := own.Case(id)
		if !known {
			definition, _ = spare.Case(id)
		}
		if definition.Workaround != "" {
			needed = append(needed, definition.Workaround)
		}
	}
	filled, taken := shipped.Fill(own, spare, needed)
	if taken == 0 {
		return inquiry{matrix: filled, topic: topic}
	}
	origin := shipped.Describe(spare, time.Now())
	return inquiry{filled, topic, "Where your store has no result for a case and release, this uses " + origin + "."}
}

// resolve turns names into one topic. A name is a pattern for the nameable cases if it matches any, else a feature or
// one of its functions, else another exported function.
func resolve(names []string, m *results.Matrix, nameable []results.Case) (gates.Topic, error) {
	if len(names) == 0 {
		return gates.Topic{Core: idsOf(nameable)}, nil
	}
	var joined gates.Topic
	var parts, titles []string
	for _, name := range names {
		cases, err := gateCases(nameable, []string{name})
		topic, found := gates.Topic{Name: name, Core: cases}, err == nil
		if !found {
			topic, found = features.Find(name, m)
		}
		if !found {
			topic, found = exportedFunction(name, m)
		}
		switch {
		case !found && strings.ContainsAny(name, "/*?["):
			return gates.Topic{}, err
		case !found:
			return gates.Topic{}, unknownName(name, m, nameable)
		case topic.Title != "":
			titles = append(titles, topic.Title)
		}
		parts = append(parts, topic.Name)
		joined.Core, joined.Corners = append(joined.Core, topic.Core...), append(joined.Corners, topic.Corners...)
	}
	joined.Name, joined.Title = strings.Join(parts, " and "), strings.Join(titles, " and ")
	slices.Sort(joined.Corners)
	joined.Corners = slices.DeleteFunc(slices.Compact(joined.Corners), func(id string) bool {
		return slices.Contains(joined.Core, id)
	})
	return joined, nil
}

// exportedFunction asks only whether a function exists, which is all that is known of one in no feature.
func exportedFunction(name string, m *results.Matrix) (gates.Topic, bool) {
	name = strings.TrimSuffix(strings.TrimSpace(name), "()")
	for _, cell := range m.Cells {
		i := slices.IndexFunc(cell.Symbols, func(symbol string) bool { return strings.EqualFold(symbol, name) })
		if i >= 0 && cell.Runtime == results.HIP {
			return gates.Topic{Name: cell.Symbols[i], Core: []string{gates.SymbolPrefix + cell.Symbols[i]}}, true
		}
	}
	return gates.Topic{}, false
}

func unknownName(name string, m *results.Matrix, nameable []results.Case) error {
	known := features.Names(m.Cases)
	for _, definition := range nameable {
		known = append(known, definition.Area(), definition.ID)
	}
	for _, cell := range m.Cells {
		known = append(known, cell.Symbols...)
	}
	return fmt.Errorf("no feature, function or case matches %.200q%s; `hipmatrix gate --help` lists the features",
		name, text.Hint(name, known))
}

func idsOf(cases []results.Case) []string {
	var ids []string
	for _, definition := range cases {
		ids = append(ids, definition.ID)
	}
	return ids
}

// featureList lays the features' names out for the help text.
func featureList() string {
	const perLine = 3
	var list strings.Builder
	for line := range slices.Chunk(features.All(), perLine) {
		row := " "
		for _, feature := range line {
			row += fmt.Sprintf(" %-26s", feature.ID)
		}
		list.WriteString("\n" + strings.TrimRight(row, " "))
	}
	return list.String()
}
