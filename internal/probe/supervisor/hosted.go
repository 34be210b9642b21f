package supervisor

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/attach"
	"github.com/hipmatrix/hipmatrix/internal/probe/junit"
	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

const (
	// workFolder is where a command runs, below its scratch folder, unless it names a folder itself.
	workFolder = "work"
	maxReport  = 64 << 20
	maxTests   = 20_000
)

// hostedCommand prepares a command of the host, with dir as its scratch folder.
func (c *cell) hostedCommand(job wire.Job, dir string) (proc.Command, error) {
	work := filepath.Join(dir, workFolder)
	err := errors.Join(os.MkdirAll(work, 0o700), program.WriteFiles(work, job.Files))
	if job.Command.Copy != nil && err == nil {
		err = proc.WithoutForks(func() error { return job.Command.Copy.Mirror(work) })
	}
	if job.Command.Dir != "" {
		work = job.Command.Dir
	}
	mark := "HIPMATRIX_JOB=" + dir
	variables := append(attach.Preload(c.preload),
		mark, wire.EventFDVariable+"="+strconv.Itoa(attach.EventFD), "LD_LIBRARY_PATH="+os.Getenv("LD_LIBRARY_PATH"))
	if c.preload != c.setup.VirtualGPU { // its path cannot be given whole
		variables = append(variables, "LD_LIBRARY_PATH="+filepath.Dir(c.setup.VirtualGPU))
	}
	// The shell searches the job's own PATH, and says so if it finds nothing.
	argv := append([]string{"/bin/sh", "-c", `exec "$@" 3>&-`, "sh"}, job.Command.Argv...)
	return proc.Command{Argv: argv, Dir: work, Env: c.environment(job, dir, variables...), Mark: mark}, err
}

// reportFiles returns the times of the XML files in a command's working folder, by path.
func reportFiles(dir string) map[string]time.Time {
	files := map[string]time.Time{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.EqualFold(filepath.Ext(path), ".xml") {
			return nil // what cannot be listed cannot have been written for us
		}
		if info, err := entry.Info(); err == nil {
			files[path] = info.ModTime()
		}
		return nil
	})
	return files
}

// newTests returns the tests of the JUnit reports in dir that are not among the earlier files.
func newTests(dir string, earlier map[string]time.Time) ([]wire.Test, error) {
	var tests []wire.Test
	for path, written := range reportFiles(dir) {
		if written.Equal(earlier[path]) {
			continue
		}
		found, err := readReport(path)
		if err != nil {
			return nil, fmt.Errorf("the JUnit report %s cannot be read: %w", filepath.Base(path), err)
		}
		tests = append(tests, found...)
	}
	if len(tests) > maxTests {
		return nil, fmt.Errorf("the JUnit reports have %d tests, and at most %d can be kept", len(tests), maxTests)
	}
	return junit.Merge(tests), nil
}

func readReport(path string) ([]wire.Test, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return junit.Read(io.LimitReader(file, maxReport))
}
