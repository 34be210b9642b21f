package abi

import (
	"flag"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

var (
	moreHIP = flag.String("hip-include", "", "comma-separated include `folders` of further HIP releases to check")
	cuda    = flag.String("cuda-include", "", "the include `folder` of a CUDA toolkit to check")
)

var structs = []string{
	"hipPointerAttribute_t", "hipMemPoolProps", "hipMemAccessDesc", "hipMemAllocationProp", "hipMemsetParams",
	"hipMemLocation", "hipExtent", "hipPitchedPtr", "hipMemcpy3DParms", "hip_Memcpy2D", "HIP_MEMCPY3D",
	"hipChannelFormatDesc", "HIP_ARRAY_DESCRIPTOR", "hipHostNodeParams", "hipKernelNodeParams",
}

// newerStructs are those that the oldest releases lack.
var newerStructs = []string{
	"hipMemAllocNodeParams", "hipKernelNodeAttrValue", "hipGraphInstantiateParams", "hipGraphNodeParams",
}

var scalars = []string{
	"int", "unsigned", "float", "size_t", "uint64_t", "unsigned long long", "void *", "hipStreamCaptureMode", "hipStreamCaptureStatus",
	"hipStream_t", "hipEvent_t", "hipMemPool_t", "hipGraph_t", "hipGraphExec_t", "hipMemGenericAllocationHandle_t",
	"int64_t", "const char *", "hipGraphNode_t", "hipModule_t", "hipFunction_t", "hiprtcProgram", "hipGraphExecUpdateResult",
	"hipFuncCache_t", "hipSharedMemConfig", "hipGraphNodeType", "hipMemAccessFlags", "hipCtx_t", "hipArray_t",
}

// headers is a translation unit of static assertions.
type headers struct {
	t       *testing.T
	include string
	source  strings.Builder
}

func newHeaders(t *testing.T, include string, files ...string) *headers {
	h := &headers{t: t, include: include}
	for _, file := range append(files, "cstddef", "cstdint", "type_traits") {
		fmt.Fprintf(&h.source, "#include <%s>\n", file)
	}
	return h
}

func (h *headers) assert(format string, args ...any) {
	condition := fmt.Sprintf(format, args...)
	fmt.Fprintf(&h.source, "static_assert(%s, %q);\n", condition, condition)
}

// assertValue checks a constant. The marks of a launch and the default streams are pointers,
// which C++ cannot compare while it compiles.
func (h *headers) assertValue(name string, value int64) {
	switch {
	case strings.HasPrefix(name, "HIP_LAUNCH_PARAM"):
		h.source.WriteString("#define SPELL(x) #x\n#define EXPAND(x) SPELL(x)\n")
		h.assert(`__builtin_strcmp(EXPAND(%s), "((void*)0x%02x)") == 0`, name, value)
	case strings.HasSuffix(name, "StreamLegacy"), strings.HasSuffix(name, "StreamPerThread"):
		h.source.WriteString("#define SPELL(x) #x\n#define EXPAND(x) SPELL(x)\n")
		h.assert(`__builtin_strstr(EXPAND(%s), "%d)") != nullptr`, name, value)
	case strings.HasPrefix(name, "CU_LAUNCH_PARAM"):
		h.assert("%s_AS_INT == %d", name, value)
	default:
		h.assert("%s == %d", name, value)
	}
}

func (h *headers) compile(flags ...string) string {
	h.t.Helper()
	flags = append(flags, "-w", "-D__HIP_PLATFORM_AMD__", "-I", h.include, "-x", "c++", "-")
	compiler := exec.CommandContext(h.t.Context(), testrig.Need(h.t, "g++"), flags...)
	compiler.Stdin = strings.NewReader(h.source.String())
	output, err := compiler.CombinedOutput()
	if err != nil {
		h.t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

// macro returns a number that the preprocessed headers define.
func (h *headers) macro(text, name string) int {
	h.t.Helper()
	match := regexp.MustCompile(`#define ` + name + ` (\d+)`).FindStringSubmatch(text)
	if match == nil {
		h.t.Fatalf("%s does not define %s", h.include, name)
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

// assertLayouts checks every field; spell turns HIP's names for types and fields into those of the headers.
func (h *headers) assertLayouts(a ABI, newer []string, spell func(string) string) {
	width := map[Kind]int{Int32: 4, Int64: 8, Address: 8}
	for _, ctype := range slices.Concat(structs, newer, scalars, []string{"hipIpcMemHandle_t", "hipDeviceProp_t"}) {
		layout, known := a.Layout(ctype)
		if !known {
			h.t.Errorf("%s has no layout", ctype)
		}
		h.assert("sizeof(%s) <= %d", spell(ctype), MaxSize)
		for _, field := range layout {
			if field.Name == "" {
				h.assert("sizeof(%s) == %d", spell(ctype), width[field.Kind])
				continue
			}
			_, member, _ := strings.Cut(spell(ctype+"."+field.Name), ".")
			h.assert("offsetof(%s, %s) == %d", spell(ctype), member, field.Offset)
			h.assert("sizeof(((%s *)0)->%s) == %d", spell(ctype), member, width[field.Kind])
		}
	}
	for _, handle := range []string{"hipIpcMemHandle_t", "hipIpcEventHandle_t"} {
		h.assert("sizeof(%s) == %d", spell(handle), HandleSize)
	}
	h.assert("offsetof(%s, name) == 0", spell("hipDeviceProp_t"))
}

func TestHIPHeaders(t *testing.T) {
	folders := strings.FieldsFunc(*moreHIP, func(r rune) bool { return r == ',' })
	for _, runtime := range testrig.Runtimes(t) {
		folders = append(folders, runtime.Include())
	}
	for _, include := range folders {
		h := newHeaders(t, include, "hip/hip_runtime_api.h", "hip/hiprtc.h")
		text := h.compile("-E", "-dD")
		a := ABI{Version: h.macro(text, "HIP_VERSION_MAJOR")*1e7 + h.macro(text, "HIP_VERSION_MINOR")*1e5}
		t.Run(strconv.Itoa(a.Version), func(t *testing.T) {
			h.t = t
			checkHIP(h, a, regexp.MustCompile(`\b(hip|HIP_|HIPRTC_)\w+`).FindAllString(text, -1))
		})
	}
}

// notNumbers are the attributes that the table leaves out: markers, holes, aliases, pointers, text and structs.
var notNumbers = regexp.MustCompile(`(Begin|End|Unused\d|FlushCntl|PciDomainId|Luid|Uuid|Name|Arch|_t)$`)

func checkHIP(h *headers, a ABI, declared []string) {
	for name, value := range a.Constants("") {
		if slices.Contains(declared, name) {
			h.assertValue(name, value)
		} else if strings.HasPrefix(name, "hipMemoryType") {
			h.t.Errorf("%s has a value, but the release lacks it", name)
		}
	}
	for _, name := range declared {
		wanted := strings.HasPrefix(name, "hipDeviceAttribute") && !notNumbers.MatchString(name) ||
			name == "hipMemoryTypeUnregistered" || name == "hipMemoryTypeManaged"
		if _, known := a.Constant(name); wanted && !known {
			h.t.Errorf("%s is not in the tables", name)
		}
	}
	newer := slices.DeleteFunc(slices.Clone(newerStructs), func(name string) bool { return !slices.Contains(declared, name) })
	h.assertLayouts(a, newer, func(name string) string {
		if name == "hipPointerAttribute_t.type" && a.Version < hip60 {
			return "hipPointerAttribute_t.memoryType"
		}
		return name
	})
	h.assert("offsetof(hipDeviceProp_t, gcnArchName) == %d", a.ArchOffset())
	symbol, _ := a.Symbol("hipGetDeviceProperties")
	h.assert("std::is_same<decltype(%s), hipError_t(hipDeviceProp_t *, int)>::value", symbol)
	h.compile("-fsyntax-only")
}
