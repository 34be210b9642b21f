package cache

import (
	"context"
	"os"

	"github.com/gofrs/flock"
)

// heldSuffix ends the name of the file on which the users of an entry share a lock.
const heldSuffix = ".held"

// Hold keeps [Evict], in any process, from removing an entry until release is called. The entry need not exist yet.
func Hold(ctx context.Context, dir string) (release func()) {
	lock, err := acquire(ctx, dir+heldSuffix, (*flock.Flock).TryRLockContext)
	if err != nil {
		return func() {} // Nothing is evicted from a cache that cannot be written.
	}
	return func() {
		_ = lock.Unlock()
		if _, err := os.Lstat(dir); err != nil {
			Evict(dir) // It could not be built, and only the lock's file is left.
		}
	}
}

// Evict removes an entry that nobody holds, and reports whether it did.
func Evict(dir string) bool {
	lock := flock.New(dir + heldSuffix)
	if alone, _ := lock.TryLock(); !alone {
		return false
	}
	defer lock.Close()
	defer os.Remove(lock.Path())
	defer os.Remove(dir + lockSuffix) // Whoever builds the entry holds it, so nobody has this lock.
	// It goes whole, so that an interruption leaves no entry that looks damaged.
	discarded := dir + discardedSuffix
	if os.RemoveAll(discarded) != nil || os.Rename(dir, discarded) != nil {
		return false
	}
	_ = os.RemoveAll(discarded) // On NFS, files that are open stay.
	return true
}
