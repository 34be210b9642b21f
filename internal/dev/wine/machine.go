package wine

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/hipcgo"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// Machine is a Windows machine that lasts as long as a test.
type Machine struct {
	// GPU is what the bridges of the commands from now on find. It starts as a gfx90a.
	GPU virtualgpu.Spec
	// Dir is the working folder of its commands.
	Dir string

	t       testing.TB
	wine    installation
	prefix  string
	preload string
	// libraryPath has the newest runtime's libraries first, since the older ones can use those too.
	libraryPath string
}

// NewMachine installs Wine if the cache lacks it, and starts a machine that has no HIP.
func NewMachine(t testing.TB) *Machine {
	t.Helper()
	testrig.Slow(t)
	m := &Machine{GPU: virtualgpu.Spec{Arch: "gfx90a"}, t: t, wine: install(t), prefix: filepath.Join(t.TempDir(), "wine")}
	m.Dir = m.Path(`C:\work`)
	m.must(m.wine.clone(m.prefix))
	m.must(os.Mkdir(m.Dir, 0o755))

	exit := filepath.Join(m.prefix, "exit.so")
	m.must(run(exec.CommandContext(t.Context(), testrig.Need(t, "gcc"), "-shared", "-fPIC", "-o", exit, source("exit.c"))))
	device, err := virtualgpu.Library(t.Context(), testrig.Cache(t))
	m.must(err)
	m.preload = exit + " " + device
	m.libraryPath = m.wine.libc()
	for _, runtime := range slices.Backward(testrig.Runtimes(t)) {
		m.libraryPath += ":" + runtime.Libraries()
	}
	m.libraryPath += ":" + m.wine.libraries()

	// Wine's services would hold the pipes of whichever command started them.
	m.must(m.plain("wineserver", "--persistent").Run())
	t.Cleanup(func() {
		_ = m.plain("wineserver", "--kill").Run()
		_ = m.plain("wineserver", "--wait").Run()
	})
	m.must(m.plain("wine64", "cmd", "/c", "ver").Run())
	return m
}

func (m *Machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

// plain runs one of Wine's own programs. It has no context, because it also serves the test's clean-up.
func (m *Machine) plain(tool string, args ...string) *exec.Cmd {
	command := exec.Command(m.wine.tool(tool), args...)
	command.Env = m.wine.env(m.prefix)
	return command
}

func source(name string) string {
	return filepath.Join(testrig.Repository(), "internal/dev/wine/testdata", name)
}

// Path returns where a file of the drive C: lies on the host.
func (m *Machine) Path(windowsPath string) string {
	return filepath.Join(m.prefix, "drive_c", strings.ReplaceAll(strings.TrimPrefix(windowsPath, "C:"), `\`, "/"))
}

// Write puts a file on the drive C:, and makes its folder.
func (m *Machine) Write(windowsPath, content string) {
	m.t.Helper()
	m.must(os.MkdirAll(filepath.Dir(m.Path(windowsPath)), 0o755))
	m.must(os.WriteFile(m.Path(windowsPath), []byte(content), 0o644))
}

// Copy puts a file of the host on the drive C:.
func (m *Machine) Copy(hostPath, windowsPath string) {
	m.t.Helper()
	m.must(copyFile(hostPath, m.Path(windowsPath)))
}

// Command prepares a Windows program, which is named by its path on either system.
func (m *Machine) Command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(m.t.Context(), m.wine.tool("wine64"), append([]string{program}, args...)...)
	command.Dir = m.Dir
	command.Env = append(m.wine.env(m.prefix), "LD_LIBRARY_PATH="+m.libraryPath, "LD_PRELOAD="+m.preload)
	// HIP 5.2 asks for an executable stack, which a new C library grants only as a process starts.
	command.Env = append(command.Env, "GLIBC_TUNABLES=glibc.rtld.execstack=2")
	command.Env = append(command.Env, m.GPU.Env()...)
	return command
}

// Bridge puts a DLL on the machine that calls a Linux runtime.
func (m *Machine) Bridge(runtime testrig.Runtime, windowsPath string) {
	m.t.Helper()
	functions, err := hipcgo.Functions(runtime.Library())
	m.must(err)
	var spec, header bytes.Buffer
	fmt.Fprintf(&header, "#define RUNTIME %q\n#define PARTS ", runtime.Library())
	// These have the same names in several releases, so the bridge loads its own by their paths.
	for _, soname := range []string{"libhsakmt.so.?", "libhsa-runtime64.so.?", "libamd_comgr.so.?"} {
		names, _ := fs.Glob(os.DirFS(runtime.Libraries()), soname)
		for _, name := range names {
			fmt.Fprintf(&header, "%q, ", filepath.Join(runtime.Libraries(), name))
		}
	}
	fmt.Fprintf(&header, "\n#define COMPILER %q\n#define FUNCTIONS(X)",
		filepath.Join(runtime.Libraries(), "libhiprtc.so"))
	for _, function := range functions {
		fmt.Fprintf(&spec, "@ stdcall %s()\n", function)
		fmt.Fprintf(&header, " X(%s)", function)
	}
	m.Copy(m.winegcc("bridge.c", spec.String(), header.String()+"\n"), windowsPath)
}

// winegcc returns a DLL of Linux code, built from a file of testdata, a list of exports, and its functions.h.
func (m *Machine) winegcc(file, spec, header string) string {
	m.t.Helper()
	code, err := os.ReadFile(source(file))
	m.must(err)
	key := sha256.Sum256(fmt.Append(nil, m.wine, code, spec, header))
	entry := filepath.Join(testrig.Cache(m.t), "wine", fmt.Sprintf("library-%.8x", key))
	m.must(cache.Fill(m.t.Context(), entry, func(dir string) error {
		m.must(os.WriteFile(filepath.Join(dir, "library.spec"), []byte(spec), 0o644))
		m.must(os.WriteFile(filepath.Join(dir, "functions.h"), []byte(header), 0o644))
		compile := exec.CommandContext(m.t.Context(), m.wine.tool("winegcc"), "-shared", "-Wall", "-Werror",
			"--winebuild", m.wine.tool("winebuild"), "-I.", "-I"+filepath.Join(m.wine.include(), "windows"),
			"-L"+filepath.Join(m.wine.libraries(), "wine/x86_64-unix"),
			"-o", "library.dll", "library.spec", source(file))
		compile.Dir = dir
		return run(compile)
	}))
	return filepath.Join(entry, "library.dll.so")
}

// Programs returns a folder with hipmatrix.exe and hipmatrix-probe.exe, built from the source tree.
func Programs(t testing.TB) string {
	t.Helper()
	tree := sha256.Sum256([]byte(testrig.Repository()))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("hipmatrix-test-%d-%.6x-windows", os.Getuid(), tree))
	unlock, err := cache.Lock(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	Go(t, "build", "-o", dir+"/", "./cmd/...")
	return dir
}

// Go runs the go command for Windows, in the root of the source tree, and returns what it printed.
func Go(t testing.TB, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = testrig.Repository()
	command.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}
