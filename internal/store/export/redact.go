package export

import (
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

// redactor builds each record anew from the fields that it knows, so a field
// that is added to the journal stays at home until it is named here.
type redactor struct {
	Params
	*scrubber
	hosts   map[string]string // pseudonyms by label
	exposed map[string]bool
	// privateCode holds, by case, the code that stays at home.
	privateCode map[string]code
}

func newRedactor(p Params) *redactor {
	return &redactor{
		Params: p, scrubber: newScrubber(p.Redact, p.Private),
		hosts: map[string]string{}, exposed: map[string]bool{}, privateCode: map[string]code{},
	}
}

func (r *redactor) record(in results.Record) results.Record {
	out := results.Record{Format: in.Format, Exported: true}
	switch {
	case in.Header != nil:
		h := in.Header
		r.notice(h.ID, h.Run)
		out.Header = &results.Header{
			ID: h.ID, Run: h.Run, Started: h.Started.UTC(), Host: r.hosts[h.Host],
			Plan: r.digest(h.Plan), Version: r.words(h.Version),
		}
		if r.KeepHosts && r.asked.remove(h.Host) == h.Host {
			out.Header.Host = h.Host
		}
	case in.Clock != nil:
		out.Clock = r.clock(*in.Clock)
	case in.Case != nil:
		out.Case = r.definition(*in.Case)
	case in.Cell != nil:
		out.Cell = r.cell(*in.Cell)
	case in.Launch != nil:
		out.Launch = &results.Launch{Cell: in.Launch.Cell, Case: in.Launch.Case}
	case in.Entry != nil:
		finding := r.finding(in.Entry.Finding, r.privateCode[in.Entry.Case])
		out.Entry = &results.Entry{Cell: in.Entry.Cell, Case: in.Entry.Case, Finding: finding}
	case in.End != nil:
		out.End = &results.End{Time: in.End.Time.UTC(), Complete: in.End.Complete}
	}
	return out.Versioned()
}

// clock leaves out journals whose ids hold something private. They need not be among those that are sent.
func (r *redactor) clock(in results.Clock) *results.Clock {
	out := &results.Clock{Ahead: map[string]time.Time{}}
	for id, latest := range in.Ahead {
		if r.text(id) == id {
			out.Ahead[id] = latest.UTC()
		}
	}
	return out
}

// notice reports names that must stay as they are although they hold something private.
func (r *redactor) notice(names ...string) {
	for _, name := range names {
		if r.words(name) != name {
			r.exposed[name] = true
		}
	}
}

var (
	publicImage = regexp.MustCompile(`^(docker\.io/)?rocm/[a-z0-9._-]+:[\w.-]+$`)
	productName = regexp.MustCompile(`^(AMD|Radeon|NVIDIA) [\w ()/-]+$`)
	hipFunction = regexp.MustCompile(`^hip(rtc)?[A-Z]\w*$`)
	digest      = regexp.MustCompile(`(sha256:)?\b[0-9a-f]{8,64}$`)
)

func (r *redactor) cell(in results.CellRecord) *results.CellRecord {
	r.learnPath(in.Library)
	r.notice(in.Build, in.Driver, in.Variant)
	out := &results.CellRecord{N: in.N, Cell: in.Cell, Identity: results.Identity{
		Environment: r.variables(in.Environment), HIPVersion: in.HIPVersion, Label: r.text(in.Label),
		Library: r.text(in.Library), LibraryHash: r.digest(in.LibraryHash), ImageID: r.digest(in.ImageID),
		Kernel: r.words(in.Kernel), Executor: r.text(in.Executor), OutsideSupport: r.text(in.OutsideSupport),
		Fingerprint: r.digest(in.Fingerprint),
		Product:     r.text(in.Product),
		ROCr:        r.text(in.ROCr), KFD: r.text(in.KFD), Model: r.text(in.Model),
		Limits: r.texts(in.Limits), Devices: in.Devices,
		SHA256: r.digest(in.SHA256), Wine: r.text(in.Wine),
	}}
	if productName.MatchString(in.Product) {
		out.Product = r.asked.remove(in.Product) // even if the host is called after its GPU
	}
	if out.Library != in.Library {
		out.Library = r.text(path.Base(strings.ReplaceAll(in.Library, `\`, "/")))
	}
	if publicImage.MatchString(in.Image) {
		out.Image = r.words(in.Image)
	}
	for _, symbol := range in.Symbols {
		out.Symbols = append(out.Symbols, r.symbol(symbol))
	}
	out.Declared = r.declared(in.Declared)
	out.Attributes = map[string]int64{}
	for name, value := range in.Attributes {
		out.Attributes[r.text(name)] = value
	}
	return out
}

// digest keeps only a hash, and only one that does not happen to hold a word of --redact.
func (r *redactor) digest(text string) string {
	if hash := digest.FindString(text); r.asked.remove(hash) == hash {
		return hash
	}
	return ""
}

// symbol leaves the name of a function of HIP as it is. Altered, it would say that the release lacks the function.
func (r *redactor) symbol(name string) string {
	if hipFunction.MatchString(name) {
		return name
	}
	return r.text(name)
}

var runtimeSetting = regexp.MustCompile(`^(AMD|CUDA|DEBUG|GPU|HIP|HSA|ROC|ROCM|ROCR)_\w+=([\d.,-]{0,12}|0x[[:xdigit:]]{1,8}|(?i:true|false|on|off))$`)

// variables keeps the runtime's own switches. Of any other variable it keeps the
// name, and removes the value here and wherever else it turns up.
func (r *redactor) variables(in []string) []string {
	var out []string
	for _, variable := range in {
		name, value, _ := strings.Cut(variable, "=")
		if !runtimeSetting.MatchString(variable) || secretName.MatchString(name) {
			r.learnSecret(value)
			variable = r.text(name) + "=" + removed
		}
		out = append(out, r.asked.remove(variable))
	}
	return out
}

func (r *redactor) finding(in results.Finding, private code) results.Finding {
	in.Output, in.Reason = private.removeFrom(in.Output), private.removeFrom(in.Reason)
	in.Observed = private.removeFrom(in.Observed)
	out := results.Finding{
		Outcome: in.Outcome, Provisional: in.Provisional, Time: in.Time.UTC(), Millis: in.Millis,
		Caveat: r.text(in.Caveat), Call: r.text(in.Call), Verdict: r.outcome(in.Verdict), Signal: r.text(in.Signal),
		Reason: r.reason(in.Outcome, in.Reason), Observed: r.text(in.Observed), Expected: r.text(in.Expected),
		InProgress: r.texts(in.InProgress),
	}
	for _, a := range in.Attempts {
		out.Attempts = append(out.Attempts, results.Attempt{
			Outcome: r.outcome(a.Outcome), Call: r.text(a.Call), Count: a.Count,
			Reason: r.reason(a.Outcome, private.removeFrom(a.Reason)),
		})
	}
	for _, c := range in.Trace {
		out.Trace = append(out.Trace, results.Call{Name: r.text(c.Name), Args: r.text(c.Args), Status: r.text(c.Status), Out: r.text(c.Out), Omitted: c.Omitted})
	}
	if r.KeepLogs {
		out.Output, out.KernelLog = r.text(in.Output), r.texts(in.KernelLog)
	}
	return out
}

func (r *redactor) outcome(in results.Outcome) results.Outcome {
	if !in.Valid() {
		return ""
	}
	return in
}

// reason drops the rig's messages, which quote daemons, registries and schedulers.
func (r *redactor) reason(outcome results.Outcome, text string) string {
	if outcome == results.Error && text != "" && !r.KeepLogs {
		return "hipmatrix or the machine failed; the message was not exported"
	}
	return r.text(text)
}
