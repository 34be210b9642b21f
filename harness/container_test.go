//go:build linux

package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor/container"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/results"
)

var connected = sync.OnceValues(func() (*container.Engine, error) { return container.Connect(context.Background()) })

func needEngine(t *testing.T) *container.Engine {
	t.Helper()
	testrig.Slow(t)
	testrig.Need(t, "docker")
	engine, err := connected()
	if err != nil {
		testrig.Lacking(t, "a container engine: "+err.Error())
	}
	return engine
}

// eventually waits for something that another process brings about.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for patience := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(patience) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

func TestContainersGiveTheResultsOfTheLocalExecutor(t *testing.T) {
	t.Parallel()
	engine := needEngine(t)
	p := Params{Selection: Selection{GPUs: []string{"virtual:gfx1101"}, Cases: []string{"async/zero-size", "async/free-null", "async/failed-request-releases"}}}
	local := measured(t, p)
	p.Executor = Container
	contained := measured(t, p)
	if diff := cmp.Diff(local.summaries(), contained.summaries()); diff != "" || contained.err != nil || len(contained.results) != 12 {
		t.Errorf("local and container results differ (%v):\n%s\n%s", contained.err, diff, contained.log)
	}
	for i, r := range contained.results {
		if r.Executor != engine.Name || r.ImageID == "" || r.LibraryHash == "" || r.LibraryHash != local.results[i].LibraryHash {
			t.Errorf("%s has the identity %+v", r, r.Identity)
		}
	}
}

func TestAContainerHasLeastPrivilege(t *testing.T) {
	t.Parallel()
	needEngine(t)
	confined := inC(t, "confined", `
		static char text[8192];
		printf("root=%d writable=%d ", getuid() == 0, open("/usr/x", O_CREAT | O_WRONLY, 0600) >= 0);
		printf("network=%d\n", access("/sys/class/net/eth0", F_OK) == 0);
		fread(text, 1, sizeof text - 1, fopen("/proc/self/status", "r"));
		puts(text);`)
	confined.Expect = []string{"root=0 writable=0 network=0", `^CapBnd:\s+0+$`, `^NoNewPrivs:\s+1$`}
	expect(t, measured(t, Params{Selection: oneCell, Executor: Container, Reproducers: []Reproducer{confined}}).results[0], "pass", "")
}

// assemble makes an image: it copies a root, lets a script rearrange it, and imports it.
func assemble(t *testing.T, engine *container.Engine, from, script string, args ...string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "root")
	shell(t, "", `cp -al "$1" "$2" 2>/dev/null || { rm -rf "$2"; cp -a "$1" "$2"; }`, from, root)
	shell(t, root, "libs="+debianroot.LibraryDir+"\n"+script, args...)
	name := "localhost/hipmatrix/test:" + strings.ToLower(rand.Text())
	must(t, engine.Import(t.Context(), root, name))
	t.Cleanup(func() { _ = exec.Command("docker", "--host", engine.Host, "rmi", name).Run() })
	return name
}

// bullseye returns a root with glibc 2.31, which ROCm 5.2's image has.
func bullseye(t *testing.T) string {
	t.Helper()
	return testrig.Unpacked(t, "bullseye", "libc6")
}

func TestImagesInAMDsLayouts(t *testing.T) {
	t.Parallel()
	engine, runtimes := needEngine(t), testrig.Runtimes(t)
	classic := assemble(t, engine, runtimes[2].Dir, `
		rocm=opt/rocm-6.4.3; mkdir -p $rocm/{lib,include,.info}; ln -s /$rocm opt/rocm
		mv $libs/lib{amdhip64,amd_comgr,hsa-runtime64}* $rocm/lib; mv usr/include/hip $rocm/include
		echo 6.4.3-128 >$rocm/.info/version`)
	theRock := assemble(t, engine, runtimes[3].Dir, `
		rocm=opt/rocm/core-7.2; mkdir -p $rocm/{lib/rocm_sysdeps/lib,include,.info}
		mv $libs/lib{amdhip64,amd_comgr,hsa-runtime64}* $rocm/lib; mv $libs/libzstd* $rocm/lib/rocm_sysdeps/lib; mv usr/include/hip $rocm/include
		ln -s core-7.2 opt/rocm/core; ln -s core-7.2/lib core-7.2/include opt/rocm/
		echo 7.2.3 >$rocm/.info/version`)
	// Debian has no HIP for glibc 2.31, so here the supervisor runs on it and the runtime brings its own.
	old := assemble(t, engine, bullseye(t), `mkdir -p opt/rocm; cp -a "$1/$libs" opt/rocm/lib; cp -aL "$1/usr/include/rocm-only" opt/rocm/include`, runtimes[0].Dir)
	config := ""
	for label, image := range map[string]string{"6.4.3": classic, "7.2.0": theRock, "5.2.3": old} {
		config += fmt.Sprintf("[[rocm]]\nrelease = %q\nimage = %q\n", label, image)
	}
	program := write(t, filepath.Join(t.TempDir(), "malloc.c"), "#include <hip/hip_runtime_api.h>\nint main(void) { void *p; return hipMalloc(&p, 8); }")
	config += fmt.Sprintf("[[case]]\nid = 'own/malloc'\nfile = %q\n", program)
	o := measured(t, Params{Executor: Container, Selection: Selection{Config: configured(t, config), GPUs: oneCell.GPUs, Cases: []string{"async/zero-size", "own"}}})
	want := map[string]string{
		"5.2.3 virtual:gfx90a async/zero-size": "fail", "6.4.3 virtual:gfx90a async/zero-size": "pass", "7.2.3 virtual:gfx90a async/zero-size": "pass",
		"5.2.3 virtual:gfx90a own/malloc": "pass", "6.4.3 virtual:gfx90a own/malloc": "pass", "7.2.3 virtual:gfx90a own/malloc": "pass",
	}
	if diff := cmp.Diff(want, o.summaries()); diff != "" || !strings.Contains(o.log, "labelled 7.2.0 but holds ROCm 7.2.3") {
		t.Errorf("results (-want +got):\n%s\n%s", diff, o.log)
	}
}

func TestTheProbeAndTheVirtualGPUStartOnGlibc231(t *testing.T) {
	t.Parallel()
	libraries := filepath.Join(bullseye(t), debianroot.LibraryDir)
	if _, err := os.Stat(filepath.Join(libraries, "libc-2.31.so")); err != nil {
		t.Fatal(err)
	}
	// A runtime of one function, which starts the virtual GPU.
	dir := t.TempDir()
	write(t, filepath.Join(dir, "hip.c"), `#include <fcntl.h>
		int hipRuntimeGetVersion(int *v) { *v = 50221153; return open("/dev/kfd", O_RDWR) < 0; }`)
	shell(t, dir, "cc -shared -fPIC hip.c -o libamdhip64.so")
	events := shell(t, dir, `LD_BIND_NOW=1 "$1/ld-linux-x86-64.so.2" --library-path "$1" --preload "$2" "$3/hipmatrix-probe" case memory/malloc hip "$PWD/libamdhip64.so" 3>&1`,
		libraries, virtualDriver(t), ready(t))
	if !strings.Contains(events, `"outcome":"missing"`) || !strings.Contains(events, `"call":"exit"`) || strings.Contains(events, "ERROR") {
		t.Errorf("on glibc 2.31 the probe said:\n%s", events)
	}
}

// passthroughGroup is a group that no image knows.
const passthroughGroup = 4242

// standInNodes returns a machine with two GPUs, whose device nodes only passthroughGroup may open.
func standInNodes(t *testing.T) host.System {
	t.Helper()
	if os.Geteuid() != 0 {
		testrig.Lacking(t, "root, to make stand-in device nodes")
	}
	machine := standInMachine(t, gfx1030, gfx90a)
	shell(t, machine.Root, `chmod 755 . ..; for node in dev/kfd dev/dri/renderD12{8,9}; do rm $node; mknod -m 660 $node c 1 3; chgrp "$1" $node; done`, fmt.Sprint(passthroughGroup))
	return machine
}

// openGPUs runs a program that passes if it is not the host's root, and can open its own GPU and no other.
func openGPUs(t *testing.T, engine *container.Engine, image string, machine host.System, config string) results.Result {
	t.Helper()
	p := Params{system: machine}
	p.Config = configured(t, fmt.Sprintf("%s\n[[rocm]]\nrelease = '5.7.1'\nimage = %q\n", config, image))
	p.GPUs = []string{"gfx90a"}
	// The virtual GPU takes only absolute paths, so these reach the container's stand-in nodes.
	opens := inC(t, "opens", `chdir("/dev");
		printf("kfd=%d own=%d other=%d", open("kfd", O_RDWR) >= 0, open("dri/renderD129", O_RDWR) >= 0, open("dri/renderD128", O_RDWR) >= 0);
		static char map[100]; fread(map, 1, 99, fopen("/proc/self/uid_map", "r"));
		long inside, outside; sscanf(map, "%ld %ld", &inside, &outside);
		printf(" host-root=%d", getuid() == 0 && outside == 0);`)
	opens.Expect = []string{"kfd=1 own=1 other=0 host-root=0"}
	p.Reproducers = []Reproducer{opens}
	return measuredApart(t, engine.Host, p).of(t, "try/opens")
}

// standInImage returns an image of HIP 5.7.1 that preloads the virtual GPU.
func standInImage(t *testing.T, engine *container.Engine) string {
	t.Helper()
	return assemble(t, engine, testrig.Runtimes(t)[1].Dir, `cp "$1" gpu.so; mkdir -p etc; echo /gpu.so >etc/ld.so.preload`, virtualDriver(t))
}

func TestPassthroughOnDocker(t *testing.T) {
	t.Parallel()
	engine := needEngine(t)
	machine, image := standInNodes(t), standInImage(t, engine)
	expect(t, openGPUs(t, engine, image, machine, ""), "pass", "")
	// This engine either takes no CDI names, or does not know this one.
	expect(t, openGPUs(t, engine, image, machine, cdiConfig), "error", "CDI")
}
