package program

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/proc"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

//go:embed sdk
var sdkFiles embed.FS

// sdkPlaces says where each of sdkFiles goes.
var sdkPlaces = map[string][]string{
	"hipcc":            {"bin/hipcc"},
	"hipconfig":        {"bin/hipconfig"},
	"amdgpu-arch":      {"bin/amdgpu-arch", "bin/rocm_agent_enumerator"},
	"hip-config.cmake": {"lib/cmake/hip/hip-config.cmake", "lib/cmake/hiprtc/hiprtc-config.cmake"},
	"hip-config-version.cmake": {
		"lib/cmake/hip/hip-config-version.cmake", "lib/cmake/hiprtc/hiprtc-config-version.cmake",
	},
	"hip-lang-config.cmake": {"lib/cmake/hip-lang/hip-lang-config.cmake"},
}

// ArchVariable tells an SDK's tools which GPU to compile for.
const ArchVariable = "HIPMATRIX_ARCH"

// SDKRecipe changes whenever WriteSDK would write something else. The number stands for what is not in its files.
func SDKRecipe() string {
	recipe := "2"
	names, _ := fs.Glob(sdkFiles, "sdk/*")
	for _, name := range names {
		content, _ := sdkFiles.ReadFile(name)
		recipe += string(content)
	}
	return recipe
}

// WriteSDK fills scratch with a folder like /opt/rocm, which works once it has been moved to dir: compilers, hipcc,
// headers, libraries and CMake packages. Debian's own cannot be used, because they insist on lying in /usr.
// Its programs start under the loader of the release's root, whose libraries are in rootLibraries.
func (c Clang) WriteSDK(scratch, dir, rootLibraries string) error {
	layout, err := c.layout()
	if err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	_, hipFlags := c.flagsOfHIPCC(nil)
	blanks := strings.NewReplacer("@SDK@", text.Quote(dir), "@HIP_FLAGS@", strings.Join(hipFlags, " "))
	for name, places := range sdkPlaces {
		content, _ := sdkFiles.ReadFile("sdk/" + name) // it is embedded
		filled := blanks.Replace(string(content))
		for _, place := range places {
			path := filepath.Join(scratch, place)
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), proc.WriteProgram(path, []byte(filled)))
		}
	}
	// clang starts itself again by the name that it was given, and must then get no flags.
	err = errors.Join(err, c.writeTools(filepath.Join(scratch, "libexec"), filepath.Join(dir, "libexec"), layout))
	flags := append(c.driverFlags(filepath.Join(dir, "libexec"), dir, layout),
		// clang would reach the C++ headers by way of the link /lib and "..". CMake shortens such a path to one that does
		// not exist, and then compiles every file again in every build.
		"--gcc-toolchain="+filepath.Join(c.Sysroot, "usr"),
		"-isystem", filepath.Join(dir, "include"), "-idirafter", "/usr/include", "-fuse-ld=lld",
		"-L"+filepath.Join(dir, "lib"), "-L"+filepath.Join(layout.llvm, "lib"),
		"-Xlinker", "--dynamic-linker="+filepath.Join(rootLibraries, "ld-linux-x86-64.so.2"),
		"-Xlinker", "--disable-new-dtags")
	searched := []string{rootLibraries, filepath.Join(layout.llvm, "lib"), filepath.Join(c.Sysroot, libraryDir)}
	for _, libraries := range searched {
		flags = append(flags, "-Xlinker", "-rpath="+libraries)
	}
	for _, driver := range []string{"clang", "clang++"} {
		words := append([]string{filepath.Join(dir, "libexec", driver)}, flags...)
		script := filepath.Join(scratch, "bin", driver)
		alias := filepath.Join(scratch, "bin", "amd"+driver)
		err = errors.Join(err, writeScript(script, words...), os.Symlink(filepath.Join(bin, driver), alias))
	}
	return errors.Join(err, c.linkSDK(scratch, rootLibraries))
}

func (c Clang) linkSDK(sdk, rootLibraries string) error {
	links := map[string]string{
		"llvm":                        ".",
		"include/hip":                 filepath.Join(c.Sysroot, "usr/include/hip"),
		"include/hsa":                 filepath.Join(c.Sysroot, "usr/include/hsa"),
		"bin/.hipVersion":             filepath.Join(c.Sysroot, "usr/share/hip/version"),
		"share/hip/version":           filepath.Join(c.Sysroot, "usr/share/hip/version"),
		"lib/cmake/hip/FindHIP":       filepath.Join(rootLibraries, "cmake/hip/FindHIP"),
		"lib/cmake/hip/FindHIP.cmake": filepath.Join(rootLibraries, "cmake/hip/FindHIP.cmake"),
	}
	libraries, err := os.ReadDir(rootLibraries)
	for _, library := range libraries {
		for _, start := range []string{"libamdhip64.", "libhiprtc", "libhsa-runtime64.", "libamd_comgr."} {
			if strings.HasPrefix(library.Name(), start) {
				links["lib/"+library.Name()] = filepath.Join(rootLibraries, library.Name())
			}
		}
	}
	for name, target := range links {
		link := filepath.Join(sdk, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
	}
	if err != nil {
		return fmt.Errorf("linking the release's files: %w", err)
	}
	return nil
}
