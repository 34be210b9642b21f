package shortcut

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

const (
	// memoKind is the memos' folder in the cache. Each entry there holds one file: a heading, and then the memo.
	memoKind = "comgr"
	memoFile = "memo"
	// headingFormat gives the version of the file, and the SHA-256 of the memo.
	headingFormat = "hipmatrix memo 1 %x\n"
	// MaxBytes is the most room that the memos take in the cache. A release needs up to 6 MiB for each GPU.
	MaxBytes = 512 << 20
)

func headingOf(memo []byte) string { return fmt.Sprintf(headingFormat, sha256.Sum256(memo)) }

// Memos keeps a memo for each kind of cell in the cache. A memo only saves time, so trouble with one is no error.
// It is safe for concurrent use.
//
// Outside a container, a user's program can write to the cache. So a run that has such programs notes the heading of
// every memo before it starts any. It replays no memo that has changed since, and removes those when it ends.
type Memos struct {
	dir      string
	maxBytes int64

	mu sync.Mutex
	// trusted holds the headings by the name of their entry. It is nil in a run that has no user's code.
	trusted map[string]string
}

// OpenMemos returns the memos in a cache, which may take up to maxBytes. The caller closes them.
func OpenMemos(cacheDir string, maxBytes int64, besideUsersCode bool) *Memos {
	m := &Memos{dir: filepath.Join(cacheDir, memoKind), maxBytes: maxBytes}
	if besideUsersCode {
		m.trusted = map[string]string{}
		for _, entry := range m.entries() {
			m.trusted[entry.name] = m.readHeading(entry.name)
		}
	}
	return m
}

// Name returns the name of the memo for the cells that these words describe. The memo itself holds all that its
// output depends on, so a name that is too coarse costs only time.
func Name(description ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", description)))
}

// Load returns a memo, or nil if it is absent, damaged or not to be trusted.
func (m *Memos) Load(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(m.dir, name, memoFile))
	_, memo, _ := bytes.Cut(content, []byte("\n"))
	heading := headingOf(memo)
	if !bytes.HasPrefix(content, []byte(heading)) || !m.trusts(name, heading) {
		return nil
	}
	_ = os.Chtimes(filepath.Join(m.dir, name), time.Time{}, time.Now()) // The folder's time is that of its last use.
	return memo
}

func (m *Memos) trusts(name, heading string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.trusted == nil || m.trusted[name] == heading
}

// Save replaces a memo, and removes those that have gone unused the longest if there is not room for all.
func (m *Memos) Save(ctx context.Context, name string, memo []byte) {
	heading := headingOf(memo)
	m.mu.Lock()
	if m.trusted != nil {
		m.trusted[name] = heading
	}
	m.mu.Unlock()

	m.remove(name)
	_ = cache.Fill(ctx, filepath.Join(m.dir, name), func(scratch string) error {
		return os.WriteFile(filepath.Join(scratch, memoFile), append([]byte(heading), memo...), 0o644)
	})
	var total int64
	for _, entry := range m.entries() {
		total += entry.size
		if total > m.maxBytes {
			m.remove(entry.name)
		}
	}
}

// Close removes the memos that are not to be trusted.
func (m *Memos) Close() {
	if m.trusted == nil {
		return
	}
	for _, entry := range m.entries() {
		if !m.trusts(entry.name, m.readHeading(entry.name)) {
			m.remove(entry.name)
		}
	}
}

func (m *Memos) remove(name string) { _ = os.RemoveAll(filepath.Join(m.dir, name)) }

func (m *Memos) readHeading(name string) string {
	file, err := os.Open(filepath.Join(m.dir, name, memoFile))
	if err != nil {
		return ""
	}
	defer file.Close()
	heading, _ := io.ReadAll(io.LimitReader(file, int64(len(headingOf(nil)))))
	return string(heading)
}

type entry struct {
	name string
	size int64
	used time.Time
}

// entries returns the memos, the most recently used first.
func (m *Memos) entries() []entry {
	var entries []entry
	listed, _ := os.ReadDir(m.dir)
	for _, candidate := range listed {
		folder, folderErr := candidate.Info()
		file, fileErr := os.Stat(filepath.Join(m.dir, candidate.Name(), memoFile))
		// Locks, and entries that are still being built, have an extension.
		if folderErr == nil && fileErr == nil && filepath.Ext(candidate.Name()) == "" {
			entries = append(entries, entry{name: candidate.Name(), size: file.Size(), used: folder.ModTime()})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.used.Compare(a.used) })
	return entries
}
