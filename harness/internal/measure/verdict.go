package measure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// rechecks is how many more runs a result gets when it differs from the baseline.
const rechecks = 2

func stamped(f results.Finding) results.Finding {
	f.Time = time.Now().UTC()
	return f
}

func fault(err error) results.Finding {
	return stamped(results.Finding{Outcome: results.Error, Reason: err.Error()})
}

func skipped(reason string) results.Finding {
	return stamped(results.Finding{Outcome: results.Skip, Reason: reason})
}

// verdict runs a case as often as it takes, and folds the runs into one finding.
func (c *cell) verdict(ctx context.Context, p config.Program, job wire.Job) results.Finding {
	var runs []results.Finding
	repeat := func(times int) {
		for goal := len(runs) + times; len(runs) < goal && (len(runs) == 0 || runs[len(runs)-1].Outcome.IsEvidence()); {
			runs = append(runs, c.confirmed(ctx, job)...)
		}
	}
	repeat(max(1, cmp.Or(c.Repeat, p.Repeats)))
	if c.Recheck != nil && c.Recheck(results.Result{Case: p.ID, Cell: c.identity.Cell, Identity: c.identity.Identity, Finding: c.mark(p, fold(runs)), CaseHash: p.Hash}) {
		repeat(rechecks)
	}
	finding := c.mark(p, fold(runs))
	if c.Profiles && c.Target.Virtual != nil && !c.identity.Profiled() && finding.Outcome.IsEvidence() {
		finding = c.underProfiles(ctx, job, finding)
	}
	if err := ctx.Err(); err != nil && (len(runs) > 1 || c.Profiles) {
		return fault(err) // some of its runs are missing
	}
	return finding
}

// mark makes a virtual finding provisional if its case is decided below HIP.
func (c *cell) mark(p config.Program, f results.Finding) results.Finding {
	if c.Target.Virtual != nil && p.Layer == results.LayerBelow && f.Outcome != results.Error {
		f.Provisional, f.Caveat = true, "the case is decided below the HIP runtime, where the virtual GPU is only a model"
	}
	return f
}

// confirmed runs a job once, or twice if it hangs. The first run has half the
// call's deadline, which makes a true hang cheap and leaves a slow call its full time.
func (c *cell) confirmed(ctx context.Context, job wire.Job) []results.Finding {
	hurried := job
	hurried.CallDeadline /= 2
	first := c.attempt(ctx, hurried)
	if first.Outcome != results.Hang {
		return []results.Finding{first.Finding}
	}
	second := c.attempt(ctx, job)
	switch {
	case second.Outcome == results.Error:
		first.Reason = fmt.Sprintf("a %s could not be confirmed: %s", first.Summary(), second.Reason)
		first.Outcome, first.Verdict = results.Error, ""
		return []results.Finding{first.Finding}
	case second.Outcome == results.Hang:
		first.Call = second.Call // a slow call may have stopped the first run early
	case second.Slow[first.Call] >= hurried.CallDeadline/8 || time.Duration(second.Millis)*time.Millisecond >= job.CaseDeadline/2:
		return []results.Finding{second.Finding} // it is slow, and the first run met the deadline by chance
	}
	return []results.Finding{first.Finding, second.Finding}
}

// attempt runs one process.
func (c *cell) attempt(ctx context.Context, job wire.Job) wire.Attempt {
	if c.Target.Virtual == nil {
		return c.attemptOnHardware(ctx, job)
	}
	if !acquire(ctx, c.slots) {
		return wire.Attempt{Finding: fault(ctx.Err())}
	}
	defer func() { <-c.slots }()
	return c.ask(ctx, job)
}

func (c *cell) ask(ctx context.Context, job wire.Job) wire.Attempt {
	reply, err := c.session.Ask(ctx, wire.Request{Job: &job})
	if err != nil {
		return wire.Attempt{Finding: fault(err)}
	}
	c.record.spent(reply.Attempt.CPU)
	return *reply.Attempt
}

// fold makes one finding of a case's runs. It keeps the details of the last run that did not pass.
func fold(runs []results.Finding) results.Finding {
	evidence := slices.DeleteFunc(slices.Clone(runs), func(f results.Finding) bool { return !f.Outcome.IsEvidence() })
	last := runs[len(runs)-1]
	// Passes that were cut short do not show that the remaining repeats would have passed.
	if len(runs) == 1 || !last.Outcome.IsEvidence() && !slices.ContainsFunc(evidence, func(f results.Finding) bool { return f.Outcome != results.Pass }) {
		return last
	}
	finding, caveat := evidence[0], ""
	var attempts []results.Attempt
	for _, f := range evidence {
		if f.Outcome != results.Pass {
			finding = f
		}
		caveat = cmp.Or(caveat, f.Caveat)
		i := slices.IndexFunc(attempts, func(a results.Attempt) bool { return f.SameAs(results.Finding{Outcome: a.Outcome, Call: a.Call}) })
		if i < 0 {
			i, attempts = len(attempts), append(attempts, results.Attempt{Outcome: f.Outcome, Call: f.Call, Reason: f.Reason})
		}
		attempts[i].Count++
	}
	finding.Attempts, finding.Time = attempts, last.Time
	finding.Provisional, finding.Caveat = caveat != "", caveat
	if len(attempts) > 1 {
		var counts []string
		for _, a := range attempts {
			counts = append(counts, fmt.Sprintf("%d × %s", a.Count, results.Finding{Outcome: a.Outcome, Call: a.Call}.Summary()))
		}
		finding.Outcome, finding.Verdict = results.Flaky, ""
		finding.Reason = fmt.Sprintf("%d runs disagree: %s", len(evidence), strings.Join(counts, ", "))
	}
	return finding
}

// underProfiles makes a finding provisional if a device profile changes it.
func (c *cell) underProfiles(ctx context.Context, job wire.Job, finding results.Finding) results.Finding {
	var changes []string
	env := job.Env
	for _, profile := range virtualgpu.DeviceProfiles() {
		spec := *c.Target.Virtual
		spec.Profiles = []string{profile}
		job.Env = slices.Concat(env, spec.Env())
		if other := fold(c.confirmed(ctx, job)); !other.SameAs(finding) {
			changes = append(changes, profile+" gives "+other.Summary())
		}
	}
	if len(changes) > 0 {
		finding.Provisional, finding.Caveat = true, "the result changes with the device profile: "+strings.Join(changes, ", ")
	}
	return finding
}
