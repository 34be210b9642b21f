package harness

import (
	"cmp"
	"slices"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/shortcut"
)

// shortcuts returns those that the run may take. The caller closes their Memos.
func (w *work) shortcuts(cacheDir string) (shortcut.Run, error) {
	allowed, err := shortcut.FromEnvironment()
	if err != nil {
		return shortcut.Run{}, err
	}
	hasUsersCode := slices.ContainsFunc(w.plan.Cases, func(p config.Program) bool { return p.File != "" && p.Steps == nil })
	room := min(shortcut.MaxBytes, cmp.Or(w.config.Limits.Disk, shortcut.MaxBytes))
	memos := shortcut.OpenMemos(cacheDir, room, hasUsersCode)
	return shortcut.Run{Allowed: allowed, BesideUsersCode: hasUsersCode, Memos: memos}, nil
}
