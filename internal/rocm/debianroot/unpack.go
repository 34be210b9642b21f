package debianroot

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

const (
	runtimePackage = "libamdhip64-dev"
	includeDir     = "usr/include/rocm-only"
	archives       = "var/cache/apt/archives"
)

var rootPackages = []string{runtimePackage, "libhsa-runtime-dev", "libamd-comgr-dev"}

// unpack fills dir and returns the file names of the packages in it.
func unpack(ctx context.Context, p Params, packages []string, dir string) ([]string, error) {
	if err := Extract(ctx, p, packages, dir); err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(escapeGlob(dir), archives, "*.deb"))
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		files[i] = filepath.Base(file)
	}
	for _, unused := range []string{"var", "dev", "root", "etc/apt", "usr/share/man", "usr/share/locale", LibraryDir + "/gconv"} {
		if err := os.RemoveAll(filepath.Join(dir, unused)); err != nil {
			return nil, err
		}
	}
	if !slices.Contains(packages, runtimePackage) {
		return files, nil
	}
	// Whatever the umask, a container's user must be able to read it.
	err = errors.Join(os.Mkdir(filepath.Join(dir, includeDir), 0o755), os.Chmod(filepath.Join(dir, includeDir), 0o755))
	for _, name := range []string{"hip", "hsa"} {
		err = errors.Join(err, os.Symlink("../"+name, filepath.Join(dir, includeDir, name)))
	}
	return files, err
}

func escapeGlob(path string) string {
	return regexp.MustCompile(`[*?\[\\]`).ReplaceAllString(path, `\$0`)
}

// Extract unpacks any packages of p.Suites, with their dependencies, into dir
// and merges /lib into /usr/lib, so that all suites have one layout.
func Extract(ctx context.Context, p Params, packages []string, dir string) error {
	if _, err := exec.LookPath("mmdebstrap"); err != nil {
		return errors.New("mmdebstrap is not installed, and it unpacks Debian's packages: run `sudo apt-get install mmdebstrap debian-archive-keyring`")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := run(ctx, p, arguments(ctx, p, packages, dir)); err != nil {
		return err
	}
	return errors.Join(mergeUsr(dir, "lib"), mergeUsr(dir, "lib64"), mergeUsr(dir, "bin"), os.Chmod(dir, 0o755))
}

func arguments(ctx context.Context, p Params, packages []string, dir string) []string {
	args := []string{
		"--verbose", "--variant=extract", "--format=directory", "--architectures=amd64",
		"--mode=chrootless", "--skip=check/chrootless", // extracting runs no package's scripts, so this is safe for root too
		"--skip=essential/unlink", "--skip=cleanup/apt", // the packages' file names give their versions
		"--include=" + strings.Join(packages, ","),
		`--aptopt=Acquire::Retries "3"`,
	}
	for _, line := range strings.Split(output(ctx, "apt-config", "dump"), "\n") {
		if strings.HasPrefix(line, "Acquire::Check-") {
			args = append(args, "--aptopt="+line)
		}
	}
	base := p.Suites[0]
	for _, overlay := range p.Suites[1:] {
		// Copying the base suite's line keeps the mirror and the keyring that mmdebstrap chose.
		args = append(args,
			fmt.Sprintf(`--setup-hook=sed -n 's/ %s / %s /p' "$1/etc/apt/sources.list" >"$1/etc/apt/sources.list.d/%[2]s.list"`, base, overlay),
			fmt.Sprintf("--aptopt=APT::Default-Release %q", overlay))
	}
	args = append(args, base, dir)
	mirror := p.Mirror
	if mirror == "" {
		mirror, _, _ = strings.Cut(output(ctx, "apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Identifier: Packages"), "\n")
	}
	if mirror != "" {
		args = append(args, mirror)
	}
	return args
}

// output returns what a query of the host prints, or nothing on a host that cannot answer it.
func output(ctx context.Context, name string, args ...string) string {
	text, _ := exec.CommandContext(ctx, name, args...).Output()
	return string(text)
}

var stages = []struct{ marker, name string }{
	{"running apt-get update", "reading package lists"},
	{"downloading packages", "downloading"},
	{"extracting archives", "unpacking"},
}

func run(ctx context.Context, p Params, args []string) error {
	reader, writer := io.Pipe()
	command := child.Family(ctx, "mmdebstrap", args...)
	command.Env = append(os.Environ(), "LC_ALL=C")
	command.Stdout, command.Stderr = writer, writer
	go func() { writer.CloseWithError(command.Run()) }()
	var complaints []string
	lines := bufio.NewScanner(reader)
	for lines.Scan() {
		line := lines.Text()
		if (strings.HasPrefix(line, "E:") || strings.HasPrefix(line, "W: GPG")) && len(complaints) < 3 && !slices.Contains(complaints, line) {
			complaints = append(complaints, line)
		}
		for i, stage := range stages {
			if p.Progress != nil && strings.Contains(line, stage.marker) {
				p.Progress(stage.name, i, len(stages))
			}
		}
	}
	if err := lines.Err(); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("mmdebstrap could not unpack Debian %s (%w): %s; check the network, the suite's name, `mirror` in matrix.toml, and that debian-archive-keyring is up to date",
			strings.Join(p.Suites, " + "), err, strings.Join(complaints, "; "))
	}
	return nil
}

// mergeUsr moves the files of root/name into root/usr/name and leaves a link.
func mergeUsr(root, name string) error {
	from, to := filepath.Join(root, name), filepath.Join(root, "usr", name)
	if info, err := os.Lstat(from); err == nil && info.IsDir() {
		err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			target := to + strings.TrimPrefix(path, from)
			if entry.IsDir() {
				return errors.Join(os.MkdirAll(target, 0o755), os.Chmod(target, 0o755))
			}
			return os.Rename(path, target)
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(from), os.Symlink("usr/"+name, from))
}
