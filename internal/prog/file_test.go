package prog

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// withSteps returns a written program that declares the pointer p and then has these steps.
func withSteps(steps string) string {
	return `{"format": 1, "steps": [{"do": "declare", "name": "p", "type": "void *"}, ` + steps + `]}`
}

// setting returns a written program whose second step stores an expression.
func setting(expression string) string {
	return withSteps(`{"do": "set", "name": "p", "args": [` + expression + `]}`)
}

func nested(opening, core string, depth int) string {
	return strings.Repeat(opening, depth) + core + strings.Repeat("]}", depth)
}

const (
	null     = `{"op": "null"}`
	twoNulls = `"args": [{"op": "null"}, {"op": "null"}]`
	leave    = `{"do": "break-if", "relation": "==", ` + twoNulls + `}`
	loop     = `{"do": "repeat", "count": 2, "body": [`
	free     = `{"do": "call", "name": "hipFree", `
	handle   = `{"do": "declare", "name": "h", "type": "hipIpcMemHandle_t"}, `
	child    = `{"do": "in-child", "name": "h", "body": [`
	passed   = `{"op": "variable", "name": "h"}`
	fill     = `{"do": "fill", "args": [{"op": "null"}], "spans": [`
)

func TestReadNamesWhatIsWrongAndWhere(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"", "not a program of steps: line 1"},
		{"{\n\"format\": 1,\n}", "not a program of steps: line 3"},
		{`{"format": 1} {}`, "after top-level value"},
		{`{}`, `it has no "format"`},
		{`{"format": 2, "novelty": 1}`, "format 2, which needs a newer hipmatrix"},
		{`{"format": 1, "novelty": 1}`, `unknown field "novelty"`},
		{`{"format": 1}` + strings.Repeat(" ", MaxBytes), "may have 4 MiB"},
		{`{"format": 1, "repeats": -1}`, "repeats: -1"},
		{`{"format": 1, "env": ["A"]}`, `env: "A" is not NAME=value`},
		{`{"format": 1, "about": ["hipFree"]}`, `about: no step calls "hipFree"`},

		{withSteps(`{"do": "dance"}`), `step 2: "dance" is no action`},
		{withSteps(`{"do": "set", "name": "p"}`), "step 2: set takes 1 arguments, not 0"},
		{withSteps(`{"do": "clear", "name": "q"}`), `step 2: no earlier step declares "q"`},
		{withSteps(`{"do": "clear", "name": "p", "body": [{"do": "end-setup"}]}`), "clear takes no body"},
		{withSteps(`{"do": "declare", "name": "p", "type": "int"}`), "p is declared twice"},
		{withSteps(`{"do": "declare", "name": "status", "type": "int"}`), `"status" cannot name a variable`},
		{withSteps(`{"do": "declare", "name": "q; abort()", "type": "int"}`), "cannot name a variable"},
		{withSteps(`{"do": "declare", "name": "q", "type": "FILE"}`), `"FILE" is no type`},
		{withSteps(loop + `{"do": "declare", "name": "q", "type": "int"}]}`), "step 2.1: a variable must be declared outside"},
		{withSteps(`{"do": "check", "relation": "<", ` + twoNulls + `}`), `"<" is no relation`},
		{withSteps(`{"do": "check", "relation": "==", "note": "a\nabort();", ` + twoNulls + `}`), "a note must be one line"},
		{withSteps(`{"do": "check", "relation": "==", "note": "a\\", ` + twoNulls + `}`), "without a backslash"},
		{withSteps(leave), "step 2: break-if stands in no loop"},
		{withSteps(loop + `{"do": "on-thread", "body": [` + leave + `]}]}`), "step 2.1.1: break-if stands in no loop"},
		{withSteps(`{"do": "repeat", "count": 1000001}`), "1 to 1000000 rounds"},
		{withSteps(nested(loop, leave, MaxDepth+1)), "bodies may be nested 16 deep"},
		{withSteps(strings.Repeat(`{"do": "end-setup"},`, MaxSteps) + leave), "step 10001: a program may have 10000 steps"},
		{withSteps(`{"do": "call", "name": "system"}`), `"system" is not the name of a HIP function`},
		{withSteps(free + `"args": [` + strings.Repeat(null+",", 20) + null + `]}`), "a call may have"},
		{withSteps(free + `"want": {"one_of": ["hipMemcpyDefault"]}}`), `"hipMemcpyDefault" is no status`},
		{withSteps(free + `"want": {"refusal": true, "anything": true}}`), "wants only one of"},
		{withSteps(fill + `]}`), "fill cannot take 0 spans"},
		{withSteps(fill + `{"length": 9223372036854775807}]}`), "may have 256 MiB"},
		{withSteps(`{"do": "call", "name": "hiprtcGetCode", "want": {"one_of": ["hipSuccess"]}}`), "no status of hiprtcGetCode"},
		{withSteps(`{"do": "in-child", "name": "p"}`), "names a declared handle"},
		{withSteps(handle + child + `]}, ` + child + `]}`), "step 4: in-child stands once"},
		{withSteps(handle + child + `{"do": "clear", "name": "p"}]}`), `step 3.1: no earlier step declares "p"`},
		{withSteps(handle + child + `{"do": "end-setup"}]}`), "only the first process"},
		{withSteps(handle + free + `"args": [` + passed + `, ` + passed + `]}`), "a call may have one handle"},

		{setting(`{"op": "text", "name": "a\n\n)source\"; abort();"}`), "a text must be lines of printable ASCII"},
		{setting(`{"op": "words"}`), "an array may have 1 to 64 words"},
		{setting(`{"op": "guess"}`), `step 2: "guess" is no kind of expression`},
		{setting(`{"op": "minus"}`), "minus takes 2 arguments, not 0"},
		{setting(`{"op": "over", "args": [` + null + `]}`), "over needs a divisor of 1 or more"},
		{setting(`{"op": "constant", "name": "hipColour"}`), `"hipColour" is no constant`},
		{setting(`{"op": "cast", "name": "int)abort(),(int"}`), "is not the name of a type"},
		{setting(`{"op": "variable", "name": "p", "field": "x"}`), `p is a void *, which has no field "x"`},
		{setting(`{"op": "address-of", "name": "p"}`), "can only be an argument of a call"},
		{setting(`{"op": "driver-counter", "name": "../x"}`), "is not the name of a counter"},
		{setting(nested(`{"op": "plus", "args": [`, null, MaxDepth+1)), "expressions may be nested 16 deep"},
	} {
		if _, err := Read([]byte(test.text)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.200s: got %v, want an error with %q", test.text, err, test.want)
		}
	}
}

func TestOperandsKeepTheirOrderInPrint(t *testing.T) {
	const moved = `{"op": "offset", "args": [{"op": "variable", "name": "p"}, {"op": "number", "n": 3}]}`
	program, err := Read([]byte(setting(`{"op": "minus", "args": [` + moved + `, ` + moved + `]}`)))
	if err != nil {
		t.Fatal(err)
	}
	if want := "p = int64_t((char *)p + 3 - ((char *)p + 3));"; !strings.Contains(program.Source(), want) {
		t.Errorf("want %s in:\n%s", want, program.Source())
	}
}

// A tool that changes programs relies on this: whatever passes Validate can be printed, and keeps its hash when stored.
func TestValidMutantsCanBePrintedAndStored(t *testing.T) {
	seed := withSteps(loop + leave + `, ` + fill + `{"length": 4}]}]}, ` +
		free + `"args": [{"op": "over", "n": 2, "args": [{"op": "variable", "name": "p"}]}]}`)
	actions := []Action{Declare, Clear, Set, Call, Check, Need, EndSetup, If, Repeat, BreakIf, OnThread, Fill, CheckBytes}
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		program, err := Read([]byte(seed))
		if err != nil {
			t.Fatal(err)
		}
		for step := range program.All() {
			switch random.IntN(10) {
			case 0:
				step.Action = actions[random.IntN(len(actions))]
			case 1:
				step.Args = step.Args[:random.IntN(len(step.Args)+1)]
			case 2:
				step.Spans, step.Body = nil, nil
			}
		}
		if program.Validate() != nil {
			continue
		}
		valid++
		read, err := Read(program.Write())
		if err != nil || read.Hash() != program.Hash() || read.Source() != program.Source() {
			t.Fatalf("%s changed when it was stored: %v", program.Write(), err)
		}
	}
	if valid < 200 || valid > 1800 {
		t.Errorf("%d of 2000 mutants were valid; the test needs both kinds", valid)
	}
}
