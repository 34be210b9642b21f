package prog

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// Hash identifies what p does and checks. Wording is no part of it.
func (p *Program) Hash() string {
	code := printer{scope: p.scope()}
	code.steps(p.Steps, "")
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s%q %d", code.text.String(), p.Env, p.Repeats)))
}

// Source returns p as a C++ program. It exits with 0 for a pass, 1 for a failure and 77 for a skip.
func (p *Program) Source() string {
	code := printer{scope: p.scope(), comments: true}
	for _, variable := range p.Env {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&code.text, "  setenv(%q, %q, 1);\n", name, value)
	}
	if p.has(InChild) {
		code.text.WriteString("  fork_child();\n")
	}
	code.steps(p.Steps, "  ")
	body := code.text.String()
	includes, helpers := supportFor(body)
	failure := "1;"
	if p.has(EndSetup) {
		failure = "77; // until the set-up is done"
	}
	return includes + "\nstatic hipError_t status;\nstatic int failure = " + failure + "\n" +
		helpers + "\nint main() {\n" + body + "  puts(\"The claim holds.\");\n}\n"
}

// SkipStatus is the exit status with which a printed program skips.
const SkipStatus = 77

// Instructions returns the comment that says how to build and judge the printed program. It follows another comment.
func (p *Program) Instructions() string {
	text := `//
// Build: hipcc repro.cpp
//    or: g++ -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include repro.cpp -L/opt/rocm/lib -lamdhip64 -pthread
// Exits with 0 if the claim holds, 1 if it does not, and 77 if the set-up fails
// or the device lacks something (hipmatrix: skip-status 77).
`
	if slices.Contains(p.Functions(), "hiprtcCreateProgram") {
		text += "// Add -lhiprtc where the release has that library, as every one from ROCm 7 on does.\n"
	}
	return text
}

// printer writes steps as C++ statements.
type printer struct {
	scope
	comments bool
	text     strings.Builder
}

func (p *printer) steps(steps []Step, indent string) {
	for _, step := range steps {
		p.step(step, indent)
	}
}

func (p *printer) step(s Step, indent string) {
	line := func(code string) { p.text.WriteString(indent + code + "\n") }
	commented := func(code, comment string) {
		if p.comments && comment != "" {
			code += " // " + comment
		}
		line(code)
	}
	block := func(opening, closing string) {
		line(opening)
		p.steps(s.Body, indent+"  ")
		line(closing)
	}
	switch s.Action {
	case Declare:
		line(strings.Replace(s.Type+" ", "* ", "*", 1) + s.Name + "{};")
	case Clear:
		line(s.Name + " = {};")
	case Set:
		line(p.member(s.Name, s.Field) + " = " + p.code(s.Args[0]) + ";")
	case Call:
		line(s.Want.code(s.Name, p.list(s.Args)))
	case Check:
		commented(p.check(s, "failure"), s.Note)
	case Need:
		commented(p.check(s, "77"), "needs "+s.Note)
	case Observe:
		commented("(void)("+p.code(s.Args[0])+");", s.Note)
	case EndSetup:
		commented("failure = 1;", "The set-up is done: the claim starts here.")
	case If:
		block("if ("+p.condition(s)+") {", "}")
	case Repeat:
		block(fmt.Sprintf("for (int i = 0; i < %d; i++) {", s.Count), "}")
	case BreakIf:
		line("if (" + p.condition(s) + ") break;")
	case OnThread:
		block("std::thread([&] {", "}).join();")
	case InChild:
		copied := fmt.Sprintf("\n%s  %s %s = *(const %[2]s *)passed;", indent, p.scope[s.Name], s.Name)
		block("in_child(&"+s.Name+", [](const void *passed) {"+copied, "});")
	case Fill:
		line("memset(" + p.fillArguments(s) + ");")
	case CheckBytes:
		var from int64
		for _, span := range s.Spans {
			to := from + span.Length
			line(fmt.Sprintf("check_bytes(%s, %s, %s, 0x%02x);", p.code(s.Args[0]), literal(from), literal(to), span.Byte))
			from = to
		}
	case CloseGate:
		line("gate_open = false;")
	case ReuseHeap:
		line("reuse_heap();")
	case CaptureOutput:
		line("capture_output();")
	}
}

func (w Want) code(function, arguments string) string {
	call := function + "(" + arguments + ")"
	prefix, status, success := "", "status", "hipSuccess"
	if abi.IsCompilerFunction(function) {
		prefix, status, success = "RTC_", "result", "HIPRTC_SUCCESS"
	}
	switch {
	case w.Anything:
		return status + " = " + call + ";"
	case w.Refusal:
		return fmt.Sprintf("%sEXPECT(%s, %s != %s);", prefix, call, status, success)
	case len(w.OneOf) == 0:
		return prefix + "OK(" + call + ");"
	}
	return fmt.Sprintf("%sEXPECT(%s, %s == %s);", prefix, call, status, strings.Join(w.OneOf, " || "+status+" == "))
}

func (s scope) condition(step Step) string {
	return s.code(step.Args[0]) + " " + string(step.Relation) + " " + s.code(step.Args[1])
}

func (s scope) check(step Step, exitStatus string) string {
	return fmt.Sprintf("CHECK(%s, %s, %s, %s);", s.code(step.Args[0]), step.Relation, s.code(step.Args[1]), exitStatus)
}

func (s scope) fillArguments(step Step) string {
	return fmt.Sprintf("%s, 0x%02x, %s", s.code(step.Args[0]), step.Spans[0].Byte, literal(step.Spans[0].Length))
}

func (s scope) member(name, field string) string {
	switch {
	case field == "":
		return name
	case field == "type" && s[name] == "hipPointerAttribute_t":
		return "TYPE_OF(" + name + ")"
	}
	return name + "." + field
}

func (s scope) list(expressions []Expr) string {
	texts := make([]string, len(expressions))
	for i, e := range expressions {
		texts[i] = s.code(e)
	}
	return strings.Join(texts, ", ")
}

// code returns an expression in C++.
func (s scope) code(e Expr) string {
	switch e.Op {
	case Number:
		return literal(e.N)
	case Cast:
		return fmt.Sprintf("(%s)%d", e.Name, e.N)
	case Null:
		return "nullptr"
	case Constant:
		return e.Name
	case Status:
		return "status"
	case Variable:
		return s.member(e.Name, e.Field)
	case Contents:
		return e.Name
	case AddressOf, OnStack:
		return "&" + e.Name
	case As:
		return "(" + e.Name + ")" + s.operand(e.Args[0])
	case Minus:
		return "int64_t(" + s.code(e.Args[0]) + " - " + s.operand(e.Args[1]) + ")"
	case Offset:
		return "(char *)" + s.code(e.Args[0]) + " + " + s.code(e.Args[1])
	case Plus:
		return "(" + s.code(e.Args[0]) + " + " + literal(e.N) + ")"
	case Times:
		return fmt.Sprintf("%s * %d", s.operand(e.Args[0]), e.N)
	case Over:
		return fmt.Sprintf("%s / %d", s.operand(e.Args[0]), e.N)
	case Modulo:
		return fmt.Sprintf("(int64_t)(%s) %% (%s)", s.code(e.Args[0]), literal(e.N))
	case Heap:
		return "aligned_alloc(4096, " + s.code(e.Args[0]) + ")"
	case Text:
		return quote(e.Name)
	case Words:
		return "words(" + s.list(e.Args) + ")"
	case OnAPU:
		return "on_apu()"
	case Printed:
		return "times_printed(" + quote(e.Name) + ")"
	case DriverCounter:
		return fmt.Sprintf("driver_counter(%q)", e.Name)
	case GateCallback:
		return "wait_at_gate"
	case OpenGate:
		return "gate_open.exchange(true)"
	case CountingFunction:
		return "count_call"
	case CountedCalls:
		return "host_calls.load()"
	}
	panic("an expression of the unknown kind " + e.Op)
}

// operand is code for a place where a sum needs parentheses. Offset is the only sum that has none of its own.
func (s scope) operand(e Expr) string {
	if e.Op == Offset {
		return "(" + s.code(e) + ")"
	}
	return s.code(e)
}

// rawEnd ends a raw string, so no text may hold it.
const rawEnd = `)source"`

// quote writes printable ASCII as a C++ string, and keeps the lines of a longer text as they are.
func quote(text string) string {
	if strings.Count(text, "\n") > 1 {
		return `R"source(` + text + rawEnd
	}
	return strconv.Quote(text)
}

func literal(n int64) string {
	switch {
	case n != 0 && n%gibibyte == 0:
		return fmt.Sprintf("%d * GiB", n/gibibyte)
	case n != 0 && n%mebibyte == 0:
		return fmt.Sprintf("%d * MiB", n/mebibyte)
	}
	return strconv.FormatInt(n, 10)
}
