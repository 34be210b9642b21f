package program

import (
	"errors"
	"strings"
	"testing"
)

func TestWhoIsToBlameForAFailedBuild(t *testing.T) {
	const release, author = "the release lacks something", "the program is malformed"
	for _, c := range []struct {
		stage         stage
		message, want string // want is one of the two above, or a part of the rig's error
	}{
		{compiling, "a.cpp:3:20: error: expected initializer before 'return'", author},
		{compiling, "a.hip:3:19: error: expected ';' at end of declaration", author},
		{compiling, "a.cpp:1:1: error: 'prinft' was not declared in this scope", author},
		{compiling, "a.hip:1:1: error: use of undeclared identifier 'treadIdx'", author},
		{compiling, "a.c:1:1: error: stray '\\342' in program\n    1 | puts(\"out of memory\");\n      | ^\n", author},
		{compiling, "a.hip:1:1: error: expected ')'\n  puts(\"out of memory\";\n       ^\n", author},
		{linking, "ld.lld: error: undefined symbol: helper(int)", author},
		{linking, "a.cpp:(.text+0x9): undefined reference to `main'\ncollect2: error: ld returned 1", author},

		{
			compiling,
			"a.cpp:2:1: error: 'hipMemPool_t' was not declared in this scope\na.cpp:2:9: error: expected ';'",
			release,
		},
		{compiling, "a.c:2:1: error: implicit declaration of function 'hipExtGetLastError'", release},
		{compiling, "a.hip:2:1: error: use of undeclared identifier '__shfl_sync'", release},
		{compiling, "a.cpp:2:1: error: 'struct hipDeviceProp_t' has no member named 'uuid'", release},
		{compiling, "a.cpp:1:10: fatal error: hip/hip_fp8.h: No such file or directory", release},
		{compiling, "include/hip/hip_fp16.h:9:1: error: expected ';'", release},
		{linking, "ld.lld: error: undefined symbol: hip_impl::launch()", release},

		{compiling, "a.cpp:9:1: fatal error: error writing to /tmp/cc.s: No space left on device", "No space left"},
		{
			compiling, "a.cpp:9:1: fatal error: error closing /tmp/cc.s: Transport endpoint is not connected",
			"could not compile",
		},
		{compiling, "g++: fatal error: Killed signal terminated program cc1plus", "the machine kept"},
		{
			compiling, "g++: fatal error: cannot execute 'cc1plus': execvp: No such file or directory",
			"could not compile",
		},
		{compiling, "clang++: error: invalid target ID 'gfx1201'", "gfx1201"},
		{
			compiling, "include/hip/hip_runtime.h:6:10: fatal error: hip/hip_version.h: No such file or directory",
			"incomplete",
		},
		{compiling, "a.cpp:1:10: fatal error: 'rocblas/rocblas.h' file not found", "includes rocblas/rocblas.h"},
		{compiling, "a.cpp:4:1: internal compiler error: in tsubst", "the compiler crashed"},
		{compiling, "fatal error: error in backend: Cannot select", "the compiler crashed"},
		{tracing, "shim.c:4:1: error: expected ';'", "call tracer"},
		{linking, "/usr/bin/ld: final link failed: Disk quota exceeded\ncollect2: error: ld returned 1", "quota"},
		{linking, "/usr/bin/ld: cannot find -lstdc++\ncollect2: error: ld returned 1 exit status", "could not link"},
		{linking, "/usr/bin/ld: 0.o: file truncated\ncollect2: error: ld returned 1 exit status", "could not link"},
	} {
		f := failure{stage: c.stage, message: c.message, cause: errors.New("exit status 1"), exited: true}
		built, err := f.explain()
		got := release
		switch {
		case err != nil:
			got = err.Error()
		case built.Malformed:
			got = author
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s\ngives %q, want %q", c.message, got, c.want)
		}
	}
}
