// Package cases is the suite: claims about the HIP runtime, each with its public
// source and a short program that tests it. docs/cases.md says how to add one.
package cases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/hipmatrix/hipmatrix/cases/internal/hip"
	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/results"
)

// definition is a case as its author writes it; results.Case explains the fields.
type definition struct {
	id     string
	claim  string // worded so that pass is the good outcome; the HIP functions that it names are those it is about
	source string
	found  bool // the fuzzer found the fault, so the source only promises the behaviour
	below  bool // the driver or the silicon decides it, which the virtual GPU only models

	workaround string
	env        []string
	repeats    int
	exhausts   bool
	cuda       string

	body func(t *hip.T)
}

// definitions is a function so that a process that needs no case pays for none.
func definitions() []definition {
	return slices.Concat(
		memoryCases(), asyncCases(), poolCases(), hostCases(), managedCases(), pointerCases(), copyCases(), vmmCases(),
		streamCases(), eventCases(), captureCases(), graphCases(), errorCases(), deviceCases(),
		peerCases(), ipcCases(), apuCases(), launchCases(), moduleCases(), occupancyCases(), rtcCases(), kernelCases(),
		captureCallCases(), nodeCases(), updateCases())
}

// All returns every case, sorted by id.
func All() []results.Case {
	var all []results.Case
	for _, d := range definitions() {
		all = append(all, d.describe())
	}
	slices.SortFunc(all, func(a, b results.Case) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (d definition) describe() results.Case {
	program := d.program()
	layer := results.LayerRuntime
	if d.below {
		layer = results.LayerBelow
	}
	return results.Case{
		ID: d.id, Claim: d.claim, Source: d.source, Layer: layer, Functions: program.About,
		Workaround: d.workaround, Env: d.env, Repeats: d.repeats, Exhausts: d.exhausts, CUDA: d.cuda, Found: d.found,
		Reproducer: d.heading(program) + program.Source(),
		Hash:       program.Hash(),
	}
}

func (d definition) program() *prog.Program {
	program := hip.Build(d.body)
	program.About = d.about(program)
	program.Env = d.env
	program.Repeats = d.repeats
	return program
}

// about returns the functions of the case's program that its claim names.
func (d definition) about(program *prog.Program) []string {
	words := strings.FieldsFunc(d.claim, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.DeleteFunc(program.Functions(), func(name string) bool { return !slices.Contains(words, name) })
}

// heading is the comment that opens the reproducer.
func (d definition) heading(program *prog.Program) string {
	text := "// " + d.id + ": " + d.claim + "\n// Source: " + d.source + `
//
// Build: hipcc repro.cpp
//    or: g++ -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include repro.cpp -L/opt/rocm/lib -lamdhip64 -pthread
// Exits with 0 if the claim holds, 1 if it does not, and 77 if the set-up fails
// or the device lacks something (hipmatrix: skip-status 77).
`
	if slices.Contains(program.Functions(), "hiprtcCreateProgram") {
		text += "// Add -lhiprtc where the release has that library, as every one from ROCm 7 on does.\n"
	}
	if d.repeats > 1 {
		text += fmt.Sprintf("// The outcome can vary: run it %d times.\n", d.repeats)
	}
	return text
}
