package condition

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// System is the operating system that a clause asks for, or on which a condition is evaluated.
type System uint8

// The systems. HIP runs on no third one, so whatever is not Windows is Linux.
const (
	AnySystem System = iota
	Linux
	Windows
)

// Opposite returns the other system, or AnySystem for AnySystem.
func (s System) Opposite() System { return [...]System{AnySystem, Windows, Linux}[s] }

// The usual tests of the system in C, CMake, Julia and Python, without white space and with double quotes.
var (
	windowsTest = lazyregexp.New(`^(?:(?:defined)?\(?_?WIN(?:32|64)\)?|Sys\.iswindows\(\)|` +
		`sys\.platform(?:=="win32"|\.startswith\("win(?:32)?"\))|os\.name=="nt"|platform\.system\(\)=="Windows")$`)
	linuxTest = lazyregexp.New(`^(?:(?:defined)?\(?__linux__\)?|UNIX|LINUX|Sys\.is(?:linux|unix)\(\)|` +
		`sys\.platform(?:=="linux"|\.startswith\("linux"\))|os\.name=="posix"|platform\.system\(\)=="Linux")$`)
)

// SystemOf returns the system on which a clause is true, if it asks about nothing else. Otherwise it is AnySystem.
func SystemOf(tokens []lex.Token) System {
	const longest = 32
	if len(tokens) == 0 || len(tokens) > longest {
		return AnySystem
	}
	text := squeeze(tokens)
	equality := strings.Replace(text, "!=", "==", 1)
	system := AnySystem
	switch {
	case enclosed(tokens):
		return SystemOf(tokens[1 : len(tokens)-1])
	case slices.Contains([]string{"!", "not", "NOT"}, tokens[0].Text):
		return SystemOf(tokens[1:]).Opposite()
	case windowsTest().MatchString(equality):
		system = Windows
	case linuxTest().MatchString(equality):
		system = Linux
	}
	if equality != text {
		return system.Opposite()
	}
	return system
}

// TestsSystem reports whether n or any clause in it asks for a system.
func (n *Node) TestsSystem() bool {
	return n.system != AnySystem || slices.ContainsFunc(n.Children, (*Node).TestsSystem)
}

// DecidedBy reports whether a system alone gives the condition its value, whatever the version, and which value.
func (n *Node) DecidedBy(system System) (value, decided bool) {
	switch n.Kind {
	case Not:
		value, decided = n.Children[0].DecidedBy(system)
		return !value, decided
	case And, Or:
		neutral, all := n.Kind == And, true
		for _, child := range n.Children {
			value, decided := child.DecidedBy(system)
			if decided && value != neutral {
				return value, true
			}
			all = all && (decided || !child.Has(Compare))
		}
		return neutral, all && n.TestsSystem()
	}
	return n.system == system, n.system != AnySystem
}

// SubstituteOn is Substitute for a test that is right on one system only. It fails unless
// the condition has a clause of its own for that system, and changes nothing but that clause.
func (n *Node) SubstituteOn(system System, test string) (string, bool) {
	isOwn := func(clause *Node) bool {
		_, decidedHere := clause.DecidedBy(system)
		_, decidedThere := clause.DecidedBy(system.Opposite())
		return clause.Has(Compare) && !decidedHere && decidedThere
	}
	if isOwn(n) {
		return n.Substitute(test), true
	}
	if at := slices.IndexFunc(n.Children, isOwn); at >= 0 && n.Kind != Not {
		clause := *n.Children[at]
		clause.wrapped = false
		return n.Rewrite(map[*Node]Edit{n.Children[at]: {Text: clause.Substitute(test)}}), true
	}
	return "", false
}
