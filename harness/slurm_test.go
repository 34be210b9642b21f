//go:build linux

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

var oneCase = []string{"--rocm", "5.7", "--gpu", "virtual:gfx90a", "--case", "memory/malloc"}

func TestSlurmGivesTheResultsOfTheLocalExecutor(t *testing.T) {
	t.Parallel()
	c := newCluster(t, fmt.Sprintf(`
gres = "gpu:3" # more than a node has, and virtual GPUs need none
[[rocm]]
release = "5.7.1"
debian = "trixie"
[[rocm]]
release = "5.7.1"
setup = ["export ROCM_PATH='%s'"]
path = "$ROCM_PATH"
[[rocm]]
release = "7.2.4"
debian = "sid + experimental"
[[variant]]
name = "no-vm-heap"
env = { DEBUG_HIP_MEM_POOL_VMHEAP = 0 }
`, testrig.Runtimes(t)[1].Dir))
	selected := []string{"--gpu", "virtual:gfx1101+vmm-fails", "--case", "async/zero-size,async/malloc", "--repeat", "2"}
	c.do(append([]string{"hipmatrix", "run", "--executor", "local", "--store", "local"}, selected...)...)
	local, err := results.Store{Dir: filepath.Join(c.dir, "local")}.Load()
	must(t, err)

	plain := c.env
	c.env = append(slices.Clone(plain), "SLURM_JOB_ID=77", "SBATCH_ARRAY_INX=1-3", "SBATCH_GRES=gpu:9", "SQUEUE_PARTITION=closed")
	c.submit("run", selected...).ends(0)
	c.env = plain
	o, complete := c.stored()
	varying := cmpopts.IgnoreFields(results.Result{}, "Run", "Time", "Millis", "Trace", "Output", "Observed", "Reason")
	if diff := cmp.Diff(local.Results, o.results, varying); diff != "" || len(o.results) != 12 || !complete {
		t.Errorf("%d results, complete: %t; local and Slurm results differ so:\n%s", len(o.results), complete, diff)
	}

	c.submit("run", append(selected, "--resume")...).ends(0, "has 12 results")
	if jobs := c.queue("all", "%i"); len(jobs) != 3 {
		t.Errorf("the jobs are %v, want one for each runtime, and none for resuming a finished run", jobs)
	}
	c.submit("run", append(selected, "--changed", "--rocm", "7.2")...).ends(0, "the store had it all")
	if matrix, err := c.store.Load(); err != nil || len(matrix.Runs) != 1 {
		t.Errorf("a run that measured nothing is in the store (%v)", err)
	}
}

func TestSlurmJobsRecheckAgainstTheBaselineAsItWasOnSubmission(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	once := filepath.Join(c.dir, "fail-once")
	program := inC(t, "own", fmt.Sprintf("return unlink(%q) == 0;", once))
	c.settle(fmt.Sprintf("options = ['--hold']\n[[case]]\nid = 'own/case'\nfile = %q\n", program.Path))
	selected := []string{"--rocm", "5.7", "--gpu", "virtual:gfx90a", "--case", "own/case"}
	c.do(append([]string{"hipmatrix", "run", "--executor", "local"}, selected...)...)
	c.do("hipmatrix", "baseline")
	write(t, once, "")
	s := c.submit("run", append(selected, "--baseline", "baseline.toml")...)
	s.says("is held")
	c.do("rm", "baseline.toml", "matrix.toml", program.Path)
	c.do("scontrol", "release", c.queue("pending", "%i")[0])
	s.ends(0)
	o, _ := c.stored()
	expect(t, o.of(t, "own/case"), "flaky", "1 × fail, 2 × pass")
}

func TestSlurmNodeThatDiesGivesErrorsUntilResumed(t *testing.T) {
	t.Parallel()
	r := newCluster(t, "options = ['--no-requeue']").relayRace()
	s := r.midway()
	r.do(clusterScript, "kill", r.home, r.queue("running", "%N")[0])
	s.ends(3, "add --resume")
	r.expectBroken("lost its node; its log is " + r.store.Dir)
	r.letGo()
	r.resume().ends(0)
	r.expectFinished()
}

func TestSlurmJobThatIsPreemptedGoesOnWhereItWas(t *testing.T) {
	t.Parallel()
	r := newCluster(t, "").relayRace()
	s := r.midway()
	r.do("srun", "--partition=urgent", "--nodes=2", "--exclusive", "true")
	s.says("requeued")
	r.letGo()
	r.restart()
	s.ends(0)
	r.expectFinished()
}

func TestSlurmRequeuedJobThatFailsIsNotBlamedOnItsEarlierStart(t *testing.T) {
	t.Parallel()
	r := newCluster(t, "").relayRace()
	s := r.midway()
	r.script("hipmatrix", "exit 1")
	r.do("scontrol", "requeue", r.queue("running", "%i")[0])
	s.says("requeued")
	r.restart()
	s.ends(3)
	r.expectBroken("failed without a word after it was requeued: `scontrol show job")
}

func TestSlurmJobThatRunsOutOfTime(t *testing.T) {
	t.Parallel()
	r := newCluster(t, "time = 10").relayRace()
	s := r.midway()
	r.do("scontrol", "update", "JobId="+r.queue("running", "%i")[0], "EndTime=now+1")
	s.ends(3)
	r.expectBroken("reached its time limit")
}

func TestSlurmInterruptCancelsOnlyOurJobs(t *testing.T) {
	t.Parallel()
	r := newCluster(t, "").relayRace()
	other := r.do("sbatch", "--parsable", "--job-name=hipmatrix", "--partition=closed", "--wrap=true")
	s := r.midway()
	must(t, s.Process.Signal(os.Interrupt))
	s.ends(3, "the jobs are cancelled")
	if left := r.queue("pending,running", "%i"); !slices.Equal(left, []string{other}) {
		t.Errorf("the queue has %v, want only job %s", left, other)
	}
	if o, complete := r.stored(); complete || o.of(t, "try/1-before").Outcome != results.Pass {
		t.Errorf("the store has %v, complete: %t; want the first result of an incomplete run", o.results, complete)
	}
	r.letGo()
	r.resume().ends(0)
	r.expectFinished()
}

func TestSlurmRunIsTakenUpAfterTheSessionDrops(t *testing.T) {
	t.Parallel()
	r := newCluster(t, "").relayRace()
	s := r.midway()
	r.resume().ends(3, "another hipmatrix is following")
	must(t, s.Process.Kill())
	s.ends(-1)
	if _, complete := r.stored(); complete {
		t.Error("a run whose job has not reported counts as complete")
	}

	s = r.resume()
	s.says("is running")
	must(t, s.Process.Signal(syscall.SIGHUP))
	s.ends(-1)
	r.letGo()
	eventually(t, "the job ended", func() bool { return len(r.queue("completed", "%i")) == 1 })
	r.resume().ends(0, "is done: 3 pass")
	r.expectFinished()
	if jobs := r.queue("all", "%i"); len(jobs) != 1 {
		t.Errorf("the jobs are %v, want the first alone", jobs)
	}
}

func TestSlurmJobThatIsLostIsAnError(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "partition = 'closed'\ngres = 'gpu:1'")
	s := c.submit("run", "--rocm", "5.7", "--case", "memory/malloc")
	s.says("is waiting: PartitionDown")
	c.script("squeue", "echo 'squeue: error: Socket timed out' >&2; exit 1")
	s.says("Socket timed out; trying again")
	c.script("squeue", "") // as after the controller has lost its state
	s.ends(3)
	o, _ := c.stored()
	expect(t, o.of(t, "memory/malloc"), "error", "is lost")

	// A site with accounts knows more. This one has no database, so a script answers from the queue.
	c.script("sacct", testrig.Need(t, "squeue")+" --noheader --format='%j|CANCELLED by 0'")
	c.submit("run", "--rocm", "5.7", "--case", "memory/malloc", "--resume").ends(3)
	o, _ = c.stored()
	expect(t, o.of(t, "memory/malloc"), "error", "was cancelled")

	c.script("squeue", "exit 1")
	c.submit("run", oneCase...).ends(3, "the jobs are left as they are")
}

func TestSlurmSubmissionsThatGoWrong(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "partition = 'typo'")
	c.submit("run", oneCase...).ends(3, "invalid partition", "check [slurm]")
	if o, complete := c.stored(); len(o.results) > 0 || !complete {
		t.Errorf("a slip in the configuration left a run in the store: %v", o.results)
	}
	c.settle("options = ['--array=1-4']")
	c.submit("run", oneCase...).ends(2, `"--array=1-4"`)
	c.settle("")
	c.submit("run", "--gpu", "gfx90a").ends(2, `gres = "gpu:1"`)

	// Limits need an accounting database, so a wrapper stands in. It also loses the controller's answers.
	c.script("sbatch", fmt.Sprintf(`
		[[ -z $(squeue --noheader) ]] || { echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1; }
		%q --begin=now+2 "$@" >/dev/null
		echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1`, testrig.Need(t, "sbatch")))
	c.submit("run", append(oneCase, "--gpu", "virtual:gfx1030")...).ends(0, "no more than 1 of our jobs", "has 2 results")
	if jobs := c.queue("all", "%i"); len(jobs) != 2 {
		t.Errorf("the jobs are %v, want one for each GPU", jobs)
	}

	c.script("sbatch", fmt.Sprintf(`sed -i 's/"Build": "[^"]*cases/& of old/' "$(dirname "${!#}")/order.json"; exec %q "$@"`, testrig.Need(t, "sbatch")))
	c.submit("run", oneCase...).ends(3, "replaced while the job waited")

	state, err := filepath.Glob(filepath.Join(c.store.Dir, "slurm/*/state.json"))
	must(t, err)
	write(t, state[0], `{"Format": 2}`)
	c.submit("run", append(oneCase, "--resume")...).ends(3, "state.json has format 2")
}

func TestSlurmJobUsesOnlyTheGPUThatItIsGranted(t *testing.T) {
	t.Parallel()
	runtime, _ := standInRuntime(t, "path")
	c := newCluster(t, "gres = 'gpu:1'\noptions = ['--nodelist=n1']\n"+runtime+`
		[[variant]]
		name = "for-gfx90a"
		env = { HSA_XNACK = 1 }
		gpus = ["gfx90a"]
		[[variant]]
		name = "for-gfx1030"
		env = { HSA_XNACK = 0 }
		gpus = ["gfx1030"]`)
	onNode := func(machine, before string) {
		c.script("hipmatrix", fmt.Sprintf(`%s
			exec unshare --map-root-user --mount bash -ec 'touch "$0/dev/null"; mount --bind /dev/null "$0/dev/null"
				mount --rbind "$0/dev" /dev; mount --bind "$0/sys" /sys; exec "$@"' %q "$(dirname "$0")/login" "$@"`, before, machine))
	}
	args := []string{inC(t, "which", `printf("%s", getenv("HIPMATRIX_RENDER_NODE"));`).Path, "--resume"}
	c.do("sbatch", "--nodelist=n1", "--gres=gpu:1", "--wrap=sleep 1000") // takes the first GPU
	c.env = append(c.env, "CUDA_VISIBLE_DEVICES=0")

	onNode(standInMachine(t).Root, "")
	c.submit("try", args...).ends(3, "shows this job no AMD GPU")
	machine := standInMachine(t, gfx1030, gfx90a).Root
	onNode(machine, "unset ROCR_VISIBLE_DEVICES")
	c.submit("try", args...).ends(3, "sees 2 GPUs and was granted 1")
	if o, _ := c.stored(); slices.ContainsFunc(o.results, func(r results.Result) bool { return r.Outcome != results.Error || r.Device != results.Physical }) {
		t.Errorf("the store has %v, want only errors", o.results)
	}

	onNode(machine, "")
	c.submit("try", args...).ends(0)
	o, complete := c.stored()
	var got []string
	for _, r := range o.results {
		got = append(got, strings.Join([]string{r.GPU, r.Driver, r.Variant, r.Summary(), r.Output}, ", "))
	}
	want := []string{"gfx90a, amdgpu-dkms 6.12.12, , pass, renderD129", "gfx90a, amdgpu-dkms 6.12.12, for-gfx90a, pass, renderD129"}
	if diff := cmp.Diff(want, got); diff != "" || !complete {
		t.Errorf("complete: %t\n%s", complete, diff)
	}
}

func TestSlurmStepNeedsNoNetworkOrCompilerAfterFetch(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	// The cache starts with the download alone, so that fetch has the virtual GPU to build.
	cache := filepath.Join(c.dir, "cache")
	shell(t, "", `mkdir -p "$1/debian" && ln -s "$2" "$1/debian/"`, cache, filepath.Dir(testrig.Runtimes(t)[1].Dir))
	c.env = append(c.env, "HIPMATRIX_CACHE="+cache)
	c.start("hipmatrix", "fetch", "--executor", "local", "--rocm", "5.7").ends(0, "5.7.1 (debian): ready")
	offline := []string{
		"srun", "unshare", "--map-root-user", "--mount", "--net", "bash", "-ec", `mount --bind -o ro "$HIPMATRIX_CACHE" "$HIPMATRIX_CACHE"; CC=none exec "$@"`, "bash",
		"hipmatrix", "run", "--executor", "local", "--store", c.store.Dir,
	}
	c.do(slices.Concat(offline, oneCase)...)
	o, _ := c.stored()
	expect(t, o.of(t, "memory/malloc"), "pass", "")
	c.start(append(offline, "--rocm", "6.4", "--gpu", "virtual:gfx90a", "--case", "memory/malloc")...).ends(3, "hipmatrix fetch")
}
