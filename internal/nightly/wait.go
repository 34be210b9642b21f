package nightly

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"
)

// measurePrefix begins the name of each measuring job in the CI system.
const measurePrefix = "measure "

const mostPolls = 300

// Wait returns when this GitHub workflow's measuring jobs have ended, or when none has been running for more than
// patience polls. GitHub keeps a job queued for a day or more when its runner is down, and would hold back any job
// that needs it.
func (n *Night) Wait(ctx context.Context, patience int, poll time.Duration) error {
	jobs, err := n.jobs()
	if err != nil {
		return err
	}
	repository, run := os.Getenv("GITHUB_REPOSITORY"), os.Getenv("GITHUB_RUN_ID")
	if repository == "" || run == "" {
		return errors.New("wait is for GitHub Actions, which sets GITHUB_REPOSITORY and GITHUB_RUN_ID")
	}
	if _, err := exec.LookPath("gh"); err != nil {
		return Fault{errors.New("wait asks GitHub through gh, which is not installed")}
	}
	idle := 0
	for range mostPolls {
		counts, err := n.countJobs(ctx, "repos/"+repository+"/actions/runs/"+run+"/jobs")
		switch {
		case err != nil:
			n.say("cannot ask GitHub for the jobs: %v", err)
		case counts["completed"] >= len(jobs):
			return nil
		case counts["in_progress"] > 0:
			idle = 0
		default:
			idle++
		}
		if idle > patience {
			break
		}
		select {
		case <-ctx.Done():
			return Fault{ctx.Err()}
		case <-time.After(poll):
		}
	}
	n.say("going on without the jobs that have not finished")
	return nil
}

// countJobs counts the measuring jobs by their status.
func (n *Night) countJobs(ctx context.Context, endpoint string) (map[string]int, error) {
	command := exec.CommandContext(ctx, "gh", "api", "--paginate", endpoint)
	command.Stderr = n.Stderr
	answer, err := command.Output()
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for pages := json.NewDecoder(bytes.NewReader(answer)); pages.More(); {
		var page struct {
			Jobs []struct{ Name, Status string }
		}
		if err := pages.Decode(&page); err != nil {
			return nil, err
		}
		for _, job := range page.Jobs {
			if strings.HasPrefix(job.Name, measurePrefix) {
				counts[job.Status]++
			}
		}
	}
	return counts, nil
}
