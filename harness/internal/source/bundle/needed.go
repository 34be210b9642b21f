package bundle

import (
	"path"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// These match names in an archive, in which the installation may lie at any depth.
var (
	sharedLibrary = lazyregexp.New(`(^|/)lib(64)?/(.+/)?[^/]+\.so(\.[\w.-]+)?$|(?i:(^|/)bin/[^/]+\.dll$)`)
	// Which libraries the runtime loads is known only when all have passed. These are large, and never among them.
	unusedLibrary = lazyregexp.New(`(?i)^(lib)?((roc|hip)(blas|fft|sparse|solver|rand|alution|tensor|dnn|decode|jpeg)|` +
		`miopen|rccl|migraphx|rpp|device_|mlir|flang|lldb|gallium|rocprof-sys|rocprofiler-sdk|clang_rt)`)
	runtimeFile = lazyregexp.New(`(^|/)(include/(hip|hsa|rocm-core)/.+|include/rocm_version\.h|\.info/version|` +
		`bin/\.hipVersion|share/hip/version|bin/hipcc\.pl|lib/cmake/hip/FindHIP.+|lib/(amdhip64|hiprtc)\.lib|` +
		`share/libdrm/amdgpu\.ids)$`)
	compilerTool = lazyregexp.New(`(^|/)llvm/bin/(clang(-\d+)?|lld|clang-offload-bundler|clang-linker-wrapper|` +
		`llvm-offload-binary)$`)
	compilerFile = lazyregexp.New(`(^|/)(llvm/lib/clang/[^/]+/(include/.+|lib/.*(builtins|crtbegin|crtend)[^/]*)|` +
		`amdgcn/bitcode/[^/]+|bin/hipcc\.pl)$`)
)

// These match the file names of libraries.
var (
	hipLibrary = lazyregexp.New(`^libamdhip64\.so`)
	// A coreLibrary is part of what is measured, so the system's own must never stand in for it.
	coreLibrary = lazyregexp.New(`^lib(amdhip64|hsa-runtime64|amd_comgr)\.so`)
	// An openedLibrary may be loaded by name, with no file's header saying so.
	openedLibrary = lazyregexp.New(`^lib(amdhip64|hiprtc|hsa|amd_comgr|rocm_kpack|rocprofiler-register|rocm_sysdeps_|` +
		`drm|numa)`)
	openMPLibrary = lazyregexp.New(`^libomp\.so`)
	// A part of the C library works only with its own loader.
	glibcLibrary = lazyregexp.New(`^(lib(c|m|dl|rt|pthread|util|resolv)|ld-linux-x86-64)\.so\.\d$`)
)

func isLibrary(name string) bool {
	return sharedLibrary().MatchString(name) && !unusedLibrary().MatchString(path.Base(name))
}

// mayBeNeeded returns the test for the files of a part that are written while an archive passes.
func mayBeNeeded(part Part) func(name string) bool {
	if part == Compiler {
		return func(name string) bool {
			return isLibrary(name) || compilerTool().MatchString(name) || compilerFile().MatchString(name)
		}
	}
	return func(name string) bool { return isLibrary(name) || runtimeFile().MatchString(name) }
}
