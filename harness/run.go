package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/measure"
	"github.com/hipmatrix/hipmatrix/harness/internal/record"
	"github.com/hipmatrix/hipmatrix/harness/internal/target"
	"github.com/hipmatrix/hipmatrix/internal/store/baseline"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/version"
	"github.com/hipmatrix/hipmatrix/results"
)

// Run measures the selection into the store. With a [RigError] it may return a report too.
func Run(ctx context.Context, p Params) (*Report, error) {
	w, err := prepare(ctx, p, p.Executor == Slurm)
	if err != nil {
		return nil, err
	}
	defer w.display.Close()
	w.screens = true
	if err := w.readBaseline(); err != nil {
		return nil, err
	}
	if err := w.sealCases(); err != nil {
		return nil, err
	}
	if err := w.findTests(ctx); err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	header := results.Header{
		ID: results.NewID(now), Started: now, Host: cmp.Or(p.Host, p.system.Pseudonym()), Boot: p.system.Boot(),
		Plan: w.plan.Hash(), Version: version.String(),
	}
	header.Run = cmp.Or(p.RunID, header.ID)
	if p.Executor == Slurm {
		return w.runOnSlurm(ctx, header, p.Jobs)
	}
	earlier, err := w.lookBack(&header)
	if err != nil {
		return nil, err
	}
	return w.runHere(ctx, header, earlier)
}

func (w *work) readBaseline() error {
	if w.Baseline == "" {
		return nil
	}
	expected, err := baseline.Read(w.Baseline)
	if err == nil {
		w.Recheck = expected.Differs
	}
	return err
}

func (w *work) runHere(ctx context.Context, header results.Header, earlier measure.Earlier) (*Report, error) {
	rig, err := w.rig(ctx)
	if err != nil {
		return nil, &RigError{err}
	}
	defer rig.close()
	w.jobs = w.maker.All(w.plan.Cases)
	if err := w.screen(ctx, rig, w.jobs); err != nil {
		return nil, err
	}
	journal, err := w.Store.Create(header)
	if err != nil {
		return nil, &RigError{fmt.Errorf("%w; name a writable folder with --store", err)}
	}
	w.announce(header.Run)
	tally, err := w.measure(ctx, rig, journal, earlier)
	switch {
	case ctx.Err() != nil:
		err = fmt.Errorf("interrupted after %s; what was measured is kept, and the same command with --resume does the rest", text.Count(tally.Measured, "result"))
	case err == nil && tally.Errors > 0:
		err = fmt.Errorf("hipmatrix or the machine failed for %d of %d results, which say nothing about ROCm: "+
			"fix the causes above, then add --resume", tally.Errors, tally.Errors+tally.Measured)
	}
	err = cmp.Or(err, journal.Append(results.Record{End: &results.End{Time: time.Now().UTC(), Complete: err == nil}}))
	err = cmp.Or(err, journal.Close())
	w.display.Say(summary(tally, time.Since(header.Started)))

	matrix, loadErr := w.Store.Load(header.Run)
	if loadErr != nil {
		return nil, &RigError{errors.Join(err, loadErr)}
	}
	if w.Changed && err == nil && tally.Measured == 0 {
		err = os.Remove(w.Store.Path(header.ID)) // it measured nothing, and would pass for the newest run
	}
	report := &Report{Matrix: matrix, CPU: tally.CPU}
	if err != nil {
		return report, &RigError{err}
	}
	return report, nil
}

// measure carries out the plan into the journal. Only an interrupt or a journal that cannot be written is an error.
func (w *work) measure(
	ctx context.Context, rig *rig, journal *results.Writer, earlier measure.Earlier,
) (record.Tally, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	recorder := record.Start(w.plan, journal, w.display, abort)
	measure.Run(ctx, measure.Options{
		Cells:    w.plan.ByRuntime(),
		Jobs:     w.hangsFirst(rig.shortcuts.Allowed),
		Rig:      w.targetRig(rig),
		Executor: rig,
		Sink:     recorder,
		Earlier:  earlier,
		Repeat:   w.Repeat,
		Recheck:  w.Recheck,
	})
	return recorder.Finish(), context.Cause(ctx)
}

// targetRig returns what the targets of a run share.
func (w *work) targetRig(rig *rig) *target.Rig {
	return &target.Rig{
		Config:     w.config,
		System:     w.system,
		Driver:     w.system.Driver().WithRelease(w.config.DriverRelease),
		VirtualGPU: rig.virtualGPU,
		Processors: make(target.Semaphore, w.Jobs),
		Sessions:   make(target.Semaphore, w.Jobs+1), // One cell opens while the others work.
		Profiles:   w.Profiles,
		Exhaust:    w.AllowExhaustion,
		Shortcuts:  rig.shortcuts,
		Notify:     w.display.Say,
	}
}

func (w *work) announce(run string) {
	line := fmt.Sprintf("run %s: %s in %s", run, text.Count(len(w.plan.Cases), "case"), text.Count(len(w.plan.Cells), "cell"))
	if size := imageDownloads(w.plan); size > 0 {
		line += fmt.Sprintf("; its images are a download of about %d GB, less those already here", (size+5e8)/1e9)
	}
	w.display.Say(line)
}

func summary(tally record.Tally, took time.Duration) string {
	line := fmt.Sprintf("measured %s in %.1f s (%.1f s of processor time in cases)", text.Count(tally.Measured, "result"), took.Seconds(), tally.CPU.Seconds())
	if tally.Unchanged > 0 {
		line += fmt.Sprintf("; %d more were already in the store", tally.Unchanged)
	}
	return line
}
