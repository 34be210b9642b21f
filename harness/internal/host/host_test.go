package host

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

func machine(t *testing.T, files map[string]string) System {
	t.Helper()
	system := System{Root: t.TempDir()}
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(system.path(name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(system.path(name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return system
}

func discover(t *testing.T, system System) Topology {
	t.Helper()
	topology, err := system.Discover()
	if err != nil {
		t.Fatal(err)
	}
	return topology
}

func TestPublicCaptures(t *testing.T) {
	for name, want := range map[string]string{
		"mi210-x8":           "8 gfx90a on 8 cards, renderD128 to renderD135, partitions false",
		"mi300x-cpx":         "63 gfx942 on 8 cards, renderD128 to renderD190, partitions true",
		"mi308x-partitioned": "32 gfx942 on 8 cards, renderD128 to renderD187, partitions true",
		"vega10-old-kernel":  "2 gfx900 on 1 cards, renderD128 to renderD129, partitions false", // its second node is a copy of the first
	} {
		gpus := discover(t, System{Root: testrig.Shared(t, "kfd/"+name)}).GPUs
		cards := map[string]bool{}
		for _, gpu := range gpus {
			cards[gpu.PCI] = true
			if gpu.Name != gpus[0].Name || gpu.Partition != gpus[0].Partition || gpu.APU {
				t.Errorf("%s: %+v is unlike the first GPU", name, gpu)
			}
		}
		got := fmt.Sprintf("%d %s on %d cards, %s to %s, partitions %t", len(gpus), gpus[0].Name, len(cards), gpus[0].NodeName(), gpus[len(gpus)-1].NodeName(), gpus[0].Partition)
		if got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func mixed(t *testing.T) System {
	files := map[string]string{nodesDir + "/0/properties": "cpu_cores_count 16\nsimd_count 0\n"}
	for node, gpu := range map[int]struct{ target, device, minor, id uint64 }{
		2: {110000, 0x744c, 128, 1<<63 + 0xab}, 3: {100306, 0x164e, 129, 0}, 9: {110000, 0x7448, 130, 7}, 10: {120001, 0x7550, 131, 8},
	} {
		files[fmt.Sprint(nodesDir, "/", node, "/properties")] = fmt.Sprintf(
			"simd_count 4\r\ngfx_target_version %d\nnew_key some text\ndevice_id %d\ndrm_render_minor %d\nunique_id %d\nlocation_id %d", gpu.target, gpu.device, gpu.minor, gpu.id, node<<8)
		files[fmt.Sprint("dev/dri/renderD", gpu.minor)] = ""
	}
	return machine(t, files)
}

func names(gpus []GPU) string {
	var all []string
	for _, gpu := range gpus {
		all = append(all, gpu.Name)
	}
	return strings.Join(all, " ")
}

func TestMixedArchs(t *testing.T) {
	gpus := discover(t, mixed(t)).GPUs
	if got, want := names(gpus), "gfx1100-744c gfx1036 gfx1100-7448 gfx1201"; got != want || !gpus[1].APU || gpus[0].APU {
		t.Errorf("got %s (%+v), want %s with the second an APU", got, gpus, want)
	}
}

func TestANodeThatCannotBeReadIsHidden(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs Linux's /proc")
	}
	system := mixed(t)
	hidden := system.nodePath(3, "properties")
	_ = os.Remove(hidden)
	// Not even root may read this file.
	if err := os.Symlink("/proc/sys/vm/drop_caches", hidden); err != nil {
		t.Fatal(err)
	}
	if topology := discover(t, system); len(topology.GPUs) != 3 || topology.Hidden != 1 {
		t.Errorf("got %+v, want three GPUs and one hidden", topology)
	}
}

func TestASchedulersAssignmentIsRespected(t *testing.T) {
	system := mixed(t)
	_ = os.Remove(system.path("dev/dri/renderD129")) // so that the others move up
	all := discover(t, system).GPUs
	for env, want := range map[string]string{
		"":                           "gfx1100-744c gfx1100-7448 gfx1201",
		"ROCR_VISIBLE_DEVICES=":      "",
		"ROCR_VISIBLE_DEVICES=1":     "gfx1100-7448",
		"ROCR_VISIBLE_DEVICES=2,7,0": "gfx1201",
		"ROCR_VISIBLE_DEVICES=GPU-80000000000000ab":      "gfx1100-744c",
		"ROCR_VISIBLE_DEVICES=GPU-0000":                  "",
		"ROCR_VISIBLE_DEVICES=2,1 HIP_VISIBLE_DEVICES=0": "gfx1201",
		"ROCR_VISIBLE_DEVICES=2 CUDA_VISIBLE_DEVICES=2":  "gfx1201",
		"CUDA_VISIBLE_DEVICES=2":                         "gfx1201",
	} {
		got := system.Assigned(all, func(name string) (string, bool) {
			_, rest, set := strings.Cut(env, name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value, set
		})
		if names(got) != want || want == "gfx1201" && got[0].Selector() != "ROCR_VISIBLE_DEVICES=2" {
			t.Errorf("%q grants %+v, want %q", env, got, want)
		}
	}
}

func TestDrivers(t *testing.T) {
	const installed = "Package: amdgpu-dkms-firmware\nStatus: install ok installed\nVersion: 1:1\n\nPackage: amdgpu-dkms\nStatus: install ok installed\nVersion: 1:6.16.13.30300400-2341068.24.04\n"
	for want, module := range map[string]map[string]string{
		"in-tree 6.8.0/":                     {"taint": ""},
		"out-of-tree 6.8.0/":                 {"taint": "OE"},
		"amdgpu-dkms 6.16.13/30.30.4":        {"version": "6.16.13\n"},
		"amdgpu-dkms 6.12.12/":               {"version": "6.12.12\n"}, // the package is not the one that is loaded
		"amdgpu-dkms 7.1.9.31600000/31.60.0": {"version": "7.1.9.31600000\n"},
	} {
		files := map[string]string{"proc/sys/kernel/osrelease": "6.8.0\n", "var/lib/dpkg/status": installed}
		for name, text := range module {
			files["sys/module/amdgpu/"+name] = text
		}
		if driver := machine(t, files).Driver(); driver.String()+"/"+driver.Release != want {
			t.Errorf("got %s/%s, want %s", driver, driver.Release, want)
		}
	}
}

func TestTheSupportWindow(t *testing.T) {
	for pair, outside := range map[[2]string]bool{
		{"6.4.1", "6.0.2"}: true, {"6.4.1", "6.1.2"}: false, {"6.4.1", "7.2.4"}: false, {"6.4.1", "7.14.1"}: true,
		{"30.30.4", "6.2.4"}: true, {"30.30.4", "10.1.0"}: false, {"", "5.2.3"}: false,
	} {
		if got := (Driver{Release: pair[0]}).OutsideSupport(pair[1]); (got != "") != outside {
			t.Errorf("ROCm %s on driver %q: %q, want outside = %t", pair[1], pair[0], got, outside)
		}
	}
}

func FuzzProperties(f *testing.F) {
	f.Add("simd_count 256\ngfx_target_version 90010\nunique_id 18446744073709551615\n")
	f.Add("\ufeffsimd_count\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		properties, err := parseProperties("p", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "p") {
				t.Errorf("an error without its place: %v", err)
			}
			return
		}
		var again strings.Builder
		for key, value := range properties {
			fmt.Fprintln(&again, key, value)
		}
		if reread, err := parseProperties("p", again.String()); err != nil || fmt.Sprint(reread) != fmt.Sprint(properties) {
			t.Errorf("%v reads back as %v (%v)", properties, reread, err)
		}
	})
}
