package oracle

import (
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/results"
)

// Sign is the way in which something wrong shows.
type Sign string

// The signs.
const (
	Crash  Sign = "crash"
	Bytes  Sign = "bytes" // memory does not hold what the model says
	Hang   Sign = "hang"
	Check  Sign = "check"  // another prediction of the model fails, such as that of free memory
	Status Sign = "status" // releases return different statuses
	Value  Sign = "value"  // releases give different outputs
)

// Rank orders the signs, with 0 for the gravest.
func (s Sign) Rank() int { return slices.Index([]Sign{Crash, Bytes, Hang, Check, Status, Value}, s) }

// NeedsComparison reports whether the sign shows only beside another release.
func (s Sign) NeedsComparison() bool { return s == Status || s == Value }

const success = "hipSuccess"

// Difference is one step at which something is wrong.
type Difference struct {
	Sign Sign
	Step int
	// Call is the step's own, or the latest before it. For wrong bytes its Function is the one that wrote them last.
	script.Call
	// Note names the value of a Check or Value.
	Note string
	// Values holds what each release gave, or "" for one that did not get this far.
	Values []string
	// Good and Bad are the places in Values of the releases that meet the claim and of those that do not.
	Good, Bad []int
	// Undecided means that nothing tells which answer is right. The claim is then the oldest release's answer.
	Undecided bool

	want prog.Want // the claim about a Status
}

// Differences lists what is wrong in the runs of a subject, which come oldest release first, in the order of the steps.
func (s Subject) Differences(runs []Run) []Difference {
	var all []Difference
	for number := range s.exit() + 1 {
		values := make([]string, len(runs))
		for i, run := range runs {
			values[i] = run.at(number)
		}
		if d, wrong := s.differenceAt(number, values); wrong {
			all = append(all, d)
		}
	}
	return all
}

func (s Subject) differenceAt(number int, values []string) (Difference, bool) {
	d := Difference{Step: number, Values: values, Call: script.Call{Function: results.CallExit}}
	step := &prog.Step{}
	if number < s.exit() {
		step = s.steps[number]
		d.Call = s.calls[number]
	}
	given := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
	disagree := len(slices.Compact(given)) > 1
	meets := func(value string) bool { return !isFault(value) }
	switch {
	case slices.Contains(values, crashed):
		d.Sign = Crash
	case slices.Contains(values, hung):
		d.Sign = Hang
	case slices.Contains(values, broken) && step.Action == prog.CheckBytes:
		d.Sign = Bytes
		d.Call = script.Call{Function: step.Note, Op: d.Op}
	case slices.Contains(values, broken):
		d.Sign = Check
		d.Note = step.Note
	case disagree && step.Action == prog.Call && !d.Unstable:
		d.Sign = Status
		d.want, d.Undecided = d.claim(step.Want)
		meets = func(status string) bool { return d.want.Accepts(d.Function, status) }
	case disagree && step.Action == prog.Observe:
		d.Sign = Value
		d.Note = step.Note
		d.Undecided = true
		meets = func(value string) bool { return value == d.Expected() }
	default:
		return d, false
	}
	d.Good, d.Bad = d.divide(meets)
	return d, len(d.Bad) > 0
}

// divide returns the releases whose value meets a claim, and those whose value does not.
func (d Difference) divide(meets func(value string) bool) (good, bad []int) {
	for i, value := range d.Values {
		switch {
		case value == "":
		case meets(value):
			good = append(good, i)
		default:
			bad = append(bad, i)
		}
	}
	return good, bad
}

// Expected returns the answer of the oldest release, which is the claim of an undecided difference.
func (d Difference) Expected() string {
	return d.Values[slices.IndexFunc(d.Values, func(value string) bool { return value != "" })]
}

// claim says which of the statuses are right. The table's word counts where it divides the releases. Otherwise a
// call that nothing speaks against ought to succeed, if any release lets it.
func (d Difference) claim(table prog.Want) (want prog.Want, undecided bool) {
	good, bad := d.divide(func(status string) bool { return table.Accepts(d.Function, status) })
	if len(good) > 0 && len(bad) > 0 {
		return table, false
	}
	if d.Valid && slices.Contains(d.Values, success) {
		return prog.Want{}, false
	}
	if d.Expected() == success {
		return prog.Want{}, true
	}
	return prog.Want{OneOf: []string{d.Expected()}}, true
}

// IsMisuse reports whether the difference is only that a call with an invalid argument, which no release is seen to
// survive, ends the process. Nothing promises otherwise.
func (d Difference) IsMisuse() bool {
	return d.Flaw != "" && (d.Sign == Crash || d.Sign == Hang) && len(d.Good) == 0
}

// Witnesses returns the releases that suffice to show the difference: the newest
// bad one, and then the good one that is nearest to it, if there is any.
func (d Difference) Witnesses() []int {
	bad := d.Bad[len(d.Bad)-1]
	if len(d.Good) == 0 {
		return []int{bad}
	}
	distance := func(i int) int { return max(i-bad, bad-i) }
	return []int{bad, slices.MinFunc(d.Good, func(a, b int) int { return distance(a) - distance(b) })}
}

// Resembles reports whether e, from a changed program, may be the same thing as d. It looks only at the releases
// that e was run on. Which function wrote wrong bytes last is left aside, since shrinking changes that.
func (d Difference) Resembles(e Difference) bool {
	if d.Sign != e.Sign || d.Note != e.Note || d.Sign != Bytes && !d.concerns(e.Function) {
		return false
	}
	for _, i := range d.Witnesses() {
		if d.Sign == Status && d.Values[i] != e.Values[i] {
			return false
		}
	}
	return slices.Contains(e.Bad, d.Witnesses()[0])
}

// concerns reports whether a function is that of the difference, or its form without the per-thread default stream.
// Shrinking can so turn a fault that both forms have into one finding.
func (d Difference) concerns(function string) bool {
	return function == d.Function || function+"_spt" == d.Function
}

// MayShow reports whether the run of a changed program on the bad witness leaves room for a difference that
// resembles d. If it does not, the good witness need not run.
func (s Subject) MayShow(d Difference, run Run) bool {
	bad := d.Witnesses()[0]
	for number, value := range run {
		switch {
		case value == "":
		case d.Sign == Value && number < s.exit() && s.steps[number].Note == d.Note:
			return true
		case value == d.Values[bad] && (d.Sign != Status || number < s.exit() && d.concerns(s.calls[number].Function)):
			return true
		}
	}
	return false
}
