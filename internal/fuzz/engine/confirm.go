package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/results"
)

// repeats is how many fresh processes of each witness must agree, beside the compiled reproducer's.
const repeats = 2

// revealing holds the device profiles that expose a race with the device or a read of unwritten memory.
var revealing = []string{"slow", "poison"}

// evidence is what a pinned program did in fresh processes.
type evidence struct {
	group      *group
	difference oracle.Difference
	pinned     oracle.Pinned
	results    []finding.Result // for each cell
	caveats    []string
	// revealed says that a revealing profile changed the result.
	revealed bool
}

// measure runs the program once in a fresh process.
func (v *evidence) measure(ctx context.Context, place int, profile string) (finding.Result, results.Finding) {
	c := v.group.cells[place]
	attempt := c.Confirm(ctx, v.pinned.Program, profile)
	result := finding.Result{
		Label: c.label, Cell: c.record.Cell, Outcome: attempt.Outcome, Happened: finding.Happened(attempt.Finding),
	}
	run := v.pinned.Read(attempt)
	if value := run[v.pinned.Step]; value != "" {
		result.Right = attempt.Outcome == results.Pass
		result.Wrong = v.pinned.GoesWrong(run)
		if v.difference.Sign == oracle.Status && (result.Right || attempt.Outcome == results.Fail) {
			result.Happened = value
		}
	}
	if v.difference.Sign == oracle.Value && result.Right {
		result.Happened = v.difference.Expected()
	} else if v.difference.Sign == oracle.Value && result.Wrong {
		result.Happened = cmp.Or(v.difference.Values[place], attempt.Observed, result.Happened)
	}
	return result, attempt.Finding
}

// gather runs the program in every cell, and reports whether the witnesses show the difference.
func (v *evidence) gather(ctx context.Context) bool {
	v.results = nil
	v.caveats = nil
	witnesses := v.difference.Witnesses()
	for place := range v.group.cells {
		result, details := v.measure(ctx, place, "")
		v.results = append(v.results, result)
		if slices.Contains(witnesses, place) && details.Caveat != "" {
			v.caveats = append(v.caveats, details.Caveat)
		}
	}
	return v.results[witnesses[0]].Wrong && (len(witnesses) == 1 || v.results[witnesses[1]].Right)
}

// doubt returns why the evidence cannot be trusted, or "". It runs the witnesses again,
// then under each device profile, and then as the C++ that the user gets.
func (v *evidence) doubt(ctx context.Context, f finding.Finding) string {
	for _, check := range []func(context.Context, int, finding.Finding) string{v.repeat, v.vary, v.compile} {
		for _, place := range v.difference.Witnesses() {
			if doubt := check(ctx, place, f); doubt != "" {
				return doubt + " on " + v.results[place].Label
			}
		}
	}
	return ""
}

func alike(a, b finding.Result) bool {
	return a.Outcome == b.Outcome && a.Right == b.Right && a.Wrong == b.Wrong
}

func (v *evidence) repeat(ctx context.Context, place int, _ finding.Finding) string {
	for range repeats - 1 {
		if result, _ := v.measure(ctx, place, ""); !alike(result, v.results[place]) {
			return "it does not repeat"
		}
	}
	return ""
}

func (v *evidence) vary(ctx context.Context, place int, _ finding.Finding) string {
	for _, profile := range v.group.cells[place].Profiles() {
		if v.results[place].Right && !slices.Contains(revealing, profile) {
			continue
		}
		result, _ := v.measure(ctx, place, profile)
		switch {
		case alike(result, v.results[place]):
		case slices.Contains(revealing, profile):
			v.revealed = true
			return "it changes with the profile " + profile
		default:
			v.caveats = append(v.caveats, fmt.Sprintf("%s gives %s under the profile %s", result.Label, result.Outcome, profile))
		}
	}
	return ""
}

func (v *evidence) compile(ctx context.Context, place int, f finding.Finding) string {
	compiled := v.group.cells[place].Compile(ctx, f.Name, f.Source(v.pinned.Program))
	if compiled.Outcome != v.results[place].Outcome {
		return "its C++ gives " + finding.Happened(compiled)
	}
	return ""
}

func (v *evidence) caveat() string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(v.caveats))), "; ")
}
