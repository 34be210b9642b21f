//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// dockerRun compares one arch with a container for each case. The repeats of a
// case, and the second run of a hang, share its container.
func (b *bench) dockerRun() {
	ours := b.hipmatrix(b.oneArchRun("container", b.trialCases()...)...)
	rows := rowsOf(ours)
	library := virtualGPU()
	spec, err := virtualgpu.Parse(oneArch)
	check(err)
	setup := wire.Setup{Runtime: results.HIP, VirtualGPU: "/gpu/" + virtualgpu.FileName, Env: spec.Env()}
	suite := &results.Matrix{Cases: cases.All()}

	started := time.Now()
	var containers errgroup.Group
	containers.SetLimit(b.jobs)
	for _, row := range rows {
		definition, _ := suite.Case(row.Case)
		containers.Go(func() error {
			return runAlone(exec.Command("docker", "run", "--rm", "--interactive", "--network", "none",
				"--volume", b.binary("hipmatrix-probe")+":/probe:ro", "--volume", filepath.Dir(library)+":/gpu:ro", row.Image, "/probe", "supervise"), setup, definition)
		})
	}
	check(containers.Wait())
	theirs := time.Since(started)
	b.atMost("one arch / a docker run per case", ours.wall.Seconds()/theirs.Seconds(), 0.5,
		fmt.Sprintf("%d results in %.0f s against %.0f s", len(rows), ours.wall.Seconds(), theirs.Seconds()))
}

func virtualGPU() string {
	dir, err := cache.Dir()
	check(err)
	library, err := virtualgpu.Library(context.Background(), dir)
	check(err)
	return library
}

// runAlone has a supervisor run one case, with the default deadlines.
func runAlone(supervisor *exec.Cmd, setup wire.Setup, definition results.Case) error {
	in, err := supervisor.StdinPipe()
	check(err)
	out, err := supervisor.StdoutPipe()
	check(err)
	check(supervisor.Start())
	requests, replies := json.NewEncoder(in), json.NewDecoder(out)
	ask := func(request wire.Request) (reply wire.Reply) {
		check(requests.Encode(request))
		check(replies.Decode(&reply))
		if reply.Error != "" {
			check(fmt.Errorf("%s: %s", definition.ID, reply.Error))
		}
		return reply
	}
	ask(wire.Request{Setup: &setup})
	for runs := 0; runs < max(1, definition.Repeats); runs++ {
		job := wire.Job{Case: definition.ID, Env: definition.Env, CallDeadline: 2 * time.Second, CaseDeadline: 30 * time.Second}
		outcome := ask(wire.Request{Job: &job}).Attempt.Outcome
		if outcome == results.Hang {
			job.CallDeadline *= 2
			ask(wire.Request{Job: &job})
			runs++
		}
		if !outcome.IsEvidence() {
			break
		}
	}
	in.Close()
	return supervisor.Wait()
}
