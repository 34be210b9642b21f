package results

import "slices"

// Outcome is the verdict on one case in one cell.
type Outcome string

// The outcomes. Only those for which IsEvidence is true say anything about ROCm.
const (
	Pass        Outcome = "pass"        // the claim holds
	Fail        Outcome = "fail"        // it does not
	Crash       Outcome = "crash"       // the process died in a call, or in the runtime's teardown
	Hang        Outcome = "hang"        // a call did not return, in two runs
	Missing     Outcome = "missing"     // the release lacks a function that the case needs
	Flaky       Outcome = "flaky"       // repeats disagree
	Unsupported Outcome = "unsupported" // the release does not accept the GPU
	Skip        Outcome = "skip"        // the device lacks what the case needs
	Error       Outcome = "error"       // hipmatrix or the machine failed
)

// Outcomes lists every outcome, in the order in which views show them.
func Outcomes() []Outcome {
	return []Outcome{Pass, Fail, Crash, Hang, Missing, Flaky, Unsupported, Skip, Error}
}

// Valid reports whether o is one of the outcomes.
func (o Outcome) Valid() bool { return slices.Contains(Outcomes(), o) }

// IsEvidence reports whether o tells if the claim holds.
func (o Outcome) IsEvidence() bool { return o.Valid() && o != Unsupported && o != Skip && o != Error }
