package prog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
)

// The limits of a valid program.
const (
	MaxSteps     = 10_000    // in all, with those in bodies
	MaxDepth     = 16        // of bodies in bodies, and of expressions in expressions
	MaxRounds    = 1_000_000 // of one loop
	MaxRepeats   = 10_000    // of the whole program
	MaxWords     = 64        // in one array
	MaxHostBytes = 256 << 20 // that one step has the host write or compare
)

// argumentCounts holds how many arguments each action but Call takes.
var argumentCounts = map[Action]int{
	Declare: 0, Clear: 0, Set: 1, Check: 2, Need: 2, Observe: 1, EndSetup: 0,
	If: 2, Repeat: 0, BreakIf: 2, OnThread: 0, InChild: 0,
	Fill: 1, CheckBytes: 1, CloseGate: 0, ReuseHeap: 0, CaptureOutput: 0,
}

// Validate returns an error that names the first step which cannot be run or printed. It knows
// variables, types and constants, but not what each function takes: that is for whoever makes the program.
func (p *Program) Validate() error {
	if p.Repeats < 0 || p.Repeats > MaxRepeats {
		return fmt.Errorf("repeats: %d is not a number from 0 to %d", p.Repeats, MaxRepeats)
	}
	for _, variable := range p.Env {
		name, value, found := strings.Cut(variable, "=")
		if !found || !isIdentifier(name) || !isPlainLine(value) {
			return fmt.Errorf("env: %.80q is not NAME=value in printable ASCII", variable)
		}
	}
	v := validator{scope: scope{}, taken: map[string]bool{}}
	if err := v.steps(p.Steps, place{mayDeclare: true}); err != nil {
		return err
	}
	called := p.Functions()
	for _, function := range p.About {
		if !slices.Contains(called, function) {
			return fmt.Errorf("about: no step calls %.80q", function)
		}
	}
	return nil
}

type validator struct {
	scope                    // the variables that the present step sees
	taken    map[string]bool // the names of all variables so far
	count    int
	hasChild bool
}

// place says where a list of steps stands.
type place struct {
	prefix     string // "3." in the body of step 3
	depth      int
	inLoop     bool
	mayDeclare bool
	inChild    bool
}

func (v *validator) steps(steps []Step, at place) error {
	for i, s := range steps {
		number := fmt.Sprint(at.prefix, i+1)
		if err := v.step(s, at); err != nil {
			return fmt.Errorf("step %s: %w", number, err)
		}
		inside := place{
			prefix: number + ".", depth: at.depth + 1, inLoop: s.Action == Repeat || s.Action == If && at.inLoop,
			mayDeclare: s.Action == InChild, inChild: s.Action == InChild || at.inChild,
		}
		outer := v.scope
		if s.Action == InChild {
			v.scope = scope{s.Name: outer[s.Name]}
		}
		if err := v.steps(s.Body, inside); err != nil {
			return err
		}
		v.scope = outer
	}
	return nil
}

func (v *validator) step(s Step, at place) error {
	v.count++
	count, known := argumentCounts[s.Action]
	switch {
	case v.count > MaxSteps:
		return fmt.Errorf("a program may have %d steps", MaxSteps)
	case at.depth > MaxDepth:
		return fmt.Errorf("bodies may be nested %d deep", MaxDepth)
	case s.Action == Call:
	case !known:
		return fmt.Errorf("%.80q is no action", s.Action)
	case len(s.Args) != count:
		return fmt.Errorf("%s takes %d arguments, not %d", s.Action, count, len(s.Args))
	}
	if len(s.Body) > 0 && !slices.Contains([]Action{If, Repeat, OnThread, InChild}, s.Action) {
		return fmt.Errorf("%s takes no body", s.Action)
	}
	if !isPlainLine(s.Note) {
		return errors.New("a note must be one line of printable ASCII, without a backslash")
	}
	for _, e := range s.Args {
		if err := v.expression(e, 0, s.Action == Call); err != nil {
			return err
		}
	}
	return v.particulars(s, at)
}

// particulars checks the fields that only some actions use.
func (v *validator) particulars(s Step, at place) error {
	switch s.Action {
	case Declare:
		return v.declare(s, at)
	case Clear:
		return v.declared(s.Name)
	case Set:
		return v.readable(s.Name, s.Field)
	case Call:
		return v.call(s)
	case Check, Need, If, BreakIf:
		if _, known := relationWords[s.Relation]; !known {
			return fmt.Errorf("%.80q is no relation", s.Relation)
		}
		if s.Action == BreakIf && !at.inLoop {
			return errors.New("break-if stands in no loop of its thread")
		}
	case InChild:
		if at.depth > 0 || v.hasChild || !abi.IsHandle(v.scope[s.Name]) {
			return errors.New("in-child stands once, outside every body, and names a declared handle")
		}
		v.hasChild = true
	case EndSetup:
		if at.inChild {
			return errors.New("only the first process can end the set-up")
		}
	case Repeat:
		if s.Count < 1 || s.Count > MaxRounds {
			return fmt.Errorf("a loop may have 1 to %d rounds, not %d", MaxRounds, s.Count)
		}
	case Fill, CheckBytes:
		return validateSpans(s)
	}
	return nil
}

func (v *validator) declare(s Step, at place) error {
	_, known := abi.ABI{}.Layout(s.Type)
	switch {
	case !at.mayDeclare:
		return errors.New("a variable must be declared outside every body")
	case !isVariableName(s.Name):
		return fmt.Errorf("%.80q cannot name a variable: use a lower-case word that the C++ does not use itself", s.Name)
	case v.taken[s.Name]:
		return fmt.Errorf("%s is declared twice", s.Name)
	case !known:
		return fmt.Errorf("%.80q is no type that hipmatrix knows", s.Type)
	}
	v.scope[s.Name] = s.Type
	v.taken[s.Name] = true
	return nil
}

func (v *validator) declared(name string) error {
	if v.scope[name] == "" {
		return fmt.Errorf("no earlier step declares %.80q", name)
	}
	return nil
}

func (v *validator) readable(name, field string) error {
	if err := v.declared(name); err != nil {
		return err
	}
	if _, known := v.field(name, field); !known {
		return fmt.Errorf("%s is a %s, which has no field %.80q", name, v.scope[name], field)
	}
	return nil
}

func (v *validator) call(s Step) error {
	handles := slices.DeleteFunc(slices.Clone(s.Args), func(e Expr) bool { return !v.isHandle(e) })
	onStack := slices.DeleteFunc(slices.Clone(s.Args), func(e Expr) bool { return e.Op != OnStack })
	listed := len(s.Want.OneOf) > 0
	switch {
	case !strings.HasPrefix(s.Name, "hip") || !isIdentifier(s.Name):
		return fmt.Errorf("%.80q is not the name of a HIP function", s.Name)
	case len(s.Args) > abi.MaxArguments:
		return fmt.Errorf("a call may have %d arguments", abi.MaxArguments)
	case len(onStack) > 1:
		return errors.New("a call may have one argument on the stack")
	case len(handles) > 1, len(handles) == 1 && (len(s.Args) > 6 || len(onStack) > 0):
		return errors.New("a call may have one handle, and beside it five arguments that are not on the stack")
	case s.Want.Refusal && s.Want.Anything, listed && (s.Want.Refusal || s.Want.Anything):
		return errors.New("a call wants only one of one_of, refusal and anything")
	}
	for _, status := range s.Want.OneOf {
		if !abi.IsStatus(s.Name, status) {
			return fmt.Errorf("%.80q is no status of %s", status, s.Name)
		}
	}
	return nil
}

func validateSpans(s Step) error {
	if len(s.Spans) == 0 || s.Action == Fill && len(s.Spans) > 1 {
		return fmt.Errorf("%s cannot take %d spans", s.Action, len(s.Spans))
	}
	left := int64(MaxHostBytes)
	for _, span := range s.Spans {
		if span.Length < 1 || span.Length > left {
			return fmt.Errorf("each span needs a byte, and together they may have %d MiB", MaxHostBytes>>20)
		}
		left -= span.Length
	}
	return nil
}

func (v *validator) expression(e Expr, depth int, ofCall bool) error {
	count, known := operandCounts[e.Op]
	switch {
	case depth > MaxDepth:
		return fmt.Errorf("expressions may be nested %d deep", MaxDepth)
	case e.Op == Words:
		if len(e.Args) < 1 || len(e.Args) > MaxWords {
			return fmt.Errorf("an array may have 1 to %d words, not %d", MaxWords, len(e.Args))
		}
	case !known:
		return fmt.Errorf("%.80q is no kind of expression", e.Op)
	case len(e.Args) != count:
		return fmt.Errorf("%s takes %d arguments, not %d", e.Op, count, len(e.Args))
	}
	for _, operand := range e.Args {
		if err := v.expression(operand, depth+1, false); err != nil {
			return err
		}
	}
	switch e.Op {
	case Text, Printed:
		if e.Op == Printed && e.Name == "" {
			return errors.New("printed needs a text to look for")
		}
		unprintable := func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }
		if strings.ContainsFunc(e.Name, unprintable) || strings.Contains(e.Name, rawEnd) {
			return fmt.Errorf("a text must be lines of printable ASCII, without %s", rawEnd)
		}
	case Cast, As:
		if !isIdentifier(strings.TrimSuffix(e.Name, " *")) {
			return fmt.Errorf("%.80q is not the name of a type", e.Name)
		}
	case Constant:
		if !abi.IsConstant(e.Name) {
			return fmt.Errorf("%.80q is no constant that hipmatrix knows", e.Name)
		}
	case Variable:
		if ofCall && v.isHandle(e) && e.Field == "" {
			return nil
		}
		return v.readable(e.Name, e.Field)
	case AddressOf, Contents, OnStack:
		if !ofCall {
			return fmt.Errorf("%s can only be an argument of a call", e.Op)
		}
		return v.declared(e.Name)
	case Over, Modulo:
		if e.N < 1 {
			return fmt.Errorf("%s needs a divisor of 1 or more, not %d", e.Op, e.N)
		}
	case DriverCounter:
		if !isIdentifier(e.Name) {
			return fmt.Errorf("%.80q is not the name of a counter", e.Name)
		}
	}
	return nil
}

func isIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == ""
}

// isVariableName refuses the names that would hide what the printed C++ relies on.
func isVariableName(name string) bool {
	return isIdentifier(name) && name == strings.ToLower(name) && !slices.Contains(supportNames, name)
}

// isPlainLine reports whether text stays text in a C++ comment or string.
func isPlainLine(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' })
}
