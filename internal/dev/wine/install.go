// Package wine gives tests a Windows machine of their own: Debian's Wine 10, the Windows builds of the two programs,
// and libraries that stand in for AMD's by calling a real Linux HIP runtime on the virtual GPU.
//
// Wine is unpacked into hipmatrix's cache and runs there, without root. The Linux runtimes are loaded into its
// processes, so it uses the C library of the newest of them.
package wine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// packages leaves out what Wine needs only for windows, sound and video.
var packages = []string{"wine64", "libwine", "wine64-tools", "libwine-dev", "libz-mingw-w64", "libunwind8", "liblzma5"}

// installation is Wine's entry in the cache.
type installation string

func (i installation) tool(name string) string {
	return filepath.Join(string(i), "root/usr/lib/wine", name)
}
func (i installation) libraries() string {
	return filepath.Join(string(i), "root", debianroot.LibraryDir)
}
func (i installation) include() string { return filepath.Join(string(i), "root/usr/include/wine/wine") }

// windowsLibraries holds Wine's own DLLs, and the libraries for linking with them.
func (i installation) windowsLibraries() string {
	return filepath.Join(i.libraries(), "wine/x86_64-windows")
}

// libc holds links to the newest runtime's C library, and nothing else of that runtime.
func (i installation) libc() string { return filepath.Join(string(i), "libc") }

// template is a Windows folder that Wine has set up.
func (i installation) template() string { return filepath.Join(string(i), "prefix") }

// env is the environment of Wine's programs on a Windows folder.
func (i installation) env(prefix string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + prefix, "LANG=C.UTF-8", "WINEPREFIX=" + prefix, "WINEDEBUG=-all",
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;pdh,wevtutil.exe=n,b",
		"LD_LIBRARY_PATH=" + i.libc() + ":" + i.libraries(),
	}
}

func install(t testing.TB) installation {
	t.Helper()
	testrig.Need(t, "patchelf")
	runtimes := testrig.Runtimes(t)
	newest := runtimes[len(runtimes)-1]
	entry := filepath.Join(testrig.Cache(t), "wine", "trixie-"+newest.ID+"-r1")
	err := cache.Fill(t.Context(), entry, func(scratch string) error {
		return installation(scratch).unpack(t.Context(), newest.Root)
	})
	if err != nil {
		t.Fatalf("installing Wine: %v", err)
	}
	return installation(entry)
}

func (i installation) unpack(ctx context.Context, newest debianroot.Root) error {
	root := filepath.Join(string(i), "root")
	if err := debianroot.ExtractAlone(ctx, debianroot.Params{Suites: []string{"trixie"}}, packages, root); err != nil {
		return err
	}
	err := errors.Join(
		os.Mkdir(i.libc(), 0o755),
		// These make up for Debian's paths, which hold only where the packages are installed.
		os.Rename(i.tool("wineserver64"), i.tool("wineserver")),
		os.Symlink(".", filepath.Join(root, "usr/share/wine/wine")),
		i.addZlib(root))
	for _, name := range []string{"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"} {
		err = errors.Join(err, os.Symlink(filepath.Join(newest.Libraries(), name), filepath.Join(i.libc(), name)))
	}
	// winegcc starts the host's compiler, which must keep the host's C library, so it cannot go by a variable.
	for _, tool := range []string{"wine64", "wineserver", "winegcc", "winebuild"} {
		err = errors.Join(err, run(exec.CommandContext(ctx, "patchelf",
			"--set-interpreter", newest.Loader(), "--set-rpath", "$ORIGIN/../../../../libc", i.tool(tool))))
	}
	if err != nil {
		return err
	}
	return i.setUpTemplate(ctx)
}

// addZlib does what the installation script of libwine does: it marks MinGW's zlib as one of Wine's own libraries.
func (i installation) addZlib(root string) error {
	const markOffset, markSize = 64, 32
	library, err := os.ReadFile(filepath.Join(root, "usr/x86_64-w64-mingw32/lib/zlib1.dll"))
	if err != nil {
		return err
	}
	clear(library[markOffset : markOffset+markSize])
	copy(library[markOffset:], "Wine builtin DLL")
	return os.WriteFile(filepath.Join(i.windowsLibraries(), "zlib1.dll"), library, 0o644)
}

func (i installation) setUpTemplate(ctx context.Context) error {
	boot := exec.CommandContext(ctx, i.tool("wine64"), "wineboot", "--init")
	wait := exec.CommandContext(ctx, i.tool("wineserver"), "--wait")
	boot.Env, wait.Env = i.env(i.template()), i.env(i.template())
	if err := errors.Join(run(boot), run(wait)); err != nil {
		return err
	}
	// Wine copies its DLLs into the folder. Links to the originals save 700 MB.
	system := filepath.Join(i.template(), "drive_c/windows/system32")
	libraries, err := fs.Glob(os.DirFS(system), "*.dll")
	for _, name := range libraries {
		if original := filepath.Join(i.windowsLibraries(), name); exists(original) {
			copied := filepath.Join(system, name)
			err = errors.Join(err, os.Remove(copied), os.Link(original, copied))
		}
	}
	return errors.Join(err, os.WriteFile(filepath.Join(i.template(), ".update-timestamp"), []byte("disable\n"), 0o644))
}

// clone makes a Windows folder from the template. Only the registry is copied, since Wine writes to nothing else.
func (i installation) clone(prefix string) error {
	return filepath.WalkDir(i.template(), func(path string, entry fs.DirEntry, err error) error {
		copied := prefix + strings.TrimPrefix(path, i.template())
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(copied, 0o755)
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			return errors.Join(err, os.Symlink(target, copied))
		case slices.Contains([]string{".reg", ".ini", ".update-timestamp"}, filepath.Ext(path)):
			return copyFile(path, copied)
		}
		return os.Symlink(path, copied)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// copyFile makes the copy's folder too, and replaces a link in its place.
func copyFile(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.RemoveAll(to), os.WriteFile(to, content, 0o755))
}

// run runs a command, and puts what it printed into its error.
func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
