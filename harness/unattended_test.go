//go:build linux

package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/synthetic"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

// command is a running hipmatrix.
type command struct {
	*exec.Cmd
	log   bytes.Buffer
	store results.Store
}

// start runs `hipmatrix run` on one cell of cases that do nothing.
func start(t *testing.T, store results.Store, cases int, env []string, args ...string) *command {
	t.Helper()
	config, err := synthetic.EmptyCases(t.TempDir(), cases)
	must(t, err)
	if !slices.Contains(args, "--case") {
		args = append(args, "--case", "empty/*")
	}
	c := &command{store: store}
	c.Cmd = exec.CommandContext(t.Context(), filepath.Join(ready(t), "hipmatrix"),
		append([]string{"run", "--config", config, "--store", store.Dir, "--rocm", "5.7", "--gpu", "virtual:gfx90a"}, args...)...)
	c.Env = append(os.Environ(), env...)
	c.Stderr, c.WaitDelay = &c.log, time.Minute
	must(t, c.Start())
	return c
}

func (c *command) status() int {
	_ = c.Wait()
	return c.ProcessState.ExitCode()
}

// recorded returns how often each case has a result that is no error.
func recorded(t *testing.T, store results.Store) map[string]int {
	t.Helper()
	counts := map[string]int{}
	headers, err := store.Headers()
	if !errors.Is(err, results.ErrNoStore) {
		must(t, err)
	}
	for _, header := range headers {
		journal, err := store.Read(header.ID)
		must(t, err)
		for _, r := range journal.Results {
			if r.Outcome != results.Error {
				counts[r.Case]++
			}
		}
	}
	return counts
}

func expectEachOnce(t *testing.T, store results.Store, cases int) {
	t.Helper()
	counts := recorded(t, store)
	for id, count := range counts {
		if count != 1 {
			t.Errorf("%s was measured %d times", id, count)
		}
	}
	if len(counts) != cases {
		t.Errorf("%d cases have a result, want %d", len(counts), cases)
	}
}

// resultLines counts the results in a store without decoding its journals, which is quick enough to poll.
func resultLines(t *testing.T, store results.Store) (count int) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(store.Dir, "journals", "*.jsonl"))
	must(t, err)
	for _, path := range paths {
		journal, err := os.ReadFile(path)
		must(t, err)
		count += bytes.Count(journal, []byte("\n"+`{"result"`))
	}
	return count
}

// `scripts/bench stress` sets HIPMATRIX_TEST_KILLS for the long version.
func TestKillsLoseNoFinishedResult(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	kills, err := strconv.Atoi(os.Getenv("HIPMATRIX_TEST_KILLS"))
	if err != nil {
		kills = 5
	}
	random, store, cases := rand.New(rand.NewPCG(1, 2)), results.Store{Dir: t.TempDir()}, 100*kills
	for range kills {
		goal := resultLines(t, store) + random.IntN(60) - 10 // sometimes before the first result
		c := start(t, store, cases, nil, "--executor", "local", "--resume")
		eventually(t, "the run gets on", func() bool { return resultLines(t, store) >= min(goal, cases) })
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		finished := recorded(t, store)
		_ = c.Process.Kill()
		c.status()
		kept := recorded(t, store)
		for id := range finished {
			if kept[id] == 0 {
				t.Fatalf("the kill lost %s", id)
			}
		}
	}
	if c := start(t, store, cases, nil, "--executor", "local", "--resume"); c.status() != 0 {
		t.Fatalf("the last resumption failed:\n%s", &c.log)
	}
	expectEachOnce(t, store, cases)
	if matrix, err := store.Load(); err != nil || len(matrix.Runs) != 1 || !matrix.Runs[0].Complete {
		t.Errorf("the store's runs are %+v (%v), want one that is complete", matrix.Runs, err)
	}
}

func TestNothingOutlivesTheHarness(t *testing.T) {
	t.Parallel()
	engine := needEngine(t)
	for _, executor := range []string{"local", "container"} {
		for signal, status := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 3, syscall.SIGTERM: 3} {
			name := fmt.Sprintf("wait%d%.1s%d", os.Getpid(), executor, signal)
			waits := inC(t, "waits", fmt.Sprintf(`int prctl(int, ...); prctl(15, %q); signal(SIGTERM, SIG_IGN); if (!fork()) setsid(); for (;;) pause();`, name))
			process := exec.CommandContext(t.Context(), filepath.Join(ready(t), "hipmatrix"), "try", waits.Path,
				"--executor", executor, "--store", t.TempDir(), "--rocm", "5.7", "--gpu", "virtual:gfx90a", "--timeout", "1h")
			must(t, process.Start())
			eventually(t, "the case runs", func() bool { return running(name) == 2 })
			id := shell(t, "", `cat /proc/$(pgrep -o -x "$1")/cgroup | grep -oE '[0-9a-f]{64}' | head -1`, name)
			must(t, process.Process.Signal(signal))
			if _ = process.Wait(); process.ProcessState.ExitCode() != status {
				t.Errorf("%s, %s: %s, want the status %d", executor, signal, process.ProcessState, status)
			}
			eventually(t, "the case's processes are gone", func() bool { return running(name) == 0 })
			if executor == "container" && id != "" {
				eventually(t, "the container is gone", func() bool { return exec.Command("docker", "--host", engine.Host, "inspect", id).Run() != nil })
			}
		}
	}
}

func TestAFullDiskKeepsWhatWasFinished(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	const cases = 600
	// The disk is a little too small for a whole journal, whose results come last.
	roomy := results.Store{Dir: t.TempDir()}
	start(t, roomy, cases, nil, "--executor", "local").status()
	whole, err := strconv.Atoi(shell(t, roomy.Dir, "cat journals/*.jsonl | wc -c"))
	must(t, err)
	store := results.Store{Dir: t.TempDir()}
	if err := syscall.Mount("tmpfs", store.Dir, "tmpfs", 0, fmt.Sprint("size=", whole-32<<10)); err != nil {
		testrig.Lacking(t, "root, to mount a small disk")
	}
	t.Cleanup(func() { must(t, syscall.Unmount(store.Dir, 0)) })
	c := start(t, store, cases, nil, "--executor", "local")
	if status, kept := c.status(), len(recorded(t, store)); status != 3 || kept == 0 || kept == cases || !strings.Contains(c.log.String(), "no space left") {
		t.Fatalf("status %d with %d results kept:\n%s", status, kept, &c.log)
	}
	must(t, syscall.Mount("tmpfs", store.Dir, "tmpfs", syscall.MS_REMOUNT, "size=8m"))
	if c := start(t, store, cases, nil, "--executor", "local", "--resume"); c.status() != 0 {
		t.Fatalf("resuming:\n%s", &c.log)
	}
	expectEachOnce(t, store, cases)
}

func TestConcurrentRunsShareAStore(t *testing.T) {
	t.Parallel()
	store := results.Store{Dir: filepath.Join(t.TempDir(), "new store")}
	var runs []*command
	for digit := range 3 {
		runs = append(runs, start(t, store, 30, nil, "--executor", "local", "--case", fmt.Sprintf("empty/00%d?", digit)))
	}
	for _, c := range runs {
		if c.status() != 0 {
			t.Errorf("a run failed:\n%s", &c.log)
		}
	}
	expectEachOnce(t, store, 30)
}

// relay stands between hipmatrix and the real engine, so that a test can take the engine away.
func relay(t *testing.T, engine string) (address string, cut func()) {
	t.Helper()
	dir, err := os.MkdirTemp("", "relay")
	must(t, err)
	listener, err := net.Listen("unix", dir+"/engine.sock")
	must(t, err)
	var mu sync.Mutex
	open := []io.Closer{listener}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("unix", strings.TrimPrefix(engine, "unix://"))
			if err != nil {
				near.Close()
				continue
			}
			mu.Lock()
			open = append(open, near, far)
			mu.Unlock()
			go func() { _, _ = io.Copy(far, near); far.Close() }()
			go func() { _, _ = io.Copy(near, far); near.Close() }()
		}
	}()
	cut = func() {
		mu.Lock()
		defer mu.Unlock()
		for _, connection := range open {
			connection.Close()
		}
	}
	t.Cleanup(func() { cut(); os.RemoveAll(dir) })
	return "unix://" + dir + "/engine.sock", cut
}

func TestAnEngineThatDies(t *testing.T) {
	t.Parallel()
	const cases = 1000
	address, cut := relay(t, needEngine(t).Host)
	env, store := []string{"DOCKER_HOST=" + address}, results.Store{Dir: t.TempDir()}
	c := start(t, store, cases, env, "--executor", "container")
	eventually(t, "the run gets on", func() bool { return len(recorded(t, store)) > 0 })
	cut()
	if c.status() != 3 || !strings.Contains(c.log.String(), "engine does not answer") || !strings.Contains(c.log.String(), "--executor local") {
		t.Errorf("%s, want the status 3, the cause and the remedy:\n%s", c.ProcessState, &c.log)
	}

	// DOCKER_HOST is dead now, and no other engine may take its place unasked.
	if c := start(t, store, cases, env, "--executor", "container"); c.status() != 3 || !strings.Contains(c.log.String(), address) {
		t.Errorf("%s, want the status 3 and the address:\n%s", c.ProcessState, &c.log)
	}
	if c := start(t, store, cases, env, "--resume"); c.status() != 0 || !strings.Contains(c.log.String(), "local executor") {
		t.Errorf("%s, want the local executor to finish the run:\n%s", c.ProcessState, &c.log)
	}
	expectEachOnce(t, store, cases)
}
