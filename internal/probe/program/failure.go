package program

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

const maxMessage = 8 << 10

// stage is a step of a build, named as a message has it.
type stage string

const (
	compiling stage = "compile"
	tracing   stage = "compile the call tracer"
	linking   stage = "link"
)

// failure is a run of the compiler that did not succeed.
type failure struct {
	stage   stage
	message string
	cause   error
	exited  bool // it ended by itself, and not by a signal or the deadline
}

func (f *failure) Error() string { return fmt.Sprintf("%s: %s", f.cause, f.message) }

// These match what GCC, clang and their linkers print in the C locale.
var (
	machineTrouble = lazyregexp.New(`(?m)^.*(No space left on device|Disk quota exceeded|File (too large|size limit)|` +
		`Read-only file system|Input/output error|Too many open files|Stale file handle|Permission denied|` +
		`Resource temporarily unavailable|Cannot allocate memory|out of memory|memory exhausted|std::bad_alloc'|` +
		`Killed signal|Terminated signal|time limit exceeded|unable to execute command: (Killed|Terminated)).*$`)
	compilerCrash = lazyregexp.New(`(?m)^.*(internal compiler error|error in backend|LLVM ERROR|` +
		`PLEASE submit a bug report|failed due to signal|signal terminated program).*$`)
	// quotedSource matches the lines in which a compiler repeats the program, whose words are not the compiler's.
	quotedSource = lazyregexp.New(`(?m)^ *\d* \|.*\n|^.*\n[ ~]*\^[ ~]*\n`)
	// sourceError matches an error that has a place in a source file.
	sourceError  = lazyregexp.New(`(?m)^(.+?):\d+:(?:\d+:)? (?:fatal )?error: (.*)$`)
	absentHeader = lazyregexp.New(`^'?([^:']+)(?:: No such file|' file not found)`)
	// outputTrouble matches the errors about the compiler's own files, which GCC gives a place in the source.
	outputTrouble = lazyregexp.New(`^(error (writing|closing)|cannot open|can.t open|when writing)`)
	linkError     = lazyregexp.New("(?m)^.*(?:undefined reference to [`']|undefined (?:\\w+ )?symbol: |" +
		"multiple definition of [`']|duplicate symbol: )([\\w:]+).*$")

	syntaxError = lazyregexp.New(`^(expected |stray |unterminated |missing terminating|extraneous |` +
		`invalid preprocessing|#\w+ without|.else. without|invalid suffix|invalid digit|redefinition of|` +
		`redeclaration of|(a )?function.definition is not allowed|unexpected character|extended character|non-ASCII)`)
	unknownName = lazyregexp.New(`^(?:'(\w+)' (?:was not declared|undeclared|does not name a type|` +
		`has not been declared)|(?:use of undeclared identifier|unknown type name|implicit declaration of function|` +
		`call to undeclared function) '(\w+)')`)
	// releaseName matches the names that one release may have and another lack.
	releaseName = lazyregexp.New(`(?i)^_|hip|amd|rocm|hsa|atomic|^make_|^cooperative_groups|half|bfloat|^wall_clock`)
)

// MachineFaultIn returns an error if a build's output shows that the machine lacked room, memory or the like.
func MachineFaultIn(output string) error {
	if line := machineTrouble().FindString(quotedSource().ReplaceAllString(output, "")); line != "" {
		return fmt.Errorf("the machine kept the compiler from its work: %.500s", line)
	}
	return nil
}

// RigFaultIn is MachineFaultIn that also knows a compiler's crash.
func RigFaultIn(output string) error {
	if line := compilerCrash().FindString(quotedSource().ReplaceAllString(output, "")); line != "" {
		return fmt.Errorf("the compiler crashed, which says nothing about the runtime: %.500s", line)
	}
	return MachineFaultIn(output)
}

// explain tells a source that the release rejects, which is a refusal, from a compiler that could not do its work.
func (f *failure) explain() (wire.Built, error) {
	said := quotedSource().ReplaceAllString(f.message, "")
	if err := MachineFaultIn(said); err != nil {
		return wire.Built{}, err
	}
	if line := compilerCrash().FindString(said); line != "" || !f.exited && crashSignal().MatchString(f.cause.Error()) {
		return wire.Built{}, fmt.Errorf("the compiler crashed, which says nothing about the runtime: %.2000s",
			cmp.Or(strings.TrimSpace(f.message), f.cause.Error()))
	}
	if match := sourceError().FindStringSubmatch(said); match != nil && f.exited && f.stage == compiling {
		return f.explainSourceError(match[0], match[1], match[2])
	}
	if match := linkError().FindStringSubmatch(said); match != nil && f.exited && f.stage == linking {
		// The tracer stands in for HIP's C functions, so only its C++ ones can be absent here.
		return f.refusal(match[0], !strings.HasPrefix(strings.TrimLeft(match[1], "_"), "hip")), nil
	}
	return wire.Built{}, f.ofTheRig()
}

var crashSignal = lazyregexp.New(`signal: (segmentation fault|abort|illegal instruction|trace|bus error)`)

func (f *failure) ofTheRig() error {
	return fmt.Errorf("the compiler could not %s (%w): %.600s", f.stage, f.cause, strings.TrimSpace(f.message))
}

// explainSourceError goes by the first error alone, since the others often follow from it.
func (f *failure) explainSourceError(line, file, complaint string) (wire.Built, error) {
	inHeaders := strings.Contains(file, "include/")
	if header := absentHeader().FindStringSubmatch(complaint); header != nil {
		switch {
		case inHeaders:
			return wire.Built{}, fmt.Errorf("the installed headers are incomplete: %.500s", line)
		case !strings.HasPrefix(header[1], "hip/"):
			return wire.Built{}, fmt.Errorf("the reproducer includes %s, which is not there: "+
				"it can use HIP, the standard library, and files that are given with --with", header[1])
		}
	}
	if outputTrouble().MatchString(complaint) {
		return wire.Built{}, f.ofTheRig()
	}
	malformed := syntaxError().MatchString(complaint)
	if name := unknownName().FindStringSubmatch(complaint); name != nil {
		malformed = !releaseName().MatchString(name[1] + name[2])
	}
	return f.refusal(line, malformed && !inHeaders), nil
}

func (f *failure) refusal(line string, malformed bool) wire.Built {
	return wire.Built{Malformed: malformed, Refusal: &results.Finding{
		Outcome: results.Missing,
		Reason:  fmt.Sprintf("it does not %s: %.1000s", f.stage, line),
		Output:  strings.ToValidUTF8(f.message[:min(len(f.message), maxMessage)], ""),
	}}
}
