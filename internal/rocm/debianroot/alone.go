package debianroot

import (
	"context"
	"os"
	"slices"
)

// ExtractAlone is Extract without the packages' dependencies.
func ExtractAlone(ctx context.Context, p Params, packages []string, dir string) error {
	archive, err := openArchive(ctx, p, dir+"-apt")
	if err != nil {
		return err
	}
	defer os.RemoveAll(archive.dir)
	files, err := archive.resolve(ctx, packages...)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !slices.Contains(packages, packageOf(file)) })
	return archive.unpack(ctx, files, dir)
}
