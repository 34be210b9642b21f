package prog

import "strings"

const headers = `#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
`

// supportNames are the lower-case names that a printed program uses for itself.
var supportNames = []string{
	"a", "b", "i", "main", "status", "failure", "std", "nullptr", "exit", "puts", "printf", "fflush", "stdout", "setenv",
	"memset", "aligned_alloc", "check_bytes", "gate_open", "wait_at_gate", "drain", "host_calls", "count_call",
	"driver_counter", "result", "words", "on_apu", "reuse_heap", "capture_output", "times_printed", "fork_child",
	"in_child", "passed",
}

// supportFor returns the #include lines and the definitions that these statements need.
func supportFor(statements string) (includes, helpers string) {
	includes = headers
	for _, s := range supports {
		if !strings.Contains(statements, s.use) {
			continue
		}
		if !strings.Contains(includes, s.includes) {
			includes += s.includes
		}
		if !strings.Contains(helpers, s.code) {
			helpers += "\n" + s.code
		}
	}
	return includes, helpers
}

// supports is the C++ that a reproducer gets if its statements contain use.
var supports = []struct{ use, includes, code string }{
	{use: "iB", code: "constexpr int64_t MiB = 1 << 20, GiB = 1024 * MiB;\n"},
	{use: "", code: `#define EXPECT(call, condition) do { \
    status = (call); \
    if (!(condition)) { \
      printf("%s gave %s; expected %s\n", #call, hipGetErrorName(status), #condition); \
      fflush(stdout); \
      exit(failure); \
    } \
  } while (0)
#define OK(call) EXPECT(call, status == hipSuccess)
`},
	{use: "CHECK(", code: `#define CHECK(observed, relation, expected, exit_status) do { \
    long long a = (long long)(observed), b = (long long)(expected); \
    if (!(a relation b)) { \
      printf("%s is %lld; expected %s %lld\n", #observed, a, #relation, b); \
      fflush(stdout); \
      exit(exit_status); \
    } \
  } while (0)
`},
	{use: "(hiprtc", includes: "#include <hip/hiprtc.h>\n", code: compilerSupport},
	{use: "= hiprtc", includes: "#include <hip/hiprtc.h>\n", code: compilerSupport},
	{use: "words(", code: wordsSupport},
	{use: "in_child(", includes: "#include <csignal>\n#include <sys/wait.h>\n#include <unistd.h>\n", code: childSupport},
	{use: "reuse_heap(", includes: "#include <vector>\n", code: reuseSupport},
	{use: "capture_output(", includes: outputIncludes, code: outputSupport},
	{use: "times_printed(", includes: outputIncludes, code: outputSupport},
	{use: "on_apu(", code: apuSupport},
	{use: "std::thread", includes: "#include <thread>\n"},
	{use: "check_bytes(", code: `static void check_bytes(const void *memory, size_t from, size_t to, int expected) {
  for (const unsigned char *bytes = (const unsigned char *)memory; from < to; from++) {
    if (bytes[from] == expected) continue;
    printf("byte %zu is 0x%02x; expected 0x%02x\n", from, bytes[from], expected);
    fflush(stdout);
    exit(failure);
  }
}
`},
	{use: "wait_at_gate", includes: "#include <atomic>\n#include <unistd.h>\n", code: `// Holds a stream until the gate is opened, or opens it after so many milliseconds.
static std::atomic<bool> gate_open;
static void wait_at_gate(hipStream_t, hipError_t, void *ticks) {
  for (uintptr_t tick = 0; tick < (uintptr_t)ticks && !gate_open; tick++) usleep(1000);
  gate_open = true;
}
static void drain() {
  if (!gate_open.exchange(true)) (void)hipDeviceSynchronize();
}
#define exit(status) (drain(), exit(status))
`},
	{use: "count_call", includes: "#include <atomic>\n", code: `static std::atomic<int> host_calls;
static void count_call(void *) { host_calls++; }
`},
	{use: "driver_counter(", code: `// Reads one of amdgpu's counters for the GPU in HIPMATRIX_RENDER_NODE, such as renderD128, or gives -1.
static int64_t driver_counter(const char *name) {
  const char *node = getenv("HIPMATRIX_RENDER_NODE");
  char path[256];
  long long bytes = -1;
  snprintf(path, sizeof path, "/sys/class/drm/%s/device/%s", node ? node : "", name);
  if (FILE *file = node ? fopen(path, "r") : nullptr) {
    if (fscanf(file, "%lld", &bytes) != 1) bytes = -1;
    fclose(file);
  }
  return bytes;
}
`},

	// What older headers lack or spell differently. The runtime still gets the question.
	{use: "TYPE_OF(", code: `#if HIP_VERSION_MAJOR >= 6
#define TYPE_OF(attributes) (attributes).type
#else
#define TYPE_OF(attributes) (attributes).memoryType
#endif
`},
	{use: "hipMemoryTypeUnregistered", code: "#if HIP_VERSION_MAJOR < 6\n#define hipMemoryTypeUnregistered -1 // no such type yet\n#endif\n"},
	{use: "hipMemoryTypeManaged", code: "#if HIP_VERSION < 50300000\n#define hipMemoryTypeManaged -1 // no such type yet\n#endif\n"},
	{use: "hipStreamLegacy", code: "#ifndef hipStreamLegacy\n#define hipStreamLegacy ((hipStream_t)1)\n#endif\n"},
	{use: "hipLimitStackSize", code: "#if HIP_VERSION < 50300000\n#define hipLimitStackSize hipLimit_t(0)\n#endif\n"},
	{use: "hipDeviceAttributeVirtualMemoryManagementSupported", code: "#if HIP_VERSION < 50300000\n#define hipDeviceAttributeVirtualMemoryManagementSupported hipDeviceAttribute_t(89)\n#endif\n"},
	{use: "hipDeviceAttributeHostRegisterSupported", code: "#if HIP_VERSION_MAJOR < 6\n#define hipDeviceAttributeHostRegisterSupported hipDeviceAttribute_t(90)\n#endif\n"},
}
