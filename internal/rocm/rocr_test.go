//go:build !windows

package rocm

import (
	"os"
	"path/filepath"
	"testing"
)

func TestROCrRelease(t *testing.T) {
	const status = "Package: libamdhip64-5\nStatus: install ok installed\nVersion: 5.7.1-6\n\n" +
		"Package: libhsa-runtime64-1\nStatus: install ok installed\nVersion: 6.1.2-3\n"
	for name, layout := range map[string]struct {
		files map[string]string
		want  string
	}{
		"AMD":    {map[string]string{"lib/libamdhip64.so": "", "lib/libhsa-runtime64.so.1": "", ".info/version": "6.4.3-128"}, "6.4.3"},
		"apart":  {map[string]string{"lib/libamdhip64.so": "", ".info/version": "6.4.3-128"}, ""},
		"conda":  {map[string]string{"lib/libamdhip64.so": "", "conda-meta/rocr-runtime-6.3.3-h1.json": ""}, "6.3.3"},
		"Debian": {map[string]string{"usr/lib/libamdhip64.so": "", "var/lib/dpkg/status": status}, "6.1.2"},
	} {
		root := t.TempDir()
		for file, content := range layout.files {
			path := filepath.Join(root, file)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if tree, err := Find(root); err != nil || tree.ROCr() != layout.want {
			t.Errorf("%s: ROCr is %q (%v), want %q", name, tree.ROCr(), err, layout.want)
		}
	}
}
