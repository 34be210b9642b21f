package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// symptomOf names what can be seen of a difference without knowing its cause.
func symptomOf(g *group, d oracle.Difference) string {
	parts := []string{strings.Join(g.labels(), " "), string(d.Sign), d.Function, d.Note, d.Flaw}
	for _, i := range d.Bad {
		parts = append(parts, g.cells[i].label)
	}
	if d.Sign == oracle.Status {
		for _, i := range d.Witnesses() {
			parts = append(parts, d.Values[i])
		}
	}
	return strings.Join(parts, "|")
}

const beginCapture = "hipStreamBeginCapture"

// scenery matches the ops that only provide a resource which other ops could provide too.
var scenery = lazyregexp.New(`^hip(Malloc|ExtMallocWithFlags|(Stream|Event)Create.*|GraphCreate|GraphInstantiate.*)$`)

// causes returns the ops that tell a program's fault from others with the same symptom. For a difference in one
// call's answer, only a capture counts. A crash in hipGraphLaunch or wrong bytes may have any number of causes.
func causes(program script.Script, sign oracle.Sign) []string {
	var names []string
	for _, op := range program.Ops {
		switch {
		case strings.HasPrefix(op.Name, beginCapture):
			names = append(names, beginCapture)
		case !sign.NeedsComparison() && !scenery().MatchString(op.Name):
			names = append(names, strings.TrimSuffix(op.Name, "_spt"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isInstance reports whether a difference has the symptom of a finding, in a program that has all its causes.
// A change that AMD has announced is one finding, however many functions it concerns.
func isInstance(g *group, program script.Script, d oracle.Difference, f finding.Finding) bool {
	if d.Sign != f.Sign || !slices.Equal(g.labels(), f.Labels()) {
		return false
	}
	if f.Documented.Source != "" && f.Documented == announcementOf(g, d) {
		return true
	}
	if d.Note != f.Note || d.Function != f.Call || d.Flaw != f.Flaw {
		return false
	}
	for _, i := range d.Witnesses() {
		switch result := f.Results[i]; {
		case d.Sign == oracle.Status && result.Happened != d.Values[i]:
			return false
		case d.Sign != oracle.Status && result.Wrong != slices.Contains(d.Bad, i):
			return false
		}
	}
	present := causes(program, d.Sign)
	return !slices.ContainsFunc(causes(f.Script, f.Sign), func(op string) bool { return !slices.Contains(present, op) })
}

var notInName = lazyregexp.New(`[^a-z0-9]+`)

// nameOf names the finding of a shrunk program.
func nameOf(g *group, program script.Script, d oracle.Difference) string {
	call := notInName().ReplaceAllString(strings.TrimPrefix(strings.ToLower(d.Function), "hip"), "")
	digest := sha256.Sum256(fmt.Append(nil, symptomOf(g, d), causes(program, d.Sign)))
	return fmt.Sprintf("%s-%s-%.3x", call, d.Sign, digest)
}
