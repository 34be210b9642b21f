// Package nightly has the steps of a nightly run, for any CI system. Each job measures and packs its results; then one
// machine keeps them on a branch of the repository, publishes the site, and gives the verdict.
//
// The steps measure and judge by running hipmatrix's own commands, so a night agrees with what a user sees at home.
package nightly

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/ci/output"
)

// Status is an exit status of hipmatrix. As an error, it ends a step that has already said why.
type Status int

// The statuses.
const (
	Unchanged Status = iota
	Changed
	BadInput
	Incomplete
)

func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// err returns nil for Unchanged.
func (s Status) err() error {
	if s == Unchanged {
		return nil
	}
	return s
}

// Fault is a failure of the machinery around a night, such as a remote that cannot be reached.
type Fault struct{ error }

// Night holds the settings that the steps of one night share.
type Night struct {
	Run      string // its name
	Dir      string // a working folder of its own
	Config   string
	Baseline string // empty if there is none
	Executor string
	Cases    string
	// Remote and Branch say where git keeps the history.
	Remote, Branch string

	// Hipmatrix runs one of hipmatrix's commands.
	Hipmatrix      func(ctx context.Context, stdout, stderr io.Writer, args ...string) Status
	Stdout, Stderr io.Writer
}

var runName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// Prepare checks the night's name and makes its folder. It comes before every step but Verdict.
func (n *Night) Prepare() (err error) {
	if !runName.MatchString(n.Run) {
		return errors.New("set NIGHTLY_RUN or --run-id to the night's name: " +
			"up to 100 letters, digits, '.', '_' and '-'")
	}
	if n.Dir, err = filepath.Abs(n.Dir); err != nil {
		return err
	}
	return output.MakeDir(n.Dir)
}

// Measure runs one job. The baseline only causes reruns here: changes are judged once, on the merged night.
func (n *Night) Measure(ctx context.Context, id string) error {
	job, err := n.job(id)
	if err != nil {
		return err
	}
	args := append([]string{"run", "--run-id", n.Run, "--store", n.path("stores", n.Run, id)}, job.Args...)
	for _, flag := range [][2]string{
		{"--config", n.Config}, {"--baseline", n.Baseline}, {"--executor", n.Executor}, {"--case", n.Cases},
	} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	if status := n.Hipmatrix(ctx, n.Stdout, n.Stderr, args...); status != Changed {
		return status.err()
	}
	return nil
}

// Pack exports what a job has measured, finished or not. The history and the site may be public, so only an export
// leaves the host.
func (n *Night) Pack(ctx context.Context, id string) error {
	if id == "" || notInID.MatchString(id) {
		return fmt.Errorf("%q cannot be the id of a job", id)
	}
	return n.Hipmatrix(ctx, n.Stdout, n.Stderr, "export", "--store", n.path("stores", n.Run, id),
		"--keep-hosts", "--keep-logs", "--out", n.path("archives", n.Run, id+archiveSuffix)).err()
}

// All makes a whole night on this machine, of the jobs that need no runner of their own.
// A job or a push that fails is named in the summary, and the rest is still published.
func (n *Night) All(ctx context.Context) error {
	jobs, err := n.jobs()
	if err != nil {
		return err
	}
	var troubles []string
	for _, job := range jobs {
		if !job.Hosted {
			continue
		}
		err := n.Measure(ctx, job.ID)
		if errors.Is(err, BadInput) || ctx.Err() != nil {
			return err
		}
		if errors.Join(err, n.Pack(ctx, job.ID)) != nil {
			troubles = append(troubles, fmt.Sprintf("The job %s is incomplete; its log says why.", job.ID))
		}
	}
	if err := n.Keep(ctx); err != nil {
		troubles = append(troubles, err.Error())
	}
	if err := n.publish(ctx, troubles); err != nil {
		return err
	}
	return n.Verdict()
}

const archiveSuffix = ".tar.gz"

// path returns the path of something in the night's folder.
func (n *Night) path(parts ...string) string {
	return filepath.Join(n.Dir, filepath.Join(parts...))
}

// glob returns the paths in the night's folder that match a pattern, which is given in parts.
func (n *Night) glob(parts ...string) []string {
	names, _ := fs.Glob(os.DirFS(n.Dir), strings.Join(parts, "/")) // Only a malformed pattern fails.
	for i, name := range names {
		names[i] = n.path(name)
	}
	return names
}

func (n *Night) say(format string, args ...any) {
	fmt.Fprintf(n.Stderr, "nightly: "+format+"\n", args...)
}
