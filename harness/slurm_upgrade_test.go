//go:build linux

package harness

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

const (
	frozenRun = "20261227-112209-iuzlcy"
	frozenJob = "5.7.1-debian-on-virtual-gfx90a-6e94"
)

var frozenSelection = []string{"--gpu", "virtual:gfx1030,virtual:gfx90a", "--case", "memory/malloc,own/counts"}

// leftByTheFirstRelease lays out testdata/queued-format-1 as the account's own, and returns the queued job's folder.
func leftByTheFirstRelease(t *testing.T) (*cluster, string) {
	t.Helper()
	c := newCluster(t, "")
	c.store.Dir = filepath.Join(c.dir, "store")
	shell(t, "testdata/queued-format-1", `cp -r . "$1" && cd "$1" && ln -s "$2" bin && ln -s "$3" cache
		sed -i "s|/tmp/site|$1|g" store/slurm/*/*/*`, c.dir, c.bin, testrig.Cache(t))
	return c, filepath.Join(c.store.Dir, "slurm", frozenRun, frozenJob)
}

func expectFrozenRunFinished(t *testing.T, c *cluster) {
	t.Helper()
	o, complete := c.stored()
	got := map[string]string{}
	for _, r := range o.results {
		got[r.Run+" "+r.GPU+" "+r.Variant+" "+r.Case] = r.Summary()
	}
	// Only gfx90a is configured with the two devices that own/counts expects.
	want := map[string]string{
		frozenRun + " virtual:gfx1030  memory/malloc":      "pass",
		frozenRun + " virtual:gfx1030  own/counts":         "fail",
		frozenRun + " virtual:gfx90a  memory/malloc":       "pass",
		frozenRun + " virtual:gfx90a  own/counts":          "pass",
		frozenRun + " virtual:gfx90a marked memory/malloc": "pass",
		frozenRun + " virtual:gfx90a marked own/counts":    "pass",
	}
	if diff := cmp.Diff(want, got); diff != "" || !complete {
		t.Errorf("complete: %t (-want +got):\n%s", complete, diff)
	}
}

func TestSlurmJobThatTheFirstReleaseQueuedRunsAndIsGathered(t *testing.T) {
	t.Parallel()
	c, job := leftByTheFirstRelease(t)
	id := c.do("sbatch", "--parsable", "--hold", "--job-name=hipmatrix-"+frozenJob+"-zfya4p2o", job+"/job.sh")
	s := c.submit("run", append(frozenSelection, "--resume")...)
	s.says("is held")
	c.do("scontrol", "release", id)
	s.ends(0, "Slurm job "+id+" for 5.7.1 (debian) on virtual:gfx90a is done: 4 pass")
	expectFrozenRunFinished(t, c)
}

func TestSlurmRunOfTheFirstReleaseIsResumedAfterItsJobIsLost(t *testing.T) {
	t.Parallel()
	c, _ := leftByTheFirstRelease(t)
	c.submit("run", append(frozenSelection, "--resume")...).ends(0, "is lost", "is done: 4 pass")
	expectFrozenRunFinished(t, c)
}
