package results

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// Layer says which part of the stack decides a case.
type Layer string

// The layers.
const (
	LayerRuntime Layer = "runtime" // libamdhip64 itself, so a virtual GPU can show it
	LayerBelow   Layer = "below"   // ROCr, the driver or the silicon, so a virtual result is provisional
)

// File is a file that a reproducer is built with.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Base64 holds a data file that is not text, whose Text is empty.
	Base64 string `json:"base64,omitempty"`
}

// Content returns the file's bytes.
func (f File) Content() []byte {
	if f.Base64 == "" {
		return []byte(f.Text)
	}
	content, _ := base64.StdEncoding.DecodeString(f.Base64) // Only a file that was just read is ever run.
	return content
}

// Case is the definition of one claim about the runtime.
type Case struct {
	ID     string `json:"case"` // "area/name"
	Claim  string `json:"claim"`
	Source string `json:"source"` // where the claim was made in public, usually a URL
	Layer  Layer  `json:"layer"`
	// Functions are the HIP functions that the claim is about, without those that only set the scene.
	Functions []string `json:"functions,omitempty"`
	// Workaround is the id of the case that runs the known way around a failure of this one.
	Workaround string `json:"workaround,omitempty"`
	// Env holds the NAME=value variables under which the case runs.
	Env []string `json:"env,omitempty"`
	// Repeats is how often a racy case runs; 0 means once.
	Repeats int `json:"repeats,omitempty"`
	// Exhausts marks a case that takes all or most of the device's memory.
	Exhausts bool `json:"exhausts,omitempty"`
	// CUDA says why HIP is held to the claim although CUDA does not meet it.
	CUDA string `json:"cuda,omitempty"`
	// Found marks a case about a fault that hipmatrix's fuzzer found. Its Source is then what promises the behaviour.
	Found bool `json:"found,omitempty"`
	// Reproducer is a standalone C or C++ program that exits with 0 if the claim holds.
	Reproducer string `json:"reproducer,omitempty"`
	// Expect and Reject are the patterns by which a user's reproducer is judged besides, and Timeout its deadline, such as "1m30s".
	Expect  []string `json:"expect,omitempty"`
	Reject  []string `json:"reject,omitempty"`
	Timeout string   `json:"timeout,omitempty"`
	// With are the other files of a user's reproducer, Flags what its compiler is given, and Args what it is run with.
	With  []File   `json:"with,omitempty"`
	Flags []string `json:"flags,omitempty"`
	Args  []string `json:"args,omitempty"`
	// Targets are the CMake targets to which a project's build is narrowed.
	Targets []string `json:"targets,omitempty"`
	// Packages are the Debian packages that are added for a project or a command.
	Packages []string `json:"packages,omitempty"`
	// Public marks a user's case whose code and source an export may send. It does not count in the hash.
	Public bool `json:"public,omitempty"`
	// Hash changes when what the case does or checks changes, and not with its wording.
	Hash string `json:"hash"`
}

// Area returns the part of the id before the slash.
func (c Case) Area() string {
	area, _, _ := strings.Cut(c.ID, "/")
	return area
}

// Device is the kind of GPU behind a result.
type Device string

// The kinds of GPU.
const (
	Physical Device = "physical"
	Virtual  Device = "virtual"
)

// Runtime is the library that a cell measures.
type Runtime string

// The runtimes. CUDA is a reference and never evidence about ROCm.
const (
	HIP  Runtime = "hip"
	CUDA Runtime = "cuda"
)

// Builds with a meaning of their own; a configuration may name others.
const (
	BuildAMD    = "amd"
	BuildDebian = "debian"
	BuildDriver = "driver" // the runtime that AMD's Windows driver installs
)

// DriverVirtual is the driver of a plain virtual GPU. Another version of the kernel
// interface and the names of profiles follow it: "virtual+kfd-1.14", "virtual+vmm-fails".
const DriverVirtual = "virtual"

// FormerModel is the Identity.Model of the virtual GPU that took the place of ROCr, and so
// showed only what libamdhip64 decides. Its journals name no model; reading one fills it in.
const FormerModel = "rocr"

// Cell is one build of a release on one GPU with one operating system, driver and environment.
// Results of equal cells replace each other; those of different cells never do.
type Cell struct {
	ROCm    string  `json:"rocm"`  // the measured release as X.Y.Z, or a prerelease; empty for CUDA
	Build   string  `json:"build"` // who built it
	GPU     string  `json:"gpu"`   // "gfx90a", "virtual:gfx1101+vmm-fails" or "cuda"
	Arch    string  `json:"arch"`
	Device  Device  `json:"device"`
	Driver  string  `json:"driver"` // "amdgpu-dkms 6.12.12", "in-tree 6.8.0-45-generic", "virtual"
	Runtime Runtime `json:"runtime"`
	Variant string  `json:"variant,omitempty"` // a named set of environment variables
	OS      OS      `json:"os"`
}

// Profiled reports whether the cell is a virtual GPU under a profile: a stated
// what-if about the driver or device, not a measurement of one. A version of the
// kernel interface is a driver, and no profile.
func (c Cell) Profiled() bool { return c.Device == Virtual && !plainDriver().MatchString(c.Driver) }

var plainDriver = lazyregexp.New(`^` + DriverVirtual + `(\+kfd-\d+\.\d+)?$`)

// String names the cell for messages.
func (c Cell) String() string {
	if c.Runtime == CUDA {
		return "CUDA on " + c.Arch
	}
	name := c.ROCm + " (" + c.Build + ") on " + c.GPU
	if c.OS != Linux {
		name += " for " + c.OS.Title()
	}
	if c.Device == Physical {
		name += " with " + c.Driver
	}
	if c.Variant != "" {
		name += ", variant " + c.Variant
	}
	return name
}

// Compare orders cells: HIP before CUDA, Linux before Windows, physical before virtual, then by GPU,
// driver, variant, release and build.
func (c Cell) Compare(d Cell) int {
	return cmp.Or(
		cmp.Compare(d.Runtime, c.Runtime), cmp.Compare(c.OS, d.OS), cmp.Compare(c.Device, d.Device),
		cmp.Compare(len(c.Arch), len(d.Arch)), cmp.Compare(c.Arch, d.Arch), // gfx90a before gfx1030
		cmp.Compare(c.GPU, d.GPU), cmp.Compare(c.Driver, d.Driver), cmp.Compare(c.Variant, d.Variant),
		CompareReleases(c.ROCm, d.ROCm), cmp.Compare(c.Build, d.Build))
}

// Identity is what exactly was measured in a cell during one run.
type Identity struct {
	HIPVersion  int    `json:"hip_version"`     // as hipRuntimeGetVersion gives it (CUDA: 13000 for 13.0); 0 if the runtime never started
	Label       string `json:"label,omitempty"` // the release that the configuration claimed, if it was another
	Library     string `json:"library,omitempty"`
	LibraryHash string `json:"library_hash,omitempty"`
	Image       string `json:"image,omitempty"`
	ImageID     string `json:"image_id,omitempty"`
	Kernel      string `json:"kernel,omitempty"`
	Product     string `json:"product,omitempty"`
	Executor    string `json:"executor,omitempty"`
	// SHA256 is the checksum of the archive that the runtime came from, in lower-case hexadecimal.
	SHA256 string `json:"sha256,omitempty"`
	// Wine is the version of Wine under which the cell was measured; see [CellRecord.FileUnderWine].
	Wine string `json:"wine,omitempty"`
	// ROCr is the release of the ROCr runtime under the HIP library, as X.Y.Z. It need not be the cell's release.
	ROCr string `json:"rocr,omitempty"`
	// KFD is the version of the driver's kernel interface, such as "1.14".
	KFD string `json:"kfd,omitempty"`
	// Devices is how many virtual GPUs the cell had, if more than one.
	Devices int `json:"devices,omitempty"`
	// Model names the design of virtual GPU that was used; see FormerModel. It is empty on a physical GPU.
	Model string `json:"model,omitempty"`
	// Environment holds the variables of the cell's variant.
	Environment []string `json:"environment,omitempty"`
	// Limits are the resource limits that the cell's jobs ran under, such as "stack=8MiB".
	Limits []string `json:"limits,omitempty"`
	// OutsideSupport says why AMD does not support this pair of driver and release.
	OutsideSupport string `json:"outside_support,omitempty"`
	// Fingerprint covers the runtime, the device and the limits: while it and a case's hash stay, so should the result.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Inventory is what a cell offers, as its health check found it.
type Inventory struct {
	Symbols    []string         `json:"symbols,omitempty"`    // exported hip* functions, sorted
	Attributes map[string]int64 `json:"attributes,omitempty"` // by hipDeviceAttribute* name
	// Declared holds the names in the runtime's headers, packed as docs/formats.md says. It is empty if they are not known.
	Declared string `json:"declared,omitempty"`
}

// Exports reports whether the runtime offers a function, and whether the inventory can tell. The hiprtc functions
// moved to a library of their own, which the first release of hipmatrix did not read and an installation may lack.
// Nor did it list the few functions that some releases export only under a C++ name.
func (in Inventory) Exports(function string) (exported, known bool) {
	const ownLibrary = "hiprtc"
	if _, found := slices.BinarySearch(in.Symbols, function); found {
		return true, true
	}
	if strings.HasPrefix(function, ownLibrary) {
		at, _ := slices.BinarySearch(in.Symbols, ownLibrary)
		return false, at < len(in.Symbols) && strings.HasPrefix(in.Symbols[at], ownLibrary)
	}
	if slices.Contains(mangledFunctions, function) {
		_, listsMangled := slices.BinarySearch(in.Symbols, mangledFunctions[0])
		return false, listsMangled
	}
	return false, len(in.Symbols) > 0
}

// mangledFunctions have only a C++ name in some releases. Every release has the first under one name or the other.
var mangledFunctions = []string{
	"hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel", "hipCreateSurfaceObject", "hipDestroySurfaceObject",
}

// Call is one line of a call trace.
type Call struct {
	Name   string `json:"name"`
	Args   string `json:"args,omitempty"`
	Status string `json:"status,omitempty"` // empty if the call never returned
	Out    string `json:"out,omitempty"`
	// Omitted counts the calls before this one that were left out of a long trace.
	Omitted int `json:"omitted,omitempty"`
}

// CallExit stands in Finding.Call for the runtime's teardown after the case.
const CallExit = "exit"

// Attempt is one of several runs of a case.
type Attempt struct {
	Outcome Outcome `json:"outcome"`
	Call    string  `json:"call,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	Count   int     `json:"count"` // how many runs ended so
}

// Finding is what running one case in one cell showed.
type Finding struct {
	Outcome Outcome `json:"outcome"`
	// Provisional marks a virtual result that needs hardware to confirm; Caveat says why.
	Provisional bool   `json:"provisional"`
	Caveat      string `json:"caveat,omitempty"`
	// Call is the call that crashed, hung, was missing or gave the wrong answer.
	Call string `json:"call"`
	// InProgress names each function that was in progress at a hang or crash, oldest first, if several calls were.
	InProgress []string `json:"in_progress,omitempty"`
	// Verdict is what the case had found before it crashed or hung in its clean-up or in exit.
	Verdict   Outcome   `json:"verdict,omitempty"`
	Signal    string    `json:"signal,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	Observed  string    `json:"observed,omitempty"`
	Expected  string    `json:"expected,omitempty"`
	Attempts  []Attempt `json:"attempts,omitempty"` // present if the case ran more than once
	Trace     []Call    `json:"trace,omitempty"`
	Output    string    `json:"output,omitempty"`
	KernelLog []string  `json:"kernel_log,omitempty"`
	Time      time.Time `json:"time"` // when the case ended
	Millis    int64     `json:"millis,omitempty"`
}

// Summary gives the outcome in a few words: "hang in hipStreamDestroy",
// "failed, then crashed in exit".
func (f Finding) Summary() string {
	if f.Outcome != Crash && f.Outcome != Hang {
		return string(f.Outcome)
	}
	past := map[Outcome]string{Pass: "passed", Fail: "failed", Crash: "crashed", Hang: "hung"}
	text := string(f.Outcome)
	if before := past[f.Verdict]; before != "" {
		text = before + ", then " + past[f.Outcome]
	}
	if f.Call != "" {
		text += " in " + f.Call
	}
	return text
}

// RefusedByDriver reports whether the release accepts the GPU and cannot work with it on that driver, which the kernel
// then logs. That is a finding about the release, where any other unsupported result is only a GPU that it never knew.
func (f Finding) RefusedByDriver() bool {
	return f.Outcome == Unsupported && (len(f.KernelLog) > 0 || strings.Contains(f.Reason, "queue"))
}

// SameAs reports whether f and g are the same kind of result: the same outcome
// and, for a crash or hang, in the same call.
func (f Finding) SameAs(g Finding) bool {
	return f.Outcome == g.Outcome && (f.Outcome != Crash && f.Outcome != Hang || f.Call == g.Call)
}

// Result is a finding with its place and origin. Its JSON is one flat object.
type Result struct {
	Case string `json:"case"`
	Cell
	Identity
	Finding
	Run      string `json:"run"`
	CaseHash string `json:"case_hash"`
	// Outdated marks a result of an older definition of the case than the store's newest.
	Outdated bool `json:"outdated,omitempty"`
	// Later is a newer attempt that gave no evidence, and so did not replace this result.
	Later *Finding `json:"later,omitempty"`
	// Earlier is a failure of an older definition of the case, beside a result that is no evidence and so mends nothing.
	Earlier *Finding `json:"earlier,omitempty"`
	// Hosts is set if machines with this same cell disagree. The result is then the gravest of theirs.
	Hosts []HostOutcome `json:"hosts,omitempty"`
	// Misdated marks a result whose Time is wrong, because its machine's clock ran ahead.
	Misdated bool `json:"misdated,omitempty"`
}

// HostOutcome is how a case ended on one machine.
type HostOutcome struct {
	Host    string  `json:"host"`
	Outcome Outcome `json:"outcome"`
	Call    string  `json:"call,omitempty"`
}

// Finding returns the outcome as a finding without details.
func (h HostOutcome) Finding() Finding { return Finding{Outcome: h.Outcome, Call: h.Call} }

// Disagreement says how the hosts differ, as in "fail on n1, pass on n2". It is empty if they agree.
func (r Result) Disagreement() string {
	var parts []string
	for _, host := range r.Hosts {
		parts = append(parts, host.Finding().Summary()+" on "+host.Host)
	}
	return strings.Join(parts, ", ")
}

// Settled reports whether the result needs no second look while its case, runtime and device stay the same.
func (r Result) Settled() bool { return r.Outcome != Error && !r.Misdated && len(r.Hosts) == 0 }

// Key identifies the place of a result in the matrix.
type Key struct {
	Case string
	Cell Cell
}

// Key returns the place of r.
func (r Result) Key() Key { return Key{r.Case, r.Cell} }

// Compare orders results by case, then by cell.
func (r Result) Compare(s Result) int {
	if order := cmp.Compare(r.Case, s.Case); order != 0 {
		return order
	}
	return r.Cell.Compare(s.Cell)
}

// String names the result for messages.
func (r Result) String() string { return r.Case + " in " + r.Cell.String() + ": " + r.Summary() }
