// Package wire holds the two protocols inside a run, both JSON lines: the
// events that a case process sends to its supervisor, and the requests and
// replies between the harness and the supervisor. Neither is stored, and both
// ends come from one build, so neither needs a version.
package wire

import "github.com/hipmatrix/hipmatrix/results"

// EventFD is the descriptor on which a case process writes events. EventFDVariable tells C code its number.
const (
	EventFD         = 3
	EventFDVariable = "HIPMATRIX_EVENT_FD"
)

// HashVariable tells a case process the hash under which its verdict will be filed. A probe with
// another definition of the case, as after an upgrade in the middle of a run, gives none.
const HashVariable = "HIPMATRIX_CASE_HASH"

// HealthCase is the id of the check that opens every cell. It sends an
// Inventory event, then passes if the device does simple work. Its verdict is
// Unsupported if the runtime loads but accepts no device.
const HealthCase = "health"

// Kind says what an event reports.
type Kind string

// The kinds of event. The virtual GPU sends those from Skip on.
const (
	// Call comes before each call: a process says nothing after a hang or crash.
	// results.CallExit is announced last and never returns.
	Call Kind = "call"
	// Return comes after the call of the same Thread.
	Return Kind = "return"
	// Verdict is what the case found. It stands only once the process has exited with status 0.
	Verdict Kind = "verdict"
	// Inventory describes the runtime and the device.
	Inventory Kind = "inventory"
	// Signal says which Thread of a program got a fatal signal. Thread 0 is one that has never called HIP.
	Signal Kind = "signal"
	// Skip means that something was not modelled. It outranks the verdict and the way the process ends.
	Skip Kind = "skip"
	// Error is a fault of the rig. It outranks everything.
	Error Kind = "error"
	// Provisional means that the result depends on the virtual GPU's model of what lies below HIP.
	Provisional Kind = "provisional"
	// Inexact is Provisional for any result but a pass: a kernel used arithmetic that hardware does differently.
	Inexact Kind = "inexact"
	// Working comes a few times a second while an interpreted kernel gets somewhere, and says how far it is.
	Working Kind = "working"
	// Busy comes a few times a second while the GPU begins one kernel, copy or fill after another, or works off a
	// backlog of packets.
	Busy Kind = "busy"
)

// Event is one line, written with one write call so that threads never mix theirs.
type Event struct {
	Kind   Kind   `json:"event"`
	Thread int    `json:"thread,omitempty"` // pairs Call and Return where a case has several threads
	Call   string `json:"call,omitempty"`   // Call; for a Verdict, the call that it is about
	Args   string `json:"args,omitempty"`   // Call
	Status string `json:"status,omitempty"` // Return; never empty
	Out    string `json:"out,omitempty"`    // Return

	Outcome  results.Outcome `json:"outcome,omitempty"` // Verdict: Pass, Fail, Missing, Skip or Unsupported
	Observed string          `json:"observed,omitempty"`
	Expected string          `json:"expected,omitempty"`
	Text     string          `json:"text,omitempty"` // the reason, for Verdict and the kinds from Skip on

	Found *Found `json:"found,omitempty"` // Inventory

	// Transcript may come with any kind. It holds what a transcribed program has done since the last event.
	Transcript []Entry `json:"transcript,omitempty"`
}

// Entry says that a program of steps has begun a step, or what that step gave.
type Entry struct {
	Step  int    `json:"s"`           // counted from 0 in the order of the program's text
	Value string `json:"v,omitempty"` // a call's status or an observed value; empty when the step begins
}

// Found is what the health check learned. A later one replaces an earlier one,
// so the check can report the library before it risks touching the device.
type Found struct {
	results.Inventory
	Library       string `json:"library"`                  // the loaded file's path
	Version       int    `json:"version"`                  // hipRuntimeGetVersion
	DriverVersion int    `json:"driver_version,omitempty"` // CUDA only: cudaDriverGetVersion
	Devices       int    `json:"devices"`
	Arch          string `json:"arch,omitempty"` // of device 0, without features: "gfx90a", or "sm_90" for CUDA
	Product       string `json:"product,omitempty"`
	Integrated    bool   `json:"integrated,omitempty"` // the device shares the host's memory
	FreeMemory    uint64 `json:"free_memory,omitempty"`
	TotalMemory   uint64 `json:"total_memory,omitempty"`
	GPUs          []GPU  `json:"gpus,omitempty"` // only from SurveyCase
}
