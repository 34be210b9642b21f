//go:build linux

package main

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

//go:embed testdata/saxpy.c
var saxpySource string

// saxpy compares an interpreted kernel with the same loop on the host, for waves of 64 and of 32 lanes.
func (b *bench) saxpy() {
	ctx := context.Background()
	cacheDir, err := cache.Dir()
	check(err)
	library, err := virtualgpu.Library(ctx, cacheDir)
	check(err)
	root, err := debianroot.Ensure(ctx, debianroot.Params{
		Release: "7.2.4", Suites: []string{"sid", "experimental"}, Cache: cacheDir,
	})
	check(err)

	home := b.scratch()
	program := filepath.Join(home, "saxpy")
	compiler := exec.Command("cc", "-O2", "-D__HIP_PLATFORM_AMD__", "-isystem", root.Include(), "-o", program,
		"-x", "c", "-", "-x", "none", "-Wl,--allow-shlib-undefined",
		filepath.Join(root.Libraries(), "libamdhip64.so"), filepath.Join(root.Libraries(), "libhiprtc.so"))
	compiler.Stdin = strings.NewReader(saxpySource)
	timed(compiler)

	for _, arch := range []string{"gfx90a", "gfx1100"} {
		command := exec.Command(root.Loader(), "--library-path", root.Libraries(), "--preload", library, program)
		command.Env = append(virtualgpu.Spec{Arch: arch}.Env(), "HOME="+home, "TMPDIR="+home)
		var onDevice, onHost time.Duration
		_, err := fmt.Sscan(string(timed(command).stdout), &onDevice, &onHost)
		check(err)
		detail := fmt.Sprintf("%v against %v", onDevice.Round(time.Millisecond), onHost.Round(100*time.Microsecond))
		b.atMost("saxpy on "+arch+" / on the host", float64(onDevice)/float64(onHost), 20, detail)
	}
}
