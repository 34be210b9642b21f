//go:build linux

package virtualgpu

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
)

// The figures are from AMD's table of GPU specifications. HIP counts two compute units of a Radeon as one.
func TestEachArchIsARealProduct(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	runtimes := testrig.Runtimes(t)
	program := buildHIPProgram(t, runtimes[len(runtimes)-1], shippedLibrary(t))
	for arch, want := range map[string]string{
		"gfx906":  "AMD Instinct MI60 (virtual), 32 GiB, 64 units",
		"gfx908":  "AMD Instinct MI100 (virtual), 32 GiB, 120 units",
		"gfx90a":  "AMD Instinct MI210 (virtual), 64 GiB, 104 units",
		"gfx942":  "AMD Instinct MI300X (virtual), 192 GiB, 304 units",
		"gfx1030": "AMD Radeon RX 6900 XT (virtual), 16 GiB, 40 units",
		"gfx1100": "AMD Radeon RX 7900 XTX (virtual), 24 GiB, 48 units",
		"gfx1101": "AMD Radeon RX 7800 XT (virtual), 16 GiB, 30 units",
		"gfx1103": "AMD Radeon 780M Graphics (virtual), 16 GiB, 6 units",
		"gfx1150": "AMD Radeon 890M Graphics (virtual), 16 GiB, 8 units",
		"gfx1151": "AMD Radeon 8060S Graphics (virtual), 64 GiB, 20 units",
		"gfx1152": "AMD Radeon 860M Graphics (virtual), 16 GiB, 4 units",
		"gfx1200": "AMD Radeon RX 9060 XT (virtual), 16 GiB, 16 units",
		"gfx1201": "AMD Radeon RX 9070 XT (virtual), 16 GiB, 32 units",
		"gfx1034": "gfx1034 (virtual), 8 GiB, 16 units", // It borrows the figures of gfx1032.
	} {
		t.Run(arch, func(t *testing.T) {
			spec := Spec{Arch: arch}
			got, stderr := program.run(t, spec, "product")
			expect(t, ending{Output: fmt.Sprintf("%s, integrated %t", want, spec.IsAPU())}, got, stderr)
		})
	}
}

// Before 7.2, libhsakmt counts too few vector registers for gfx1151. Linux checks that from 6.12 on.
func TestASaveAreaThatIsTooSmallIsRefused(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	program := buildHIPProgram(t, testrig.Runtimes(t)[2], shippedLibrary(t))
	got, stderr := program.run(t, Spec{Arch: "gfx1151"}, "start_up")
	if got.Status == "" || !strings.Contains(strings.Join(got.Notes, "\n"), "the driver refused a queue, because its save") {
		t.Errorf("on Linux 6.12: %+v\n%s", got, stderr)
	}
	got, stderr = program.run(t, Spec{Arch: "gfx1151", KFDMinor: 16}, "start_up")
	expect(t, ending{Output: "gfx1151 65536 MiB wave32"}, got, stderr)
}

func TestDebiansRocminfoSeesTheGPUs(t *testing.T) {
	t.Parallel()
	root := debianroot.Root{Dir: testrig.Unpacked(t, "trixie", "rocminfo")}
	path := filepath.Dir(shippedLibrary(t)) + ":" + root.Libraries()
	command := exec.CommandContext(deadline(t), root.Loader(), "--library-path", path,
		filepath.Join(root.Dir, "usr", "bin", "rocminfo"))
	got, stderr := finish(t, command, Spec{Arch: "gfx1100", Devices: 2})
	agent := regexp.MustCompile(`Name: +gfx1100 *\n.*\n +Marketing Name: +AMD Radeon RX 7900 XTX \(virtual\)`)
	if got.Status != "" || len(got.Notes) > 0 || len(agent.FindAllString(got.Output, -1)) != 2 {
		t.Errorf("want two GPUs, got %+v\n%s", got, stderr)
	}
}
