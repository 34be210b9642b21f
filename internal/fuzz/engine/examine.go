package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/finding"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
	"github.com/hipmatrix/hipmatrix/internal/fuzz/stored"
)

// mostShrinkingTries bounds the programs that are tried to shrink one suspect.
const mostShrinkingTries = 200

// examineSuspects works until no suspect is left. One that the end of ctx cuts short stays on disk.
func (e *Engine) examineSuspects(ctx context.Context) error {
	for s := e.ledger.take(ctx); s != nil; s = e.ledger.take(ctx) {
		program, err := e.ledger.programOf(s)
		if err != nil {
			return err
		}
		x := examination{Engine: e, group: s.group, sought: s.difference}
		end := x.examine(ctx, program)
		if err := cmp.Or(x.err, ctx.Err()); err != nil {
			return err
		}
		if err := e.ledger.settle(s, end); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// examination is the work on one suspect.
type examination struct {
	*Engine
	group  *group
	sought oracle.Difference
	// err is the first fault that ends the run. After it, no program shows anything.
	err error
}

func (x *examination) examine(ctx context.Context, program script.Script) verdict {
	if x.sought.Sign == "" {
		_, differences := x.compare(ctx, program)
		for _, d := range differences {
			x.err = cmp.Or(x.err, x.ledger.report(x.group, program, d))
		}
		return explained
	}
	if x.ledger.isDuplicate(x.group, program, x.sought) {
		return explained
	}
	program, end := x.isolate(ctx, program)
	if end != found {
		return end
	}
	short, end := x.shrink(ctx, program)
	if end != found {
		return end
	}
	end = x.conclude(ctx, short)
	if end == unconfirmed && len(short.Ops) < len(program.Ops) && !x.ledger.hasLike(x.sought) {
		// A fault that depends on the layout of the heap can show in the short program only by chance.
		return x.conclude(ctx, program)
	}
	return end
}

// conclude runs a program on every release, and makes a finding of it if it is sound and new.
func (x *examination) conclude(ctx context.Context, program script.Script) verdict {
	subject, differences := x.compare(ctx, program)
	i := slices.IndexFunc(differences, x.sought.Resembles)
	switch {
	case i < 0:
		return unconfirmed
	case differences[i].IsMisuse():
		return unsound
	case x.ledger.isDuplicate(x.group, program, differences[i]):
		return duplicate
	}
	return x.confirm(ctx, program, subject, differences[i])
}

// shrink returns the simplest program that shows the sought difference. It gives up as soon as a finding explains one.
func (x *examination) shrink(ctx context.Context, program script.Script) (script.Script, verdict) {
	tries, end := 0, found
	program = script.Shrink(program, func(smaller script.Script) bool {
		tries++
		if tries > mostShrinkingTries || end == duplicate {
			return false
		}
		place, differences := x.look(ctx, smaller)
		holds := place == 0 || place > 0 && !x.sought.Sign.NeedsComparison()
		if holds && x.ledger.isDuplicate(x.group, smaller, differences[place]) {
			end = duplicate
		}
		return holds
	})
	return program, end
}

// compare runs a program on every release.
func (x *examination) compare(ctx context.Context, program script.Script) (oracle.Subject, []oracle.Difference) {
	subject := oracle.NewSubject(program.Lower())
	return subject, subject.Differences(x.run(ctx, subject, x.group.everyCell()...))
}

func (x *examination) run(ctx context.Context, subject oracle.Subject, places ...int) []oracle.Run {
	if x.err == nil {
		runs, err := x.glance(ctx, x.group, subject, places...)
		if x.err = err; err == nil {
			return runs
		}
	}
	return make([]oracle.Run, len(x.group.cells))
}

// look runs a program on the witnesses. It returns their differences and the place of the sought one, or -1.
func (x *examination) look(ctx context.Context, program script.Script) (int, []oracle.Difference) {
	subject := oracle.NewSubject(program.Lower())
	witnesses := x.sought.Witnesses()
	runs := x.run(ctx, subject, witnesses[0])
	if !subject.MayShow(x.sought, runs[witnesses[0]]) {
		return -1, nil
	}
	for _, good := range witnesses[1:] {
		runs[good] = x.run(ctx, subject, good)[good]
	}
	differences := subject.Differences(runs)
	place := slices.IndexFunc(differences, func(d oracle.Difference) bool {
		return x.sought.Resembles(d) && (len(witnesses) == 1 || slices.Contains(d.Good, witnesses[1]))
	})
	return place, differences
}

// isolate checks that a suspect shows again. Once two releases have answered differently, they may rightly go on to
// differ. So a difference in answers counts only if it still shows without the ops that differ before it.
func (x *examination) isolate(ctx context.Context, program script.Script) (script.Script, verdict) {
	for end := unconfirmed; ; end = duplicate {
		place, differences := x.look(ctx, program)
		switch {
		case place < 0:
			return program, end
		case place == 0 || !x.sought.Sign.NeedsComparison():
			return program, found
		}
		without := program.Without(differences[0].Op)
		if len(without.Ops) == len(program.Ops) {
			return program, duplicate
		}
		program = without
	}
}

// confirm makes a finding of a shrunk program, if it stands every test.
func (x *examination) confirm(
	ctx context.Context, program script.Script, subject oracle.Subject, d oracle.Difference,
) verdict {
	v := &evidence{group: x.group, difference: d}
	// The shorter program ends at the step in question, and the good release may not survive that.
	shows := slices.ContainsFunc([]bool{false, true}, func(cleansUp bool) bool {
		var err error
		v.pinned, err = subject.Pin(d, cleansUp)
		return err == nil && v.gather(ctx)
	})
	f := finding.Finding{
		Header: stored.Current(), Name: nameOf(x.group, program, d), Sign: d.Sign, Call: d.Function, Note: d.Note,
		Flaw: d.Flaw, Results: v.results, Seed: x.Seed, Script: program,
	}
	doubt := "it does not show in a fresh process"
	if shows {
		f.Calls = v.pinned.Calls()
		f.Summary, f.Claim = d.Words(v.pinned)
		f.Kind = finding.KindOf(f.Results, d.Undecided)
		doubt = v.doubt(ctx, f)
	}
	if doubt == "" {
		f.Caveat = v.caveat()
		x.recognise(ctx, x.group, &f, v.pinned, d.Witnesses())
	}
	if ctx.Err() != nil {
		return unconfirmed
	}
	if doubt != "" {
		x.Say(fmt.Sprintf("not confirmed: %s, since %s", f.Name, doubt))
		if shows {
			_, err := x.keep("unconfirmed", f.Name, v.pinned.Program)
			x.err = cmp.Or(x.err, err)
		}
		if v.revealed {
			return unsound
		}
		return unconfirmed
	}
	added, err := x.ledger.add(x.group, d, f, func() error { return x.folder.Add(f, v.pinned.Program) })
	if x.err = cmp.Or(x.err, err); !added {
		return duplicate
	}
	x.Say(fmt.Sprintf("found %s, %s: %s", f.Name, f.Kind, f.Summary))
	return found
}
