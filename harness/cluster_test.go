//go:build linux

package harness

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// account is a user's view of a machine: the commands, a folder to work in, and an environment.
type account struct {
	t        *testing.T
	dir, bin string
	store    results.Store
	env      []string
}

// newAccount has its own links to the commands. hipmatrix is "login" there too,
// so that a test can replace what the nodes run.
func newAccount(t *testing.T) *account {
	t.Helper()
	a := &account{t: t, dir: t.TempDir()}
	a.bin, a.store.Dir = filepath.Join(a.dir, "bin, 'own'"), filepath.Join(a.dir, `st %j $(ore) "x"`)
	shell(t, ready(t), `mkdir "$1" && cp -l hipmatrix hipmatrix-probe "$1" && ln "$1/hipmatrix" "$1/login"`, a.bin)
	a.env = append(os.Environ(), "PATH="+a.bin+":"+os.Getenv("PATH"))
	return a
}

// script puts a shell script first on the search path.
func (a *account) script(name, text string) {
	a.t.Helper()
	// Another process writes it: a fork of this one could keep the file busy.
	shell(a.t, a.bin, `rm -f "$1" && printf '#!/bin/bash\n%s\n' "$2" >"$1" && chmod +x "$1"`, name, text)
}

func (a *account) configure(text string) {
	a.t.Helper()
	write(a.t, filepath.Join(a.dir, "matrix.toml"), "format = 1\n"+text)
}

// session is a program that the account runs.
type session struct {
	*exec.Cmd
	t       *testing.T
	logFile string
}

func (a *account) start(argv ...string) *session {
	a.t.Helper()
	log, err := os.CreateTemp(a.dir, "log-")
	must(a.t, err)
	defer log.Close()
	// A session that never ends fails its own test, and not the whole package.
	ctx, cancel := context.WithTimeout(a.t.Context(), 8*time.Minute)
	a.t.Cleanup(cancel)
	// Under nohup, or in a shell's background, it would inherit that signals are ignored.
	s := &session{exec.CommandContext(ctx, "env", slices.Concat([]string{"--default-signal"}, argv)...), a.t, log.Name()}
	s.Dir, s.Env, s.Stdout, s.Stderr = a.dir, a.env, log, log
	must(a.t, s.Start())
	return s
}

// do runs a program that must succeed, and returns what it printed.
func (a *account) do(argv ...string) string {
	a.t.Helper()
	return strings.TrimSpace(a.start(argv...).ends(0))
}

func (s *session) log() string {
	text, _ := os.ReadFile(s.logFile)
	return string(text)
}

// says waits until the program has printed text.
func (s *session) says(text string) {
	s.t.Helper()
	said := false
	defer func() {
		if !said {
			s.t.Log(s.log())
		}
	}()
	eventually(s.t, "it said "+text, func() bool { return strings.Contains(s.log(), text) })
	said = true
}

// ends waits for the exit status, checks that each text was printed, and returns all that was.
func (s *session) ends(status int, texts ...string) string {
	s.t.Helper()
	_ = s.Wait()
	log := s.log()
	if got := s.ProcessState.ExitCode(); got != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(log, text) }) {
		s.t.Fatalf("%q ended with %d, want %d and the words %q:\n%s", s.Args, got, status, texts, log)
	}
	return log
}

// stored returns what the store holds, and whether its runs are all complete.
func (a *account) stored() (o outcome, complete bool) {
	a.t.Helper()
	matrix, err := a.store.Load()
	must(a.t, err)
	return outcome{results: matrix.Results}, !slices.ContainsFunc(matrix.Runs, func(r results.RunSummary) bool { return !r.Complete })
}

// cluster is an account on a real Slurm of its own.
type cluster struct {
	*account
	home string
}

var clusterScript = filepath.Join(testrig.Repository(), "scripts", "slurm-cluster")

// newCluster configures hipmatrix with the given lines under [slurm].
// launcher, if any, is a command that runs the cluster's script, as another user.
func newCluster(t *testing.T, settings string, launcher ...string) *cluster {
	t.Helper()
	testrig.Slow(t)
	testrig.Need(t, "sbatch")
	testrig.Need(t, "munge")
	home, err := os.MkdirTemp("", "slurm-") // short enough for its sockets
	must(t, err)
	if len(launcher) > 0 {
		must(t, os.Chmod(home, 0o777|os.ModeSticky))
	}
	c := &cluster{newAccount(t), home}
	c.env = append(c.env, "SLURM_CONF="+filepath.Join(home, "slurm.conf"))
	c.settle(settings)

	argv := slices.Concat(launcher, []string{clusterScript, "run", home})
	daemons := exec.Command(argv[0], argv[1:]...)
	var complaint bytes.Buffer
	daemons.Stderr = &complaint
	keepAlive, inErr := daemons.StdinPipe()
	output, outErr := daemons.StdoutPipe()
	must(t, errors.Join(inErr, outErr, daemons.Start()))
	t.Cleanup(func() {
		keepAlive.Close()
		if err := daemons.Wait(); err != nil {
			t.Errorf("slurm-cluster: %v\n%s", err, &complaint)
		}
		if t.Failed() {
			logs, _ := filepath.Glob(filepath.Join(home, "*.log"))
			for _, log := range logs {
				text, _ := os.ReadFile(log)
				t.Logf("%s:\n%s", filepath.Base(log), text)
			}
		}
		_ = os.RemoveAll(home)
	})
	if _, err := bufio.NewReader(output).ReadString('\n'); errors.Is(err, io.EOF) {
		t.Fatal("the cluster did not start")
	}
	return c
}

func (c *cluster) settle(settings string) {
	c.t.Helper()
	c.configure("[slurm]\npoll = '300ms'\n" + settings)
}

// submit starts a command of hipmatrix with the Slurm executor.
func (c *cluster) submit(command string, args ...string) *session {
	c.t.Helper()
	return c.start(slices.Concat([]string{"login", command, "--executor", "slurm", "--store", c.store.Dir}, args)...)
}

// queue returns a field of every job in the given states, oldest first.
func (c *cluster) queue(states, field string) []string {
	c.t.Helper()
	return strings.Fields(c.do("squeue", "--noheader", "--sort=i", "--states="+states, "--format="+field))
}

// restart cuts short the wait of the oldest job, which was requeued. It leaves
// a second, as slurmd refuses a job in the second in which it stopped it.
func (c *cluster) restart() {
	c.t.Helper()
	c.do("scontrol", "update", "JobId="+c.queue("all", "%i")[0], "StartTime=now+1")
}

// relayRace is three reproducers that run in turn in one job. The second waits to be let go.
type relayRace struct {
	*cluster
	args []string
}

func (c *cluster) relayRace() relayRace {
	c.t.Helper()
	mark := func(name string) string {
		return fmt.Sprintf(`write(open(%q, O_CREAT | O_WRONLY | O_APPEND, 0600), "x", 1);`, filepath.Join(c.dir, name))
	}
	return relayRace{c, []string{
		"--rocm", "5.7", "--gpu", "virtual:gfx90a", "--jobs", "1", "--timeout", "10m",
		inC(c.t, "1-before", mark("before")).Path,
		inC(c.t, "2-during", mark("during")+fmt.Sprintf("while (access(%q, F_OK)) usleep(50000);", filepath.Join(c.dir, "go"))).Path,
		inC(c.t, "3-after", "").Path,
	}}
}

func (r relayRace) runs(name string) int {
	marks, _ := os.ReadFile(filepath.Join(r.dir, name))
	return len(marks)
}

// midway submits the race, and returns once it is in the second reproducer.
func (r relayRace) midway() *session {
	r.t.Helper()
	s := r.submit("try", r.args...)
	s.says("is running")
	eventually(r.t, "the second reproducer ran", func() bool { return r.runs("during") > 0 })
	return s
}

func (r relayRace) letGo() { write(r.t, filepath.Join(r.dir, "go"), "") }

func (r relayRace) resume() *session { return r.submit("try", append(r.args, "--resume")...) }

// expectBroken checks that the first result is kept, and that the others are errors with the cause.
func (r relayRace) expectBroken(cause string) {
	r.t.Helper()
	o, complete := r.stored()
	expect(r.t, o.of(r.t, "try/1-before"), "pass", "")
	expect(r.t, o.of(r.t, "try/2-during"), "error", cause)
	expect(r.t, o.of(r.t, "try/3-after"), "error", cause)
	if complete {
		r.t.Error("the run counts as complete")
	}
}

// expectFinished checks that all have passed, and that finished work was not done again.
func (r relayRace) expectFinished() {
	r.t.Helper()
	o, complete := r.stored()
	for _, id := range []string{"try/1-before", "try/2-during", "try/3-after"} {
		expect(r.t, o.of(r.t, id), "pass", "")
	}
	if !complete || r.runs("before") != 1 {
		r.t.Errorf("complete: %t, and the first reproducer ran %d times; want true and once", complete, r.runs("before"))
	}
}
