package virtualgpu

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// FileName is the library's file name.
const FileName = "libhipmatrix-virtualgpu.so"

const sourceDir = "device"

//go:embed device
var sources embed.FS

var (
	// compileFlags leave out fortification so that the result starts on glibc 2.31, and keep a GPU's arithmetic exact.
	compileFlags = []string{
		"-std=gnu11", "-O2", "-fPIC", "-U_FORTIFY_SOURCE", "-fno-semantic-interposition", "-fno-strict-aliasing",
		"-fno-math-errno", "-ffp-contract=off", "-ftree-vectorize",
	}
	// linkFlags name the libraries that glibc 2.31 keeps apart.
	linkFlags = []string{
		"-shared", "-Wl,-soname," + FileName, "-Wl,--version-script=exports.map",
		"-Wl,-Bsymbolic", "-Wl,-z,nodelete", "-Wl,-z,now",
		"-Wl,--no-as-needed", "-l:libpthread.so.0", "-l:libdl.so.2", "-l:libm.so.6",
	}
)

// SourceHash identifies the device model: it changes whenever the library's source or build flags do.
func SourceHash() string { return sourceHash() }

var sourceHash = sync.OnceValue(func() string {
	content := fmt.Appendf(nil, "%q %q\n", compileFlags, linkFlags)
	for _, name := range sourceFiles("") {
		text, _ := sources.ReadFile(name) // The name has just been listed.
		content = fmt.Appendf(content, "%s %d\n%s", name, len(text), text)
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
})

// sourceFiles returns the paths of the embedded files whose names end in suffix.
func sourceFiles(suffix string) []string {
	var names []string
	_ = fs.WalkDir(sources, sourceDir, func(name string, entry fs.DirEntry, _ error) error { // Embedded files always read.
		if !entry.IsDir() && strings.HasSuffix(name, suffix) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// Library returns the absolute path of the library, cacheDir/virtualgpu/HASH/[FileName], in a folder that anyone can
// read. If it is not there yet, Library compiles it with $CC or else cc. Any number of processes may call it at
// once.
func Library(ctx context.Context, cacheDir string) (string, error) {
	folder, err := filepath.Abs(filepath.Join(cacheDir, "virtualgpu", SourceHash()))
	if err != nil {
		return "", fmt.Errorf("finding the cache: %w", err)
	}
	if err := cache.Fill(ctx, folder, func(scratch string) error { return build(ctx, scratch) }); err != nil {
		return "", fmt.Errorf("building the virtual GPU: %w", err)
	}
	return filepath.Join(folder, FileName), nil
}

// build leaves the library, and nothing else, in folder.
func build(ctx context.Context, folder string) error {
	if platform := runtime.GOOS + "/" + runtime.GOARCH; platform != "linux/amd64" {
		return fmt.Errorf("it runs on linux/amd64 only, and this is %s", platform)
	}
	compiler, err := findCompiler()
	if err != nil {
		return err
	}
	if err := os.CopyFS(folder, sources); err != nil {
		return err
	}
	unpacked, library := filepath.Join(folder, sourceDir), filepath.Join(folder, FileName)
	if err := compile(ctx, compiler, unpacked, library); err != nil {
		return err
	}
	// A container's user is not the one who builds, whatever the umask says.
	return errors.Join(os.RemoveAll(unpacked), os.Chmod(library, 0o755), os.Chmod(folder, 0o755))
}

// findCompiler returns the compiler's command line; $CC may hold arguments, as in "ccache gcc".
func findCompiler() ([]string, error) {
	command := strings.Fields(os.Getenv("CC"))
	if len(command) == 0 {
		command = []string{"cc"}
	}
	path, err := exec.LookPath(command[0])
	if err == nil {
		command[0], err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("no C compiler: %w; install one (apt-get install gcc libc6-dev), set CC, "+
			"or use a release archive, which has the library prebuilt", err)
	}
	return command, nil
}

// compile builds the library from the sources in unpacked, and leaves an object file beside each.
func compile(ctx context.Context, compiler []string, unpacked, library string) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var objects []string
	for _, name := range sourceFiles(".c") {
		source := strings.TrimPrefix(name, sourceDir+"/")
		object := strings.TrimSuffix(source, ".c") + ".o"
		objects = append(objects, object)
		group.Go(func() error {
			return runCompiler(groupCtx, compiler, unpacked, slices.Concat(compileFlags, []string{"-c", "-o", object, source}))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return runCompiler(ctx, compiler, unpacked, slices.Concat([]string{"-o", library}, objects, linkFlags))
}

func runCompiler(ctx context.Context, compiler []string, dir string, arguments []string) error {
	command := exec.CommandContext(ctx, compiler[0], slices.Concat(compiler[1:], arguments)...)
	command.Dir = dir
	command.WaitDelay = time.Second // A cancelled compiler's children can hold its output open.
	output, err := command.CombinedOutput()
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s failed (%w); it needs the C library's headers (apt-get install libc6-dev):\n%s",
			compiler[0], err, bytes.TrimSpace(output))
	}
	return ctx.Err()
}
