package nightly

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// job is one runner's share of the night.
type job struct {
	harness.Job
	// ID is its name in a form fit for files and artifacts.
	ID string `json:"id"`
	// Hosted is set if any of the CI system's own Linux runners will do.
	Hosted bool `json:"hosted"`
}

const selfHosted = "self-hosted"

var notInID = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

func (n *Night) jobs() ([]job, error) {
	outline, err := harness.Plan(harness.Selection{Config: n.Config})
	if err != nil {
		return nil, err
	}
	var jobs []job
	names := map[string]string{} // by id
	for _, planned := range outline.Jobs {
		id := notInID.ReplaceAllString(planned.Name, "-")
		if other, taken := names[id]; taken {
			return nil, fmt.Errorf("the jobs %s and %s would both have the id %s: rename a host",
				other, planned.Name, id)
		}
		names[id] = planned.Name
		hosted := planned.OS == results.Linux && !slices.Contains(planned.Runner, selfHosted)
		jobs = append(jobs, job{Job: planned, ID: id, Hosted: hosted})
	}
	return jobs, nil
}

func (n *Night) job(id string) (job, error) {
	jobs, err := n.jobs()
	if err != nil {
		return job{}, err
	}
	var ids []string
	for _, job := range jobs {
		if job.ID == id {
			return job, nil
		}
		ids = append(ids, job.ID)
	}
	return job{}, fmt.Errorf("no job is named %s; there are %s", text.Inline(id), strings.Join(ids, ", "))
}

// PrintJobs prints the jobs as one line of JSON, for a GitHub matrix.
func (n *Night) PrintJobs() error {
	jobs, err := n.jobs()
	if err != nil {
		return err
	}
	return json.NewEncoder(n.Stdout).Encode(jobs)
}

// gitLabJob extends a template of .gitlab/nightly-jobs.yml.
type gitLabJob struct {
	Extends   string            `json:"extends"`
	Tags      []string          `json:"tags,omitzero"`
	Variables map[string]string `json:"variables"`
}

// PrintGitLab prints the jobs as a child pipeline. JSON is YAML, and needs no quoting rules of its own.
func (n *Night) PrintGitLab() error {
	jobs, err := n.jobs()
	if err != nil {
		return err
	}
	pipeline := map[string]json.RawMessage{
		"include":   []byte(`[{"local": ".gitlab/nightly-jobs.yml"}]`),
		"stages":    []byte(`["measure", "keep"]`),
		"variables": fmt.Appendf(nil, `{"NIGHTLY_RUN": %q}`, n.Run),
		"workflow":  []byte(`{"rules": [{"when": "always"}]}`),
		"keep":      []byte(`{"extends": ".nightly-keep"}`),
	}
	for _, job := range jobs {
		entry := gitLabJob{Extends: ".nightly-hosted", Variables: map[string]string{"NIGHTLY_JOB": job.ID}}
		if !job.Hosted {
			entry.Extends = ".nightly-measure"
			isNoTag := func(label string) bool { return label == selfHosted }
			entry.Tags = slices.DeleteFunc(slices.Clone(job.Runner), isNoTag)
		}
		if job.OS == results.Windows {
			entry.Extends = ".nightly-windows"
		}
		if pipeline[measurePrefix+job.ID], err = json.Marshal(entry); err != nil {
			return err
		}
	}
	return text.WriteJSON(n.Stdout, pipeline)
}
