//go:build !windows

package rocm

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEachLayoutSaysItsRelease(t *testing.T) {
	for prefix, files := range map[string]map[string]string{
		"classic":                {"lib/libamdhip64.so.6": "", ".info/version": "6.2.4-139\n"},
		"the [rock]":             {"core/lib/libamdhip64.so.7": "", "core/.info/version": "6.2.4a20260515"},
		"header":                 {"lib64/libamdhip64.so": "", "include/rocm-core/rocm_version.h": "#define ROCM_VERSION_MAJOR  6\n#define ROCM_VERSION_MINOR 2\n#define ROCM_VERSION_PATCH 4"},
		"hip-6.2.4-2xk7qpbvw3yz": {"lib/libamdhip64.so": ""},
		"conda":                  {"lib/libamdhip64.so": "", "conda-meta/hip-runtime-amd-6.2.4-h1_0.json": ""},
		"root":                   {"usr/" + multiarch + "/libamdhip64.so.6": "", "var/lib/dpkg/status": "Package: libamdhip64-6\nStatus: install ok installed\nVersion: 1:6.2.4-1\n"},
	} {
		want := "6.2.4"
		if prefix == "the [rock]" {
			want = "6.2.4a20260515" // A nightly is not its release.
		}
		prefix = filepath.Join(t.TempDir(), prefix)
		for name, text := range files {
			path := filepath.Join(prefix, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if tree, err := Find(prefix); err != nil || tree.Release() != want {
			t.Errorf("%s: %+v says %q (%v), want %s", filepath.Base(prefix), tree, tree.Release(), err, want)
		}
	}
}
