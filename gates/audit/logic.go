package audit

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/source"
)

const (
	maxBuild = 99_999
	// maxWork bounds the product of worlds and comparisons that one analysis evaluates.
	maxWork = 2_000_000
	// maxEnclosing is how many of the conditions around a branch are considered.
	maxEnclosing = 16
)

// logic decides which clauses of a condition matter. It considers every version
// that could be released and not only the known ones, so a gate for a future
// release is no finding. Clauses about anything but one family of variables,
// defined() included, may be true or false in any world.
type logic struct {
	family string
	worlds []condition.World
	// all and the values of truths are sets of worlds, as bits.
	all    *big.Int
	truths map[*condition.Node]*big.Int
	// settled holds the clauses already found to be as good as a constant.
	settled map[*condition.Node]condition.Edit
}

// nearLiterals returns the values up to most that are in or next to the parts of a condition's numbers.
func nearLiterals(root *condition.Node, most int64, parts func(int64) []int64) []int64 {
	var values []int64
	for _, leaf := range root.Leaves(condition.Compare) {
		for _, literal := range leaf.Comparison.Literals {
			for _, part := range parts(literal) {
				values = append(values, part-1, part, part+1)
			}
		}
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value int64) bool { return value < 0 || value > most })
}

// newLogic samples the versions from oldest on at which the conditions may change. It returns nil if they are too many.
func newLogic(variable condition.Variable, oldest condition.World, roots ...*condition.Node) *logic {
	all := &condition.Node{Kind: condition.And, Children: roots}
	floor, lastThird := oldest.HIP, int64(maxBuild)
	if variable.ROCm {
		floor, lastThird = oldest.ROCm, 99
	}
	axis := func(usual, most, floor int64, parts func(int64) []int64) []int64 {
		values := append(nearLiterals(all, most, parts), floor, most)
		for value := range usual {
			values = append(values, value)
		}
		slices.Sort(values)
		return slices.Compact(values)
	}
	majors := axis(13, 99, floor[0], func(n int64) []int64 { return []int64{n, n / 100, n / 10_000, n / 10_000_000} })
	minors := axis(11, 99, floor[1], func(n int64) []int64 { return []int64{n % 100, n / 100 % 100, n / 100_000 % 100} })
	thirds := axis(1, lastThird, floor[2], func(n int64) []int64 { return []int64{n % (lastThird + 1)} })
	if len(majors)*len(minors)*len(thirds)*len(all.Leaves(condition.Compare)) > maxWork {
		return nil
	}
	l := &logic{family: variable.Family, all: new(big.Int), truths: map[*condition.Node]*big.Int{}, settled: map[*condition.Node]condition.Edit{}}
	for _, major := range majors {
		for _, minor := range minors {
			for _, third := range thirds {
				if version := (condition.Triple{major, minor, third}); slices.Compare(version[:], floor[:]) >= 0 {
					l.worlds = append(l.worlds, condition.World{HIP: version, ROCm: version})
				}
			}
		}
	}
	l.all.Sub(l.all.Lsh(big.NewInt(1), uint(len(l.worlds))), big.NewInt(1))
	return l
}

func (l *logic) decides(n *condition.Node) bool {
	return n.Kind == condition.Compare && n.Comparison.Variable.Family == l.family || slices.ContainsFunc(n.Children, l.decides)
}

// can returns the worlds in which a clause can have the given value.
func (l *logic) can(n *condition.Node, value bool) *big.Int {
	set := new(big.Int)
	if edit, settled := l.settled[n]; settled {
		if edit.Value == value {
			set.Set(l.all)
		}
		return set
	}
	switch {
	case !l.decides(n):
		return set.Set(l.all)
	case n.Kind == condition.Not:
		return l.can(n.Children[0], !value)
	case n.Kind == condition.Compare && value:
		return set.Set(l.truth(n))
	case n.Kind == condition.Compare:
		return set.AndNot(l.all, l.truth(n))
	case (n.Kind == condition.And) == value: // all children must have it
		set.Set(l.all)
		for _, child := range n.Children {
			set.And(set, l.can(child, value))
		}
	default:
		for _, child := range n.Children {
			set.Or(set, l.can(child, value))
		}
	}
	return set
}

func (l *logic) truth(leaf *condition.Node) *big.Int {
	if l.truths[leaf] == nil {
		set := new(big.Int)
		for i, world := range slices.Backward(l.worlds) {
			if leaf.Comparison.Holds(world) {
				set.SetBit(set, i, 1)
			}
		}
		l.truths[leaf] = set
	}
	return l.truths[leaf]
}

// simplify settles the outermost clauses that have only one value in the worlds
// where they matter, and returns them. The later of two equal clauses goes.
func (l *logic) simplify(n *condition.Node, matters *big.Int, spare func(*condition.Node) bool) []*condition.Node {
	if !l.decides(n) || spare(n) {
		return nil
	}
	for _, value := range []bool{true, false} {
		if set := l.can(n, value); set.And(set, matters).Sign() == 0 {
			l.settled[n] = condition.Edit{Value: !value}
			return []*condition.Node{n}
		}
	}
	var found []*condition.Node
	for _, child := range slices.Backward(n.Children) {
		within := new(big.Int).Set(matters)
		for _, sibling := range n.Children {
			if sibling != child {
				within.And(within, l.can(sibling, n.Kind == condition.And))
			}
		}
		found = append(l.simplify(child, within, spare), found...)
	}
	return found
}

// spelledOut returns the comparisons that are redundant for the reader's sake: the
// `a == 5` of `a != 5 || (a == 5 && b)`, and the `minor >= 0` of a version written in full.
func (l *logic) spelledOut(n *condition.Node) []*condition.Node {
	if c := n.Comparison; c != nil && c.Operator == ">=" && slices.Equal(c.Constant, []int64{0}) {
		return []*condition.Node{n}
	}
	var idioms []*condition.Node
	for _, child := range n.Children {
		idioms = append(idioms, l.spelledOut(child)...)
		for _, inner := range child.Children {
			opposes := func(sibling *condition.Node) bool {
				return sibling != child && l.decides(sibling) && l.can(sibling, true).Cmp(l.can(inner, false)) == 0
			}
			if n.Kind != child.Kind && inner.Kind == condition.Compare && slices.ContainsFunc(n.Children, opposes) {
				idioms = append(idioms, inner)
			}
		}
	}
	return idioms
}

// checkLogic looks for clauses that never matter, first on any release and then on the supported ones.
func (a *auditor) checkLogic(site *source.Site, c *Condition) {
	var families []string
	for _, leaf := range site.Root.Leaves(condition.Compare) {
		variable := leaf.Comparison.Variable
		if slices.Contains(families, variable.Family) {
			continue
		}
		families = append(families, variable.Family)
		roots := []*condition.Node{site.Root}
		for _, branch := range enclosing(site.Within) {
			roots = append(roots, branch.Site.Root)
		}
		anywhere := newLogic(variable, condition.World{}, roots...)
		if anywhere == nil {
			c.Notes = append(c.Notes, "its logic was not checked: it has too many different numbers")
			return
		}
		idioms := anywhere.spelledOut(site.Root)
		spare := func(n *condition.Node) bool { return slices.Contains(idioms, n) }
		if finding, found := anywhere.check(site, spare); found {
			c.Findings = append(c.Findings, finding)
			continue
		}
		if a.Oldest == "" || site.Enforces {
			continue
		}
		if supported := newLogic(variable, a.supported[0].least, site.Root); supported != nil {
			if dead := supported.simplify(site.Root, supported.all, spare); len(dead) > 0 {
				c.Findings = append(c.Findings, supported.dead(site, dead, a.supported[0].ROCm))
			}
		}
	}
}

// dead words the finding for clauses that only unsupported releases need. Without
// HIP a version counts as 0, so in code that CUDA builds share, a comparison
// may double as the test for HIP. The replacement then keeps that test.
func (l *logic) dead(site *source.Site, clauses []*condition.Node, oldest string) Finding {
	finding := Finding{Dead, fmt.Sprintf("from ROCm %s on, %s", oldest, l.describe(site.Root, clauses)), site.Root.Rewrite(l.settled)}
	testsForHIP := func(n *condition.Node) bool {
		return strings.Contains(n.Text, "HIP") || strings.Contains(n.Text, "ROCM")
	}
	if site.Root.Has(condition.Present, condition.Absent) || slices.ContainsFunc(site.Root.Leaves(condition.Other), testsForHIP) {
		return finding
	}
	edits := maps.Clone(l.settled)
	for _, clause := range clauses {
		value := l.settled[clause].Value
		if test := clause.Leaves(condition.Compare)[0].Presence(site.Then != nil); test != "" && clause.Holds(condition.World{}) != value {
			if !value {
				test = clause.Negated(test)
			}
			edits[clause] = condition.Edit{Text: clause.Substitute(test)}
		}
	}
	if careful := site.Root.Rewrite(edits); careful != finding.Replacement {
		finding.Message += fmt.Sprintf("; if this code is never built without HIP, `%s` will do", finding.Replacement)
		finding.Replacement = careful
	}
	return finding
}

// enclosing returns a branch and the understood ones around it, innermost first.
func enclosing(branch *source.Branch) []*source.Branch {
	var branches []*source.Branch
	for count := 0; branch != nil && count < maxEnclosing; branch, count = branch.Site.Within, count+1 {
		if branch.Site.Root != nil {
			branches = append(branches, branch)
		}
	}
	return branches
}

// check returns the finding, if any, that holds whatever releases the project supports.
func (l *logic) check(site *source.Site, spare func(*condition.Node) bool) (Finding, bool) {
	reached := l.can(site.Root, true)
	for _, branch := range enclosing(site.Within) {
		if reached.Sign() != 0 && reached.And(reached, l.can(branch.Site.Root, branch.When)).Sign() == 0 {
			message := fmt.Sprintf("the condition is never true here: the one in line %d has ruled it out, so reorder the two or delete this branch", branch.Site.Line)
			return Finding{NeverTrue, message, site.Root.Rewrite(map[*condition.Node]condition.Edit{site.Root: {}})}, true
		}
	}
	clauses := l.simplify(site.Root, l.all, spare)
	if len(clauses) == 0 {
		return Finding{}, false
	}
	finding := Finding{NeverMatters, l.describe(site.Root, clauses), site.Root.Rewrite(l.settled)}
	if slices.ContainsFunc(clauses, func(clause *condition.Node) bool { return l.never(clause, true) }) {
		finding.Kind = NeverTrue
	}
	if slip, meant := majorSlip(clauses[0]); slip != nil && finding.Kind == NeverMatters {
		finding.Message += fmt.Sprintf("; `%s` was probably meant, and if not, write `%s`", meant, finding.Replacement)
		finding.Replacement = site.Root.Rewrite(map[*condition.Node]condition.Edit{slip: {Text: meant}})
	}
	return finding, true
}

// majorSlip recognises `major > 5 && minor >= 5` where `major == 5` belongs.
func majorSlip(clause *condition.Node) (slip *condition.Node, meant string) {
	if clause.Kind != condition.And || len(clause.Children) != 2 {
		return nil, ""
	}
	major, minor := clause.Children[0].Comparison, clause.Children[1].Comparison
	if major == nil || minor == nil || major.Variable.Encoding != condition.Major || minor.Variable.Encoding != condition.Minor ||
		major.Subject == "" || major.Operator != ">" && major.Operator != "<" {
		return nil, ""
	}
	return clause.Children[0], clause.Children[0].Spell(major.Subject, "==", major.Constant...)
}

// never reports whether a clause, taken alone, cannot have the value.
func (l *logic) never(clause *condition.Node, value bool) bool {
	alone := *l
	alone.settled = maps.Clone(l.settled)
	delete(alone.settled, clause)
	return alone.can(clause, value).Sign() == 0
}

func (l *logic) describe(root *condition.Node, clauses []*condition.Node) string {
	var parts []string
	for _, clause := range clauses {
		subject, verdict := "`"+clause.Text+"`", " never changes the outcome"
		if clause == root {
			subject = "the condition"
		}
		if l.never(clause, true) {
			verdict = " is never true"
		} else if l.never(clause, false) {
			verdict = " is always true"
		}
		parts = append(parts, subject+verdict)
	}
	return strings.Join(parts, ", and ")
}
