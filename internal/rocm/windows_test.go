package rocm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// windowsMachine lays out empty files, and returns their root and an environment that points into it.
func windowsMachine(t *testing.T, files ...string) (root string, env []string) {
	t.Helper()
	root = t.TempDir()
	for _, file := range files {
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root, []string{
		"SYSTEMROOT=" + filepath.Join(root, "Windows"),
		"ProgramFiles=" + filepath.Join(root, "Program Files"),
		"HIP_PATH=" + filepath.Join(root, "Program Files/AMD/ROCm/6.2") + string(filepath.Separator),
		`HIP_PATH_71="` + filepath.Join(root, "elsewhere") + `"`,
		"Path=" + filepath.Join(root, "rock/bin") + string(filepath.ListSeparator) + filepath.Join(root, "application/bin"),
	}
}

func TestEachRuntimeOfAWindowsMachineIsFoundOnce(t *testing.T) {
	root, env := windowsMachine(t,
		"Program Files/AMD/ROCm/5.7/bin/hipcc.bin.exe", "Program Files/AMD/ROCm/6.2/bin/amdhip64_6.dll",
		"elsewhere/bin/amdhip64_7.dll", "rock/bin/amdhip64_7.dll", "rock/.info/version", "application/bin/amdhip64_6.dll",
		"Windows/System32/amdhip64.dll", "Windows/System32/amdhip64_6.dll")
	var got []string
	for _, found := range InstalledOnWindows(env) {
		got = append(got, found.Build+" "+filepath.ToSlash(strings.TrimPrefix(found.Library, root)))
	}
	want := []string{
		"amd /Program Files/AMD/ROCm/6.2/bin/amdhip64_6.dll", "amd /elsewhere/bin/amdhip64_7.dll", "amd /rock/bin/amdhip64_7.dll",
		"driver /Windows/System32/amdhip64_6.dll", "driver /Windows/System32/amdhip64.dll",
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestAWindowsPathMayNameTheRootTheFolderOrTheFile(t *testing.T) {
	root, _ := windowsMachine(t, "sdk/bin/amdhip64_6.dll", "sdk/bin/amdhip64.dll", "empty/bin/other.dll")
	for path, library := range map[string]string{
		"sdk": "amdhip64_6.dll", "sdk/bin": "amdhip64_6.dll", "sdk/bin/amdhip64.dll": "amdhip64.dll",
	} {
		tree, err := FindDLL(filepath.Join(root, path))
		if err != nil || tree.Prefix != filepath.Join(root, "sdk") || tree.Library != filepath.Join(root, "sdk/bin", library) {
			t.Errorf("%s gave %+v and %v", path, tree, err)
		}
	}
	for _, path := range []string{"empty", "absent"} {
		if _, err := FindDLL(filepath.Join(root, path)); err == nil || !strings.Contains(err.Error(), "`path` in matrix.toml") {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func TestAnSDKSuitsTheRuntimesOfItsMajorVersion(t *testing.T) {
	const sdks, header = "Program Files/AMD/ROCm/", "/include/hip/hip_runtime_api.h"
	_, env := windowsMachine(t, sdks+"5.7/bin/hipcc.bin.exe", sdks+"5.7"+header,
		sdks+"6.2/bin/hipcc.exe", sdks+"6.2/bin/amdhip64_6.dll", sdks+"6.2"+header, sdks+"7.1/bin/amdhip64_7.dll")
	for library, want := range map[string]string{"amdhip64.dll": "5.7", "AMDHIP64_6.DLL": "6.2", "amdhip64_7.dll": ""} {
		got := ""
		for _, sdk := range SDKsWithHIPCC(env) {
			if sdk.Suits(Tree{Library: library}) {
				got += filepath.Base(sdk.Prefix)
			}
		}
		if got != want {
			t.Errorf("%s gets the SDK %q, want %q", library, got, want)
		}
	}
}
