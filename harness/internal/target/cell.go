package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
)

// Cell is a planned cell whose supervisor has started.
type Cell struct {
	Planned
	Rig *Rig
	// Provided is the runtime that was obtained for Planned.Runtime.
	Provided source.Runtime
	Session  *executor.Session
	Record   *results.CellRecord
	// Env holds variables for every job that are known only once the supervisor has started.
	Env []string
	// Spent is told the processor time of each process.
	Spent func(time.Duration)
}

// Run runs one process. Trouble with the supervisor comes back as an error finding.
func (c *Cell) Run(ctx context.Context, job wire.Job) wire.Attempt {
	job.Env = slices.Concat(c.Env, job.Env)
	reply, err := c.Session.Ask(ctx, wire.Request{Job: &job})
	if err != nil {
		return wire.Attempt{Finding: Fault(err)}
	}
	c.Spent(reply.Attempt.CPU)
	attempt := *reply.Attempt
	if c.mayLackDevices(job, attempt) {
		attempt.Reason += "; the program asked about further GPUs and the cell has one, " +
			"so it may need more: try --devices 2 on a virtual GPU"
	}
	return attempt
}

// mayLackDevices reports whether a user's program may have failed only for want of a second GPU.
// A built-in case asks for the GPUs that it needs.
func (c *Cell) mayLackDevices(job wire.Job, attempt wire.Attempt) bool {
	failed := attempt.Outcome == results.Fail || attempt.Outcome == results.Crash
	isUsers := len(job.Binary) > 0 || job.Command != nil
	return failed && attempt.WantsDevices && isUsers && c.Record.Devices <= 1
}

// HealthJob returns the check that opens every cell.
func (c *Cell) HealthJob() wire.Job {
	// The first process reads the runtime's libraries from a cold disk.
	deadline := max(c.Target.Conditions(c.Rig).Deadlines.Case, c.Rig.Config.Limits.Physical.Call)
	return wire.Job{Case: wire.HealthCase, CallDeadline: deadline, CaseDeadline: 2 * deadline}
}

// CheckHealth runs the health check, and records what was really loaded. The attempt's Found is never nil.
func (c *Cell) CheckHealth(ctx context.Context) (wire.Attempt, error) {
	health := c.Run(ctx, c.HealthJob())
	health.Found = cmp.Or(health.Found, &wire.Found{})
	c.Record.Inventory = health.Found.Inventory
	c.Record.HIPVersion = health.Found.Version
	c.Record.Product = health.Found.Product
	c.Record.Executor = c.Session.Executor
	c.Record.Library = c.Session.Ready.Library
	c.Record.LibraryHash = c.Session.Ready.LibraryHash
	c.Record.Limits = c.Session.Ready.Limits
	c.Record.ROCr = c.Session.Ready.ROCr
	if !c.NeedsROCm() {
		return health, nil
	}
	c.recordDeclared(ctx)
	return health, c.recordRelease()
}

// recordRelease files the cell under the release that was loaded. The configuration's label is only a claim.
func (c *Cell) recordRelease() error {
	label := c.Runtime.Release
	stated := cmp.Or(c.Provided.Release, c.Session.Ready.Release)
	release, basis, err := trueRelease(librarySystem(c.Record.OS, c.Record.Wine), label, stated, c.Record.HIPVersion)
	if err != nil {
		return err
	}
	c.Record.ROCm = release
	if release != label && label != "" {
		c.Record.Label = label
		c.Rig.Notify(fmt.Sprintf("warning: %s is labelled %s but holds ROCm %s, %s; its results are filed under %[3]s",
			c.Runtime.Source(), label, release, basis))
	}
	return nil
}

// librarySystem returns the system whose HIP versions apply. What answers under Wine is a Linux library.
func librarySystem(system results.OS, wine string) results.OS {
	if wine != "" {
		return results.Linux
	}
	return system
}

// WindowsRelease names a runtime that no configuration labels, by what its files state and by its HIP version.
func WindowsRelease(stated string, hip int, wine string) (string, error) {
	release, _, err := trueRelease(librarySystem(results.Windows, wine), "", stated, hip)
	return release, err
}

// Unhealthy returns the error of a cell whose health check ended so.
func Unhealthy(health results.Finding) error {
	return fmt.Errorf("the health check failed: %s", Explain(health))
}

// Explain tells a finding in one line, with the last thing that its process printed.
func Explain(f results.Finding) string {
	parts := []string{f.Reason}
	if f.Outcome != results.Error {
		parts = []string{f.Summary(), f.Reason}
	}
	lines := strings.Split(strings.TrimSpace(f.Output), "\n")
	if last := lines[len(lines)-1]; !strings.Contains(f.Reason, last) {
		parts = append(parts, fmt.Sprintf("%.300s", last))
	}
	return strings.Join(parts, ": ")
}

// Fault returns the finding for a fault of the rig.
func Fault(err error) results.Finding {
	return results.Finding{Outcome: results.Error, Reason: err.Error(), Time: time.Now().UTC()}
}
