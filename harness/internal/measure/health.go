package measure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

func (c *cell) healthJob() wire.Job {
	// The first process reads the runtime's libraries from a cold disk.
	deadline := max(c.deadlines.Case, c.Config.Limits.Physical.Call)
	return wire.Job{Case: wire.HealthCase, CallDeadline: deadline, CaseDeadline: 2 * deadline}
}

// admit checks the cell's health and completes its identity. It returns the
// finding for all cases if the release does not accept the GPU.
func (c *cell) admit(ctx context.Context) (rejection *results.Finding, err error) {
	if c.Target.Virtual != nil {
		if !acquire(ctx, c.slots) {
			return nil, ctx.Err()
		}
		defer func() { <-c.slots }()
	}
	health := c.ask(ctx, c.healthJob())
	found := cmp.Or(health.Found, &wire.Found{})
	if err := c.identify(*found); err != nil {
		return nil, err
	}
	switch {
	case health.Stuck:
		c.unwell = errStuck
		return nil, c.unwell
	case health.Outcome == results.Unsupported && c.Target.IsCUDA():
		return nil, fmt.Errorf("CUDA finds no GPU (%s): check `nvidia-smi`", health.Reason)
	case health.Outcome == results.Unsupported:
		return &health.Finding, c.checkControl(ctx)
	case health.Outcome != results.Pass:
		return nil, fmt.Errorf("the health check failed: %s", explain(health.Finding))
	case c.Target.Virtual != nil:
	case found.Integrated || c.gpu != nil && c.gpu.APU:
		c.shared = "that memory is the host's own"
	case c.gpu == nil && found.FreeMemory < found.TotalMemory/10*9:
		c.shared = "others are using it"
	}
	return nil, c.checkDevice(*found)
}

func explain(f results.Finding) string {
	parts := []string{f.Reason}
	if f.Outcome != results.Error {
		parts = []string{f.Summary(), f.Reason}
	}
	if lines := strings.Split(strings.TrimSpace(f.Output), "\n"); !strings.Contains(f.Reason, lines[len(lines)-1]) {
		parts = append(parts, fmt.Sprintf("%.300s", lines[len(lines)-1]))
	}
	return strings.Join(parts, ": ")
}

// checkControl tells a release that rejects one arch from an installation that
// accepts none, as happens when it cannot load its code object manager.
func (c *cell) checkControl(ctx context.Context) error {
	if c.Target.Virtual == nil {
		return nil
	}
	job := c.healthJob()
	for _, arch := range []string{"gfx90a", "gfx1030", "gfx942"} {
		job.Env = virtualgpu.Spec{Arch: arch}.Env()
		if c.ask(ctx, job).Outcome == results.Pass {
			return nil
		}
	}
	return fmt.Errorf("%s accepts no virtual GPU at all: check that libamd_comgr and what it needs are installed beside it", c.identity.Library)
}

// checkDevice makes sure that results are filed under the GPU that produced them.
func (c *cell) checkDevice(found wire.Found) error {
	if c.gpu == nil {
		return nil
	}
	if found.Devices != 1 {
		return fmt.Errorf("the runtime sees %d GPUs where it should see only %s: check its name under [cdi], which must not be \"all\"", found.Devices, c.gpu.RenderNode)
	}
	if want := c.reportedArch(); found.Arch != want {
		return fmt.Errorf("the runtime reports %s for %s, which should be %s: check [cdi] and the scheduler's GPU assignment", found.Arch, c.gpu.RenderNode, want)
	}
	return nil
}

// reportedArch is the arch that the runtime should take the GPU for.
func (c *cell) reportedArch() string {
	for _, setting := range c.Variant.Env {
		if version, overrides := strings.CutPrefix(setting, "HSA_OVERRIDE_GFX_VERSION="); overrides && c.gpu != nil {
			return host.OverriddenArch(version)
		}
	}
	return c.identity.Arch
}

// identify records what was really loaded. The configuration's label is only a claim.
func (c *cell) identify(found wire.Found) error {
	id, ready := &c.identity, c.session.Ready
	id.Inventory, id.HIPVersion, id.Product, id.Executor = found.Inventory, found.Version, found.Product, c.session.Executor
	id.Library, id.LibraryHash = ready.Library, ready.LibraryHash
	if c.Target.IsCUDA() {
		id.Arch = cmp.Or(found.Arch, id.Arch)
		id.Driver = fmt.Sprintf("nvidia for CUDA %d.%d", found.DriverVersion/1000, found.DriverVersion%1000/10)
		return nil
	}
	label := c.Runtime.Release
	release, basis, err := trueRelease(label, cmp.Or(c.runtime.Release, ready.Release), found.Version)
	if err != nil {
		return err
	}
	if id.ROCm = release; release != label {
		id.Label = label
		c.Display.Say(fmt.Sprintf("warning: %s is labelled %s but holds ROCm %s, %s; its results are filed under %[3]s", c.Runtime.Source(), label, release, basis))
	}
	if c.gpu != nil {
		if id.OutsideSupport = c.driver.OutsideSupport(release); id.OutsideSupport != "" {
			c.Display.Say(fmt.Sprintf("note: %s is outside the supported window: %s", release, id.OutsideSupport))
		}
	}
	return nil
}

// trueRelease weighs the label, what the installation states, and the HIP
// version that the library reported (0 if it never did).
func trueRelease(label, stated string, hip int) (release, basis string, err error) {
	const series = 100_000 // HIP_VERSION without its build number
	var exact, near []string
	known := map[string]int{}
	for _, v := range gates.Versions(nil) {
		known[v.ROCm] = int(v.HIP)
		if int(v.HIP) == hip {
			exact = append(exact, v.ROCm)
		} else if int(v.HIP)/series == hip/series {
			near = append(near, v.ROCm)
		}
	}
	fits := func(text string) bool {
		r, _ := results.ParseRelease(text)
		// After 7 the numbers part, so a release that the table lacks can be neither confirmed nor refuted.
		return hip == 0 || r.Major*100+r.Minor == hip/series || known[text]/series == hip/series || r.Major > 7 && known[text] == 0 && len(exact)+len(near) == 0
	}
	if parsed, err := results.ParseRelease(stated); err == nil && fits(stated) {
		return parsed.String(), "as its files say", nil
	}
	if slices.Contains(exact, label) || fits(label) && (len(exact) == 0 || known[label] == 0 || known[label]%series == 0) {
		return label, "", nil
	}
	if len(exact) > 0 {
		return exact[len(exact)-1], fmt.Sprintf("the last release with its HIP version %d", hip), nil
	}
	return "", "", fmt.Errorf("the library is HIP %d.%d (%d), which ROCm %s is not: correct `release` in matrix.toml", hip/series/100, hip/series%100, hip, label)
}
