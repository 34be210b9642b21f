package oracle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/results"
)

// The numbers of the example's steps.
const (
	allocation = 2
	query      = 3
	observed   = 5
	fill       = 6
	comparison = 7
	release    = 8
)

const invalid = "hipErrorInvalidValue"

// example allocates, asks, fills, compares and frees. The query has the given Want and description.
func example(want prog.Want, described script.Call) Subject {
	memory := prog.Expr{Op: prog.Variable, Name: "memory"}
	size := prog.Expr{Op: prog.Number, N: 8}
	succeeded := []prog.Expr{{Op: prog.Status}, {Op: prog.Constant, Name: success}}
	program := &prog.Program{Steps: []prog.Step{
		{Action: prog.Declare, Name: "memory", Type: "void *"},
		{Action: prog.Declare, Name: "flags", Type: "unsigned"},
		{Action: prog.Call, Name: "hipHostMalloc", Args: []prog.Expr{{Op: prog.AddressOf, Name: "memory"}, size}},
		{Action: prog.Call, Name: "hipHostGetFlags", Args: []prog.Expr{{Op: prog.AddressOf, Name: "flags"}, memory}, Want: want},
		{Action: prog.If, Relation: prog.Equal, Args: succeeded, Body: []prog.Step{
			{Action: prog.Observe, Args: []prog.Expr{{Op: prog.Variable, Name: "flags"}}, Note: "the flags"},
		}},
		{Action: prog.Call, Name: "hipMemset", Args: []prog.Expr{memory, size, size}},
		{Action: prog.CheckBytes, Args: []prog.Expr{memory}, Spans: []prog.Span{{Length: 8, Byte: 8}}, Note: "hipMemset"},
		{Action: prog.Call, Name: "hipHostFree", Args: []prog.Expr{memory}},
	}}
	described.Function = "hipHostGetFlags"
	described.Op = 2
	return NewSubject(script.Lowered{Program: program, Calls: []script.Call{
		{Function: "hipHostMalloc", Op: 1}, described, {Function: "hipMemset", Op: 3}, {Function: "hipHostFree"},
	}})
}

// story says how a process went through the example. Without changes, everything works.
type story struct {
	values map[int]string
	// last is the step at which the process ended with the outcome, or 0 if it came to its exit.
	last             int
	outcome, verdict results.Outcome
}

func (s story) attempt() wire.Attempt {
	attempt := wire.Attempt{Finding: results.Finding{Outcome: results.Pass, Verdict: s.verdict}}
	if s.outcome != "" {
		attempt.Outcome = s.outcome
	}
	usual := map[int]string{allocation: success, query: success, observed: "0", fill: success, release: success}
	for _, step := range []int{allocation, query, observed, fill, comparison, release} {
		value, changed := s.values[step]
		if !changed && step != s.last {
			value = usual[step]
		}
		attempt.Transcript = append(attempt.Transcript, wire.Entry{Step: step}, wire.Entry{Step: step, Value: value})
		if step == s.last {
			break
		}
	}
	return attempt
}

func differences(s Subject, stories ...story) []Difference {
	var runs []Run
	for _, each := range stories {
		runs = append(runs, s.Read(each.attempt()))
	}
	return s.Differences(runs)
}

func answers(step int, value string) story { return story{values: map[int]string{step: value}} }

func TestDifferences(t *testing.T) {
	anything := prog.Want{Anything: true}
	gate := story{values: map[int]string{query: invalid}, last: query, outcome: results.Fail}
	gateThenCrash := story{values: gate.values, last: query, outcome: results.Crash, verdict: results.Fail}
	wrongBytes := story{last: comparison, outcome: results.Fail}
	for name, c := range map[string]struct {
		want    prog.Want
		call    script.Call
		stories []story
		found   []string
	}{
		"equal runs":                   {stories: []story{{}, {}}},
		"a gate that fails everywhere": {stories: []story{gate, gate}},
		"a crash after a failed gate":  {stories: []story{gate, gateThenCrash}},
		"a fault of the rig":           {stories: []story{{}, {last: fill, outcome: results.Error}}},
		"something not modelled":       {stories: []story{{}, {last: fill, outcome: results.Skip}}},
		"an unstable status": {
			want: anything, call: script.Call{Unstable: true}, stories: []story{{}, answers(query, invalid)},
		},
		"a new refusal": {stories: []story{{}, gate}, found: []string{"status hipHostGetFlags bad [1]"}},
		"a lost refusal": {
			want: prog.Want{Refusal: true}, stories: []story{answers(query, invalid), {}},
			found: []string{"status hipHostGetFlags bad [1]"},
		},
		"a new refusal for a capture": {
			want: anything, stories: []story{{}, answers(query, "hipErrorStreamCaptureUnsupported")},
			found: []string{"status hipHostGetFlags bad [1] undecided"},
		},
		"an old refusal of a sound call": {
			want: anything, call: script.Call{Valid: true}, stories: []story{answers(query, invalid), {}},
			found: []string{"status hipHostGetFlags bad [0]"},
		},
		"wrong bytes everywhere": {stories: []story{wrongBytes, wrongBytes}, found: []string{"bytes hipMemset bad [0 1]"}},
		"a crash at exit": {
			stories: []story{{}, {outcome: results.Crash, verdict: results.Pass}}, found: []string{"crash exit bad [1]"},
		},
		"a hang behind another output": {
			stories: []story{{}, {values: map[int]string{observed: "2"}, last: fill, outcome: results.Hang}},
			found:   []string{"value hipHostGetFlags bad [1] undecided", "hang hipMemset bad [1]"},
		},
		"wrong bytes after the other release has stopped": {
			stories: []story{gate, wrongBytes}, found: []string{"status hipHostGetFlags bad [0]", "bytes hipMemset bad [1]"},
		},
	} {
		var found []string
		for _, d := range differences(example(c.want, c.call), c.stories...) {
			line := fmt.Sprint(d.Sign, " ", d.Function, " bad ", d.Bad)
			if d.Undecided {
				line += " undecided"
			}
			found = append(found, line)
		}
		if diff := cmp.Diff(c.found, found); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestACrashOnAnInvalidArgumentCountsOnlyBesideASurvivor(t *testing.T) {
	subject := example(prog.Want{Anything: true}, script.Call{Flaw: "null output"})
	crash := story{last: query, outcome: results.Crash}
	if d := differences(subject, crash, crash)[0]; !d.IsMisuse() {
		t.Error("a crash on every release is no misuse")
	}
	if d := differences(subject, answers(query, invalid), crash)[0]; d.IsMisuse() {
		t.Error("a crash where the older release refuses is a misuse")
	}
}

func TestPinDemandsOnlyTheClaim(t *testing.T) {
	for name, c := range map[string]struct {
		bad      story
		cleansUp bool
		body     string
	}{
		"an output": {bad: answers(observed, "2"), body: `
  void *memory{};
  unsigned flags{};
  OK(hipHostMalloc(&memory, 8));
  OK(hipHostGetFlags(&flags, memory));
  failure = 1; // The set-up is done: the claim starts here.
  if (status == hipSuccess) {
    CHECK(flags, ==, 0, failure); // the flags
  }
`},
		"a crash": {bad: story{last: allocation, outcome: results.Crash}, body: `
  void *memory{};
  failure = 1; // The set-up is done: the claim starts here.
  status = hipHostMalloc(&memory, 8);
`},
		"a crash, with the rest": {bad: story{last: fill, outcome: results.Crash}, cleansUp: true, body: `
  void *memory{};
  unsigned flags{};
  OK(hipHostMalloc(&memory, 8));
  status = hipHostGetFlags(&flags, memory);
  failure = 1; // The set-up is done: the claim starts here.
  status = hipMemset(memory, 8, 8);
  OK(hipHostFree(memory));
`},
	} {
		subject := example(prog.Want{Anything: true}, script.Call{})
		before := subject.Program.Hash()
		pinned, err := subject.Pin(differences(subject, story{}, c.bad)[0], c.cleansUp)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		_, body, _ := strings.Cut(pinned.Program.Source(), "int main() {")
		body, _, _ = strings.Cut(body, "  puts(")
		if diff := cmp.Diff(c.body, body); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if subject.Program.Hash() != before {
			t.Errorf("%s: pinning changed the subject", name)
		}
	}
}
