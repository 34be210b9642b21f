package hip

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/hipmatrix/hipmatrix/results"
)

// Condition compares an observed value with an expected one.
type Condition struct {
	observed, expected Value
	operator, words    string
	compare            func(observed, expected int64) bool
}

// Is is the condition that v equals other.
func (v Value) Is(other Operand) Condition {
	return Condition{v, other.value(), "==", "", func(a, b int64) bool { return a == b }}
}

// IsNot is the condition that v differs from other.
func (v Value) IsNot(other Operand) Condition {
	return Condition{v, other.value(), "!=", "not ", func(a, b int64) bool { return a != b }}
}

// AtLeast is the condition that v is other or more.
func (v Value) AtLeast(other Operand) Condition {
	return Condition{v, other.value(), ">=", "at least ", func(a, b int64) bool { return a >= b }}
}

// AtMost is the condition that v is other or less.
func (v Value) AtMost(other Operand) Condition {
	return Condition{v, other.value(), "<=", "at most ", func(a, b int64) bool { return a <= b }}
}

func (c Condition) holds(m *machine) bool { return c.compare(c.observed.eval(m), c.expected.eval(m)) }
func (c Condition) code() string          { return c.observed.text + " " + c.operator + " " + c.expected.text }

func (c Condition) check(status string) string {
	return fmt.Sprintf("CHECK(%s, %s, %s, %s);", c.observed.text, c.operator, c.expected.text, status)
}

func (c Condition) describe(m *machine) (observed, expected string) {
	return c.observed.format(m, c.observed.eval(m)), c.words + c.expected.format(m, c.expected.eval(m))
}

// Check demands a condition. what names the observed value: "the memory type".
func (t *T) Check(what string, c Condition) {
	t.add(step{code: c.check("failure"), note: what, run: func(m *machine) error {
		if c.holds(m) {
			return nil
		}
		observed, expected := c.describe(m)
		return m.failure(what+" is "+observed+"; expected "+expected, observed, expected)
	}})
}

// NotNull demands that a call has given a pointer, and returns it.
func (t *T) NotNull(p Pointer) Pointer {
	t.Check("the pointer", p.IsNot(Null))
	return p
}

// Need skips the case unless a condition holds. what names the thing needed: "a discrete GPU".
func (t *T) Need(what string, c Condition) {
	t.add(step{code: c.check("77"), note: "needs " + what, run: func(m *machine) error {
		if c.holds(m) {
			return nil
		}
		observed, expected := c.describe(m)
		return &Verdict{Outcome: results.Skip, Reason: "needs " + what, Observed: observed, Expected: expected}
	}})
}

// Let keeps the present value of an expression under a name.
func (t *T) Let(name string, v Value) Value {
	name = t.declare("int64_t", name)
	var kept int64
	t.add(step{code: name + " = " + v.text + ";", run: func(m *machine) error {
		kept = v.eval(m)
		return nil
	}})
	return Value{text: name, eval: func(*machine) int64 { return kept }, show: v.show}
}

// If does body where a condition holds.
func (t *T) If(c Condition, body func()) {
	steps := t.collect(body)
	t.add(step{code: "if (" + c.code() + ") {", body: steps, end: "}", run: func(m *machine) error {
		if !c.holds(m) {
			return nil
		}
		return m.run(steps)
	}})
}

var errBreak = errors.New("BreakIf outside Repeat")

// Repeat does body a number of times.
func (t *T) Repeat(times int, body func()) {
	steps := t.collect(body)
	t.add(step{code: fmt.Sprintf("for (int i = 0; i < %d; i++) {", times), body: steps, end: "}", run: func(m *machine) error {
		for range times {
			if err := m.run(steps); errors.Is(err, errBreak) {
				break
			} else if err != nil {
				return err
			}
		}
		return nil
	}})
}

// BreakIf leaves the innermost Repeat where a condition holds.
func (t *T) BreakIf(c Condition) {
	t.add(step{code: "if (" + c.code() + ") break;", run: func(m *machine) error {
		if c.holds(m) {
			return errBreak
		}
		return nil
	}})
}

// OnAnotherThread does body on a thread that has not used the runtime before, and waits for it.
func (t *T) OnAnotherThread(body func()) {
	steps := t.collect(body)
	t.add(step{code: "std::thread([&] {", body: steps, end: "}).join();", run: func(m *machine) error {
		done := make(chan error)
		go func() {
			runtime.LockOSThread()
			done <- m.guarded(steps)
			select {} // Go cannot wait for a thread's end, whose destructors would race what follows
		}()
		return <-done
	}})
}
