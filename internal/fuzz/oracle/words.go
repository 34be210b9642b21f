package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// Words returns a phrase that says what goes wrong, and a sentence that says what the pinned program demands.
func (d Difference) Words(p Pinned) (summary, claim string) {
	call, scene := d.Function, ""
	if call == results.CallExit {
		call = "the process's exit"
	}
	if d.Flaw != "" {
		scene = " (" + d.Flaw + ")"
	}
	if slices.Contains(p.Program.Functions(), "hipStreamBeginCapture") {
		scene += " in a program that captures"
	}
	bad := d.Values[d.Witnesses()[0]]
	switch d.Sign {
	case Crash:
		return call + " crashes" + scene, call + " does not crash" + scene + "."
	case Hang:
		return call + " hangs" + scene, call + " does not hang" + scene + "."
	case Bytes:
		return "memory holds wrong bytes after " + call + scene, "memory holds the right bytes after " + call + scene + "."
	case Check:
		if !strings.Contains(d.Note, " hip") { // It names no function.
			scene = " after " + call + scene
		}
		return d.Note + " is wrong" + scene, d.Note + " is right" + scene + "."
	case Status:
		return fmt.Sprintf("%s gives %s%s", call, bad, scene),
			fmt.Sprintf("%s gives %s%s.", call, d.want.Describe(d.Function), scene)
	}
	return fmt.Sprintf("%s gives %s as %s%s", call, bad, d.Note, scene),
		fmt.Sprintf("%s gives %s as %s%s.", call, d.Expected(), d.Note, scene)
}
