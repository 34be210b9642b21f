package harness

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
	"github.com/hipmatrix/hipmatrix/results"
)

// Outline is what a run would do.
type Outline struct {
	Cells []PlannedCell `json:"cells"`
	Cases []string      `json:"cases"`
	// Jobs fan the work out over CI runners.
	Jobs []Job `json:"jobs"`
	// Download is the size in bytes of the images that state one, and of Downloads.
	Download int64 `json:"download"`
	// Downloads is filled only by [PlanWithDownloads].
	Downloads []Download `json:"downloads,omitempty"`
	// Disk is what the runtimes need on a machine that has a container engine, and none of them yet.
	Disk Disk `json:"disk"`
}

// PlannedCell is a cell before it is measured; its release is still a claim.
type PlannedCell struct {
	ROCm    string         `json:"rocm"`
	Build   string         `json:"build"`
	GPU     string         `json:"gpu"`
	Device  results.Device `json:"device"`
	Variant string         `json:"variant"`
	Source  string         `json:"source"`
}

// Job is one runner's share of a night.
type Job struct {
	Name   string   `json:"name"`
	Host   string   `json:"host"`
	Runner []string `json:"runner"` // its labels
	Args   []string `json:"args"`   // for `hipmatrix run`
	// OS is the runner's operating system. JSON leaves Linux out.
	OS results.OS `json:"os,omitzero"`
}

// Plan says what a run of the selection would do. A physical GPU that the
// selection names need not be in this machine.
func Plan(s Selection) (*Outline, error) {
	w, err := prepare(context.Background(), Params{Selection: s}, len(s.GPUs) > 0)
	if err != nil {
		return nil, err
	}
	defer w.display.Close()
	return w.outline(s), nil
}

// PlanWithDownloads is [Plan], and also asks the servers how large the archives and packages are that the cache lacks.
// It downloads none of them. Warnings go to progress, which may be nil.
func PlanWithDownloads(ctx context.Context, s Selection, progress io.Writer) (*Outline, error) {
	w, err := prepare(ctx, Params{Selection: s, Progress: progress}, len(s.GPUs) > 0)
	if err != nil {
		return nil, err
	}
	defer w.display.Close()
	outline := w.outline(s)
	if outline.Downloads, err = w.downloads(ctx); err != nil {
		return nil, &RigError{err}
	}
	for _, d := range outline.Downloads {
		outline.Download += d.Bytes
	}
	return outline, nil
}

func (w *work) outline(s Selection) *Outline {
	outline := &Outline{Cells: []PlannedCell{}, Download: imageDownloads(w.plan)}
	outline.Disk = diskPlace{limit: w.config.Limits.Disk}.need(w.plan.Runtimes())
	for _, cell := range w.plan.Cells {
		gpu := cell.Target.Describe()
		planned := PlannedCell{cell.Runtime.Release, cell.Runtime.Build, gpu.Name, gpu.Device, cell.Variant.Name, ""}
		if cell.NeedsROCm() {
			planned.Source = cell.Runtime.Source()
		}
		outline.Cells = append(outline.Cells, planned)
	}
	for _, definition := range w.plan.Cases {
		outline.Cases = append(outline.Cases, definition.ID)
	}
	outline.Jobs = jobs(w.config.Hosts, s)
	return outline
}

func imageDownloads(p plan.Plan) (size int64) {
	for _, runtime := range p.Runtimes() {
		if !runtime.IsBundle() {
			size += runtime.Download
		}
	}
	return size
}

// jobs gives each shard of each host a job. A host's own sets and GPUs take the place of the selection's.
func jobs(hosts []config.Host, s Selection) []Job {
	if len(hosts) == 0 {
		hosts = []config.Host{{Name: "virtual", Runner: []string{"ubuntu-latest"}, Shards: 1}}
	}
	var all []Job
	for _, host := range hosts {
		own := s
		own.Config = "" // a path on this machine
		if len(host.Sets) > 0 {
			own.Sets = host.Sets
		}
		if len(host.GPUs) > 0 {
			own.GPUs = host.GPUs
		}
		for shard := 1; shard <= host.Shards; shard++ {
			job := Job{Name: host.Name, Host: host.Name, Runner: host.Runner, OS: host.OS}
			if own.Shard = ""; host.Shards > 1 {
				job.Name, own.Shard = fmt.Sprintf("%s-%d", host.Name, shard), fmt.Sprintf("%d/%d", shard, host.Shards)
			}
			job.Args = append([]string{"--host", host.Name}, own.flags()...)
			all = append(all, job)
		}
	}
	return all
}

// flags returns the selection as the command line spells it.
func (s Selection) flags() []string {
	var args []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	add("--config", s.Config)
	add("--set", s.Sets...)
	add("--rocm", s.ROCm...)
	add("--gpu", s.GPUs...)
	add("--case", s.Cases...)
	add("--variant", s.Variants...)
	add("--shard", s.Shard)
	return args
}

// Releases returns the releases that the selection's Config, Sets and ROCm name, as X.Y.Z and oldest first.
// On Windows they are those that a run would find.
func Releases(s Selection) ([]string, error) {
	c, err := config.Load(s.Config)
	if err != nil {
		return nil, err
	}
	selected := selectedRuntimes
	if (host.System{}).IsWindows() {
		selected = selectedOnWindows
	}
	runtimes, err := selected(context.Background(), c, s)
	var releases []string
	for _, runtime := range runtimes {
		releases = append(releases, runtime.Release)
	}
	return slices.Compact(releases), err
}

func selectedRuntimes(ctx context.Context, c *config.Config, s Selection) ([]config.Runtime, error) {
	sets, err := offerRuntimes(ctx, c, s, nil)
	if err != nil {
		return nil, err
	}
	if sets, err = plan.Sets(c, sets); err != nil {
		return nil, err
	}
	return plan.Runtimes(c, sets, s.ROCm)
}

// Cases returns the built-in cases and the project's own from the configuration, by id.
func Cases(configPath string) ([]results.Case, error) {
	everything := Selection{Config: configPath, Sets: []string{plan.AllSets}}
	w, err := prepare(context.Background(), Params{Selection: everything}, true)
	if err != nil {
		return nil, err
	}
	defer w.display.Close()
	var all []results.Case
	for _, definition := range w.plan.Cases {
		all = append(all, definition.Case)
	}
	return all, nil
}
