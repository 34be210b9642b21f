// Package condition parses, evaluates and rewrites conditions on the HIP or ROCm version.
//
// Only the logic of a condition and its comparisons of versions are understood.
// Every other clause stays opaque, so unrelated syntax never gets in the way.
package condition

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// Kind is the class of a [Node].
type Kind uint8

// The kinds.
const (
	Other   Kind = iota // a clause that has nothing to do with versions
	Present             // a test that there is a HIP version at all, such as defined(HIP_VERSION)
	Absent              // the opposite, such as `torch.version.hip is None`
	Compare
	Not
	And
	Or
)

// Node is a condition or a clause of one.
type Node struct {
	Kind       Kind
	Text       string // as written, on one line, with its parentheses
	Children   []*Node
	Comparison *Comparison // for Compare

	dialect lex.Dialect
	wrapped bool   // in parentheses
	system  System // for Other: the one that it asks for, if any
}

// Leaves returns the clauses without children that are of the given kind, in order.
func (n *Node) Leaves(kind Kind) []*Node {
	if n.Kind == kind {
		return []*Node{n}
	}
	var leaves []*Node
	for _, child := range n.Children {
		leaves = append(leaves, child.Leaves(kind)...)
	}
	return leaves
}

// Has reports whether n or any clause in it is of one of the kinds.
func (n *Node) Has(kinds ...Kind) bool {
	return slices.Contains(kinds, n.Kind) || slices.ContainsFunc(n.Children, func(child *Node) bool { return child.Has(kinds...) })
}

// Holds evaluates the condition in a world. Clauses that are not about versions
// count as whatever lets the version decide: true beside && and false beside ||.
// A test of the operating system is such a clause, unless the world names one.
func (n *Node) Holds(w World) bool {
	switch n.Kind {
	case Compare:
		return n.Comparison.Holds(w)
	case Not:
		return !n.Children[0].Holds(w)
	case And, Or:
		neutral := n.Kind == And
		for _, child := range n.Children {
			counts := child.Has(Compare) || w.System != AnySystem && child.TestsSystem()
			if counts && child.Holds(w) != neutral {
				return !neutral
			}
		}
		return neutral
	default:
		if n.system != AnySystem && w.System != AnySystem {
			return n.system == w.System
		}
		return n.Kind != Absent
	}
}

// Edit is what takes the place of a clause: Text, or if that is empty the constant Value.
type Edit struct {
	Text  string
	Value bool
}

type spelling struct{ and, or, not, yes, no string }

var spellings = map[lex.Dialect]spelling{
	lex.C:      {"&&", "||", "!", "1", "0"},
	lex.CMake:  {"AND", "OR", "NOT ", "TRUE", "FALSE"},
	lex.Python: {"and", "or", "not ", "True", "False"},
	lex.Julia:  {"&&", "||", "!", "true", "false"},
}

// Negated writes the opposite of a condition in n's dialect.
func (n *Node) Negated(text string) string { return spellings[n.dialect].not + "(" + text + ")" }

// Both writes the conjunction of two comparisons in n's dialect.
func (n *Node) Both(a, b string) string { return a + " " + spellings[n.dialect].and + " " + b }

// Rewrite returns the condition's text with some clauses replaced, and constants folded away.
func (n *Node) Rewrite(edits map[*Node]Edit) string {
	switch result := n.rewrite(edits, false); {
	case result.Text != "":
		return result.Text
	case result.Value:
		return spellings[n.dialect].yes
	default:
		return spellings[n.dialect].no
	}
}

// rewrite applies the edits. If inner, the result must be safe beside any operator.
func (n *Node) rewrite(edits map[*Node]Edit, inner bool) Edit {
	spell := spellings[n.dialect]
	if edit, edited := edits[n]; edited {
		compound := strings.Contains(edit.Text, " "+spell.and+" ") || strings.Contains(edit.Text, " "+spell.or+" ")
		if edit.Text != "" && inner && (n.wrapped || compound) {
			edit.Text = "(" + edit.Text + ")"
		}
		return edit
	}
	if !n.touched(edits) {
		return Edit{Text: n.Text}
	}
	if n.Kind == Not {
		operand := n.Children[0].rewrite(edits, false)
		if operand.Text == "" {
			return Edit{Value: !operand.Value}
		}
		return Edit{Text: n.Negated(operand.Text)}
	}
	neutral, operator := n.Kind == And, spell.or
	if neutral {
		operator = spell.and
	}
	var texts []string
	for _, child := range n.Children {
		switch result := child.rewrite(edits, true); {
		case result.Text != "":
			texts = append(texts, result.Text)
		case result.Value != neutral:
			return result
		}
	}
	text := strings.Join(texts, " "+operator+" ")
	if inner && len(texts) > 1 {
		text = "(" + text + ")"
	}
	return Edit{text, neutral}
}

func (n *Node) touched(edits map[*Node]Edit) bool {
	_, edited := edits[n]
	return edited || slices.ContainsFunc(n.Children, func(child *Node) bool { return child.touched(edits) })
}

// Substitute returns the condition's text with its version tests replaced by
// one, such that the whole is true where that one is. Other clauses beside them stay.
func (n *Node) Substitute(test string) string {
	edits := map[*Node]Edit{n: {Text: test}}
	for at := n; at.Kind == And || at.Kind == Or; {
		versioned := slices.DeleteFunc(slices.Clone(at.Children), func(child *Node) bool { return !child.Has(Compare) })
		edits = map[*Node]Edit{versioned[0]: {Text: test}}
		if len(versioned) == 1 {
			at = versioned[0]
			continue
		}
		if len(versioned) == len(at.Children) {
			edits = map[*Node]Edit{at: {Text: test}}
			break
		}
		for _, rest := range versioned[1:] {
			edits[rest] = Edit{Value: at.Kind == And}
		}
		break
	}
	return n.Rewrite(edits)
}
