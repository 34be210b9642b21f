// Package features groups the cases into the things that a maintainer asks about, and turns the name of a
// feature or function into a question for package gates.
package features

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/results"
)

// Feature is a part of HIP that a program uses or avoids as a whole.
type Feature struct {
	// ID is the name on the command line. It is never that of an area, which names cases.
	ID, Title string
	Functions []string
	// Core holds the cases that decide whether the feature is usable. Its other cases give caveats.
	Core []string
	// Areas hold cases of the feature. So does any other case about one of its functions.
	Areas []string
	// Independent says that the functions are used one by one, so that each has only its own caveats.
	Independent bool
}

// Has reports whether a case belongs to the feature. One from `try` belongs to none.
func (f Feature) Has(c results.Case) bool {
	about := func(function string) bool { return slices.Contains(f.Functions, function) }
	listed := slices.Contains(f.Core, c.ID) || slices.Contains(f.Areas, c.Area())
	return (listed || slices.ContainsFunc(c.Functions, about)) && !selection.Tried(c.ID)
}

// Topic returns the question whether the feature is usable, with its corners among the given cases.
func (f Feature) Topic(cases []results.Case) gates.Topic { return f.topic(f.ID, f.Title, cases, f.Has) }

func (f Feature) topic(name, title string, cases []results.Case, wanted func(results.Case) bool) gates.Topic {
	topic := gates.Topic{Name: name, Title: title, Core: slices.Clone(f.Core)}
	for _, c := range cases {
		if wanted(c) && !slices.Contains(f.Core, c.ID) {
			topic.Corners = append(topic.Corners, c.ID)
		}
	}
	return topic
}

// functionTopic returns the question whether one function of the feature is usable.
func (f Feature) functionTopic(function string, m *results.Matrix) gates.Topic {
	topic := f.topic(function, function+" ("+f.ID+")", m.Cases, func(c results.Case) bool {
		return f.Has(c) && (!f.Independent || slices.Contains(c.Functions, function))
	})
	// The core cases need not call this function, which may be younger than its feature.
	lacking, having := false, false
	for _, cell := range m.Cells {
		exported, known := cell.Exports(function)
		if cell.Runtime == results.HIP {
			lacking, having = lacking || known && !exported, having || exported
		}
	}
	if lacking && having {
		topic.Core = append(topic.Core, gates.SymbolPrefix+function)
	}
	return topic
}

// FunctionsIn returns the feature's functions: those that it lists, and those that only cases of its areas name.
func (f Feature) FunctionsIn(cases []results.Case) []string {
	functions, all := slices.Clone(f.Functions), All()
	for _, c := range cases {
		if !slices.Contains(f.Areas, c.Area()) {
			continue
		}
		for _, function := range c.Functions {
			listed := slices.ContainsFunc(all, func(other Feature) bool {
				return slices.Contains(other.Functions, function)
			})
			if !listed && !slices.Contains(functions, function) {
				functions = append(functions, function)
			}
		}
	}
	return functions
}

// Find returns the topic that a name stands for: a feature's id or title, or one of its functions. Letter case, spaces
// and punctuation make no difference.
func Find(name string, m *results.Matrix) (gates.Topic, bool) {
	wanted := letters(name)
	for _, f := range All() {
		if wanted == letters(f.ID) || wanted == letters(f.Title) {
			return f.Topic(m.Cases), true
		}
		for _, function := range f.FunctionsIn(m.Cases) {
			if wanted == letters(function) {
				return f.functionTopic(function, m), true
			}
		}
	}
	return gates.Topic{}, false
}

// Names lists the ids and functions that Find knows.
func Names(cases []results.Case) []string {
	var names []string
	for _, f := range All() {
		names = append(append(names, f.ID), f.FunctionsIn(cases)...)
	}
	return names
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t-_()", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Answered is a feature with what a matrix says of it.
type Answered struct {
	Feature
	gates.Answer
}

// Answers answers for each feature of which m has every core case.
func Answers(m *results.Matrix, q gates.Question) []Answered {
	var all []Answered
	for _, f := range All() {
		if answer, err := gates.Ask(m, f.Topic(m.Cases), q); err == nil {
			all = append(all, Answered{f, answer})
		}
	}
	return all
}
