// Package cache locates hipmatrix's cache and fills its entries safely while
// other processes do the same.
package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Dir returns the absolute path of the cache: HIPMATRIX_CACHE, or a folder in
// the user's cache folder.
func Dir() (string, error) {
	if dir := os.Getenv("HIPMATRIX_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder: %w; set HIPMATRIX_CACHE", err)
	}
	return filepath.Join(dir, "hipmatrix"), nil
}

// Fill makes sure that the folder dir exists and is complete. If it is absent,
// build fills a scratch folder that then takes its name, so a reader never sees
// half an entry. An entry that is present needs no write access.
func Fill(ctx context.Context, dir string, build func(scratch string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	unlock, err := Lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	scratch := dir + ".partial"
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o755)); err != nil {
		return err
	}
	if err := build(scratch); err != nil {
		return errors.Join(err, os.RemoveAll(scratch))
	}
	return os.Rename(scratch, dir)
}

// Lock waits until no other process or goroutine works on the entry at path.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("cannot write the cache: %w; set HIPMATRIX_CACHE to a writable folder", err)
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}
