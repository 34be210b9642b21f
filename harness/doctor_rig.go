package harness

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor/container"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/kit"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/version"
)

// checkRig examines what it takes to measure the runtimes, apart from a GPU.
func (d *Diagnosis) checkRig(ctx context.Context, c *config.Config, runtimes []config.Runtime, physical bool) {
	if probe, err := kit.FindProbe(ctx, version.Build(cases.All())); err != nil {
		d.fail("probe", err.Error(), "go install ./cmd/...")
	} else {
		d.pass("probe", probe)
	}
	dir, cacheErr := cache.Dir()
	place := diskPlace{limit: c.Limits.Disk, fetcher: &source.Fetcher{Cache: dir}}
	engine, err := container.Connect(ctx)
	if unusable, failed := errors.AsType[*container.Unusable](err); failed {
		d.fail("engine", unusable.Cause.Error()+"; without one, all but images can still run", unusable.Fix)
		place.noEngine = true
	} else {
		defer engine.Close()
		d.checkEngine(engine, physical)
		place.pulled = func(image string) bool { return engine.Has(ctx, image) }
	}
	need := place.need(runtimes)
	if !place.noEngine {
		d.checkDisk("engine's disk", engine.DataDir, need.Engine,
			"docker image prune, or set `disk` under [limits] in matrix.toml to keep fewer images")
	}
	if cacheErr != nil {
		d.fail("cache", cacheErr.Error(), "export HIPMATRIX_CACHE=/a/folder")
	} else {
		d.checkDisk("cache", dir, need.Cache, "export HIPMATRIX_CACHE=/a/larger/folder")
		d.checkEntries(dir)
	}
	mmdebstrap, _ := exec.LookPath("mmdebstrap")
	d.checkTool("mmdebstrap", mmdebstrap, "the quick set", "mmdebstrap debian-archive-keyring")
	d.checkTool("C++ compiler", program.HostCompiler(), "`hipmatrix try`", "g++")
}

func (d *Diagnosis) checkEngine(engine *container.Engine, physical bool) {
	detail := fmt.Sprintf("%s %s at %s", engine.Name, engine.Version, engine.Host)
	if engine.Rootless {
		detail += ", rootless"
	}
	d.pass("engine", detail)
	if advice := engine.GroupAdvice(); physical && advice != "" {
		d.fail("engine's groups", "a rootless container may lose the group that opens the GPU", advice)
	}
}

func (d *Diagnosis) checkTool(name, path, neededFor, packages string) {
	if path == "" {
		d.fail(name, "not installed, and needed for "+neededFor, "sudo apt-get install "+packages)
	} else {
		d.pass(name, path)
	}
}

func (d *Diagnosis) checkDisk(name, dir string, needed int64, fix string) {
	existing := dir
	free, err := host.FreeSpace(existing)
	for err != nil && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
		free, err = host.FreeSpace(existing)
	}
	need := "the selected releases need no more"
	if needed > 0 {
		need = "the selected releases need about " + text.Size(needed) + " more"
	}
	switch detail := fmt.Sprintf("%s free for %s; %s", text.Size(int64(free)), dir, need); {
	case err != nil:
		d.pass(name, dir+", whose free space cannot be read; "+need)
	case int64(free) < needed:
		d.fail(name, detail, fix)
	default:
		d.pass(name, detail)
	}
}

// checkEntries names each damaged entry of the cache, and mends none.
func (d *Diagnosis) checkEntries(dir string) {
	for _, entry := range cache.Entries(dir) {
		// Whatever has no manifest is rebuilt when it is next used, and most such entries never will be.
		if err := source.CheckEntry(entry); err != nil && !errors.Is(err, cache.ErrNoManifest) {
			d.fail("cache entry", text.Line(fmt.Sprintf("%s is damaged: %v", entry, err)),
				"the next run or `hipmatrix fetch` that needs it rebuilds it, if the cache can be written")
		}
	}
}
