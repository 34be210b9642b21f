package debianroot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// archive is a private apt for some suites. Unlike Extract, it can unpack packages without their dependencies.
// Packages are known by their file names, such as lld-17_1%3a17.0.6-22_amd64.deb.
type archive struct {
	dir      string
	progress func(stage string, done, total int)
}

var archiveStages = []string{"reading package lists", "downloading", "unpacking"}

func (a archive) report(stage int) {
	if a.progress != nil {
		a.progress(archiveStages[stage], stage, len(archiveStages))
	}
}

// openArchive has mmdebstrap set apt up in dir, with the mirror and the keys that a root gets.
func openArchive(ctx context.Context, p Params, dir string) (archive, error) {
	a := archive{dir: dir, progress: p.Progress}
	if _, err := exec.LookPath("mmdebstrap"); err != nil {
		return a, errors.New("mmdebstrap is not installed: run `sudo apt-get install mmdebstrap debian-archive-keyring`")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return a, err
	}
	a.report(0)
	p.Progress = nil
	keepSetup := []string{"--skip=cleanup/mmdebstrap", `--extract-hook=cp "$MMDEBSTRAP_APT_CONFIG" "$1/apt.conf"`}
	// It insists on one package, so it gets a small one that needs no other.
	return a, run(ctx, p, append(keepSetup, arguments(ctx, p, []string{"media-types"}, dir)...))
}

func packageOf(file string) string {
	name, _, _ := strings.Cut(file, "_")
	return name
}

// command runs a program in dir with this archive's apt, and returns what it printed.
func (a archive) command(ctx context.Context, dir, name string, args ...string) (string, error) {
	command := child.Command(ctx, name, args...)
	command.Dir = dir
	command.Env = append(os.Environ(), "LC_ALL=C", "APT_CONFIG="+filepath.Join(a.dir, "apt.conf"))
	var complaint bytes.Buffer
	command.Stderr = &complaint
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s (%w): %.500s", name, args[0], errors.Join(err, ctx.Err()), bytes.TrimSpace(complaint.Bytes()))
	}
	return string(printed), nil
}

// resolve returns the sorted files of the packages and of all that they depend on.
func (a archive) resolve(ctx context.Context, packages ...string) ([]string, error) {
	printed, err := a.command(ctx, a.dir, "apt-get", append([]string{"install", "--print-uris", "-qq"}, packages...)...)
	var files []string
	for line := range strings.Lines(printed) {
		if fields := strings.Fields(line); len(fields) > 1 && strings.HasSuffix(fields[1], ".deb") {
			files = append(files, fields[1])
		}
	}
	slices.Sort(files)
	return files, err
}

// unpack downloads the files, which apt checks against the signed lists, and unpacks them into dir.
func (a archive) unpack(ctx context.Context, files []string, dir string) error {
	args := []string{"download", "-qq"}
	for _, file := range files {
		fields := strings.Split(file, "_")
		version, err := url.PathUnescape(fields[min(1, len(fields)-1)])
		if err != nil {
			return err
		}
		args = append(args, fields[0]+"="+version)
	}
	a.report(1)
	if _, err := a.command(ctx, a.dir, "apt-get", args...); err != nil {
		return err
	}
	a.report(2)
	for _, file := range files {
		if _, err := a.command(ctx, a.dir, "dpkg-deb", "--extract", file, dir); err != nil {
			return err
		}
	}
	return errors.Join(mergeUsr(dir, "lib"), mergeUsr(dir, "lib64"), mergeUsr(dir, "bin"), os.Chmod(dir, 0o755))
}
