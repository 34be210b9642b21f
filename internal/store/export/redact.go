package export

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// redactor builds each record anew from the fields that it knows, so a field
// that is added to the journal stays at home until it is named here.
type redactor struct {
	Params
	*scrubber
	hosts   map[string]string // pseudonyms by label
	exposed map[string]bool
}

func (r *redactor) record(in results.Record) results.Record {
	out := results.Record{Format: in.Format, Exported: true}
	switch {
	case in.Header != nil:
		h := in.Header
		r.notice(h.ID, h.Run)
		out.Header = &results.Header{ID: h.ID, Run: h.Run, Started: h.Started.UTC(), Host: r.hosts[h.Host], Plan: digest.FindString(h.Plan), Version: r.words(h.Version)}
		if r.KeepHosts {
			out.Header.Host = h.Host
		}
	case in.Case != nil:
		out.Case = r.definition(*in.Case)
	case in.Cell != nil:
		out.Cell = r.cell(*in.Cell)
	case in.Launch != nil:
		out.Launch = &results.Launch{Cell: in.Launch.Cell, Case: in.Launch.Case}
	case in.Entry != nil:
		out.Entry = &results.Entry{Cell: in.Entry.Cell, Case: in.Entry.Case, Finding: r.finding(in.Entry.Finding)}
	case in.End != nil:
		out.End = &results.End{Time: in.End.Time.UTC(), Complete: in.End.Complete}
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

func (r *redactor) definition(in results.Case) *results.Case {
	r.learnPath(in.Source)
	r.notice(in.ID, in.Workaround)
	out := &results.Case{
		ID: in.ID, Hash: in.Hash, Workaround: in.Workaround, Repeats: in.Repeats, Exhausts: in.Exhausts,
		Env: r.variables(in.Env), Layer: results.Layer(r.text(string(in.Layer))),
		Claim: r.text(in.Claim), Source: r.text(in.Source), Functions: r.texts(in.Functions), CUDA: r.text(in.CUDA),
		Expect: r.texts(in.Expect), Reject: r.texts(in.Reject), Timeout: r.text(in.Timeout),
	}
	// Without a public source, the reproducer is the user's own code. Code is never sent altered.
	if isPublic(in.Source) {
		out.Source = in.Source
		if r.words(in.Reproducer) == in.Reproducer {
			out.Reproducer = in.Reproducer
		}
	}
	return out
}

var publicDomains = []string{"amd.com", "debian.org", "freedesktop.org", "github.com", "gitlab.com", "julialang.org", "kernel.org", "llvm.org", "nvidia.com", "pytorch.org"}

func isPublic(source string) bool {
	address, err := url.Parse(source)
	return err == nil && address.Scheme == "https" && address.User == nil && address.RawQuery == "" && !strings.ContainsAny(source, " \t") &&
		slices.ContainsFunc(publicDomains, func(domain string) bool { return strings.HasSuffix("."+address.Host, "."+domain) })
}

var (
	publicImage = regexp.MustCompile(`^(docker\.io/)?rocm/[a-z0-9._-]+:[\w.-]+$`)
	productName = regexp.MustCompile(`^(AMD|Radeon|NVIDIA) [\w ()/-]+$`)
	digest      = regexp.MustCompile(`(sha256:)?\b[0-9a-f]{8,64}$`)
)

func (r *redactor) cell(in results.CellRecord) *results.CellRecord {
	r.learnPath(in.Library)
	r.notice(in.Build, in.Driver, in.Variant)
	out := &results.CellRecord{N: in.N, Cell: in.Cell, Identity: results.Identity{
		Environment: r.variables(in.Environment), HIPVersion: in.HIPVersion, Label: r.text(in.Label),
		Library: r.text(in.Library), LibraryHash: digest.FindString(in.LibraryHash), ImageID: digest.FindString(in.ImageID),
		Kernel: r.words(in.Kernel), Executor: r.text(in.Executor), OutsideSupport: r.text(in.OutsideSupport),
		Fingerprint: digest.FindString(in.Fingerprint),
		Product:     r.text(in.Product),
	}}
	if productName.MatchString(in.Product) {
		out.Product = in.Product // even if the host is called after its GPU
	}
	if out.Library != in.Library {
		out.Library = r.text(path.Base(strings.ReplaceAll(in.Library, `\`, "/")))
	}
	if publicImage.MatchString(in.Image) {
		out.Image = r.words(in.Image)
	}
	out.Symbols = r.texts(in.Symbols)
	out.Attributes = map[string]int64{}
	for name, value := range in.Attributes {
		out.Attributes[r.text(name)] = value
	}
	return out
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
		out = append(out, variable)
	}
	return out
}

func (r *redactor) finding(in results.Finding) results.Finding {
	out := results.Finding{
		Outcome: in.Outcome, Provisional: in.Provisional, Time: in.Time.UTC(), Millis: in.Millis,
		Caveat: r.text(in.Caveat), Call: r.text(in.Call), Verdict: r.outcome(in.Verdict), Signal: r.text(in.Signal),
		Reason: r.reason(in.Outcome, in.Reason), Observed: r.text(in.Observed), Expected: r.text(in.Expected),
	}
	for _, a := range in.Attempts {
		out.Attempts = append(out.Attempts, results.Attempt{Outcome: r.outcome(a.Outcome), Call: r.text(a.Call), Reason: r.reason(a.Outcome, a.Reason), Count: a.Count})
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
		return "the rig failed; its message was not exported"
	}
	return r.text(text)
}
