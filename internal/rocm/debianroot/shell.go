package debianroot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// EnsureShell returns a folder with sh and the usual commands, which a root lacks. They are links to one static
// BusyBox, so the first suite that is asked serves every root.
func EnsureShell(ctx context.Context, p Params) (string, error) {
	entry := filepath.Join(p.Cache, "shell", "busybox-r1")
	err := cache.Fill(ctx, entry, func(scratch string) error {
		unpacked, bin := filepath.Join(scratch, "unpacked"), filepath.Join(scratch, "bin")
		if err := Extract(ctx, p, []string{"busybox-static"}, unpacked); err != nil {
			return err
		}
		busybox := filepath.Join(bin, "busybox")
		err := errors.Join(os.Mkdir(bin, 0o755), os.Rename(filepath.Join(unpacked, "usr/bin/busybox"), busybox))
		if err != nil {
			return err
		}
		commands, err := exec.CommandContext(ctx, busybox, "--list").Output()
		if err != nil {
			return fmt.Errorf("asking BusyBox for its commands: %w", err)
		}
		for name := range strings.FieldsSeq(string(commands)) {
			if name != "busybox" {
				err = errors.Join(err, os.Symlink("busybox", filepath.Join(bin, name)))
			}
		}
		return errors.Join(err, os.RemoveAll(unpacked))
	})
	return filepath.Join(entry, "bin"), err
}
