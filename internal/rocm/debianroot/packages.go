package debianroot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// EnsurePackages returns a folder with further packages for a root that Ensure gave, and with what they depend on
// beyond the root and its compiler. They are unpacked, and their installation scripts are not run.
func EnsurePackages(ctx context.Context, p Params, root Root, packages []string) (string, error) {
	sorted := slices.Compact(slices.Sorted(slices.Values(packages)))
	name := fmt.Sprintf("%s-%s-%.6x", p.Release, root.ID, sha256.Sum256([]byte(strings.Join(sorted, " "))))
	entry := filepath.Join(p.Cache, "packages", name)
	err := cache.Fill(ctx, entry, func(scratch string) error {
		archive, err := openArchive(ctx, p, filepath.Join(scratch, "apt"))
		if err != nil {
			return err
		}
		defer os.RemoveAll(archive.dir)
		wanted, err := archive.resolve(ctx, sorted...)
		if err != nil {
			return explainAbsent(err, p.Suites)
		}
		provided, err := archive.resolve(ctx, "hipcc", runtimePackage)
		if err != nil {
			return err
		}
		// Only a fraction of what hipcc depends on is unpacked, so the rest must come if something else needs it.
		inRoot, err := archive.resolve(ctx, runtimePackage)
		if err != nil {
			return err
		}
		wanted = slices.DeleteFunc(wanted, func(file string) bool {
			inCompiler := slices.Contains(provided, file) && compilerPackage.MatchString(packageOf(file))
			return inCompiler || slices.Contains(inRoot, file)
		})
		return archive.unpack(ctx, wanted, filepath.Join(scratch, "root"))
	})
	return filepath.Join(entry, "root"), err
}

// absentPackage matches the two ways in which apt says that it has no such package.
var absentPackage = lazyregexp.New(`Unable to locate package (\S+)|Package '(\S+)' has no installation candidate`)

func explainAbsent(err error, suites []string) error {
	match := absentPackage().FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	return fmt.Errorf("there is no package %s in Debian %s: check its name, or leave this release out with --rocm",
		match[1]+match[2], strings.Join(suites, " + "))
}
