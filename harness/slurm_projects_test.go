//go:build linux

package harness

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The second release is a `path` source with its own hipcc: the folder that stands for /opt/rocm in a cell.
func TestSlurmRunsProjectsScriptsAndCommandsFromAnySource(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "")
	c.do("hipmatrix", "shell", "--rocm", "6.4", "--gpu", "virtual:gfx90a", "--", "sh", "-c", `ln -s "$ROCM_PATH" rocm`)
	write(t, filepath.Join(c.dir, "lib/CMakeLists.txt"), `cmake_minimum_required(VERSION 3.18)
project(lib C)
find_package(hip REQUIRED)
add_executable(counts counts.c)
target_link_libraries(counts hip::host)
enable_testing()
add_test(NAME counts COMMAND counts)
`)
	write(t, filepath.Join(c.dir, "lib/counts.c"), `#include <hip/hip_runtime_api.h>
int main(void) { int count = 0; return hipGetDeviceCount(&count) || count != 1; }
`)
	write(t, filepath.Join(c.dir, "pool.py"), `import ctypes
ctypes.CDLL("libamdhip64.so").hipMemPoolCreate(ctypes.byref(ctypes.c_void_p()), None)
`)
	c.settle(fmt.Sprintf(`
[[rocm]]
release = "5.2.3"
debian = "bookworm"
[[rocm]]
release = "6.4.3"
path = %q
[[suite]]
id = "own"
dir = "lib"
command = ["sh", "-c", "echo \"<testsuite><testcase name='hip$(hipconfig -v | cut -c1)'/></testsuite>\" >report.xml"]
`, filepath.Join(c.dir, "rocm")))

	c.submit("try", "lib", "pool.py", "--gpu", "virtual:gfx90a").ends(0)
	c.submit("run", "--case", "own", "--gpu", "virtual:gfx90a").ends(0)
	o, complete := c.stored()
	want := map[string]string{
		"5.2.3 virtual:gfx90a try/lib/counts":   "pass",
		"6.4.3 virtual:gfx90a try/lib/counts":   "pass",
		"5.2.3 virtual:gfx90a try/pool":         "crash in hipMemPoolCreate",
		"6.4.3 virtual:gfx90a try/pool":         "pass",
		"5.2.3 virtual:gfx90a own/command":      "pass",
		"6.4.3 virtual:gfx90a own/command":      "pass",
		"5.2.3 virtual:gfx90a own/command/hip5": "pass",
		"6.4.3 virtual:gfx90a own/command/hip6": "pass",
	}
	if diff := cmp.Diff(want, o.summaries()); diff != "" || !complete {
		t.Errorf("complete: %t (-want +got):\n%s", complete, diff)
	}
	// The store and the logs lie in the command's folder, and grow while its job runs.
	c.start("sh", "-c", "cd lib && login exec --executor slurm --config ../matrix.toml --rocm 5.2 --gpu virtual:gfx90a "+
		"--name here --format csv -- test -f counts.c >out.csv; cat out.csv").ends(0, "try/here,5.2.3", ",pass,")
}
