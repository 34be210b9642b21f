package container

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
)

// budget keeps the images that hipmatrix pulled within a size. It knows them by
// a receipt in the cache, and never removes an image that it has none for.
type budget struct {
	engine  *Engine
	dir     string
	limit   int64 // 0 is none
	display *progress.Display

	mu   sync.Mutex
	held map[string]int // images in use, by name
}

type receipt struct {
	Format int    `json:"format"`
	Engine string `json:"engine"`
	Image  string `json:"image"`
	ID     string `json:"id"`
	Size   int64  `json:"size"`

	used time.Time // the file's own
}

const receiptFormat = 1

func newBudget(p Params) *budget {
	return &budget{engine: p.Engine, dir: filepath.Join(p.Fetcher.Cache, "images"), limit: p.Config.Limits.Disk, display: p.Display, held: map[string]int{}}
}

func fileName(engine *Engine, image string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(engine.Host+" "+image)))
}

func (b *budget) path(image string) string {
	return filepath.Join(b.dir, fileName(b.engine, image)+".json")
}

// hold protects an image until done is called, and counts as its use.
func (b *budget) hold(image string) (done func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held[image]++
	_ = os.Chtimes(b.path(image), time.Time{}, time.Now()) // the user's own images have no receipt
	return func() {
		b.mu.Lock()
		b.held[image]--
		b.mu.Unlock()
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		b.makeRoom(ctx, 0)
	}
}

// adopt records that hipmatrix pulled the image.
func (b *budget) adopt(ctx context.Context, image string) error {
	found, err := b.engine.client.ImageInspect(ctx, image)
	if err != nil {
		return err
	}
	text, err := json.Marshal(receipt{Format: receiptFormat, Engine: b.engine.Host, Image: image, ID: found.ID, Size: found.Size})
	if err != nil {
		return err
	}
	return os.WriteFile(b.path(image), text, 0o644)
}

// makeRoom removes the least recently used images until the rest and wanted fit.
func (b *budget) makeRoom(ctx context.Context, wanted int64) {
	if b.limit == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	receipts := b.receipts()
	for _, r := range receipts {
		wanted += r.Size
	}
	for _, r := range receipts {
		if wanted > b.limit && b.held[r.Image] == 0 && b.evict(ctx, r) {
			wanted -= r.Size
		}
	}
}

// evict reports whether the receipt is settled.
func (b *budget) evict(ctx context.Context, r receipt) bool {
	found, err := b.engine.client.ImageInspect(ctx, r.Image)
	if err != nil && !errdefs.IsNotFound(err) {
		return false
	}
	// If the name has passed to another image, someone else pulled that one.
	if err == nil && found.ID == r.ID {
		// Without force, the engine keeps an image that a container uses or that has another name.
		if _, err := b.engine.client.ImageRemove(ctx, r.Image, client.ImageRemoveOptions{PruneChildren: true}); err != nil {
			return false
		}
		b.display.Say("removed " + r.Image + " to stay within `disk` under [limits]")
	}
	return os.Remove(b.path(r.Image)) == nil
}

func (b *budget) receipts() []receipt {
	var receipts []receipt
	entries, _ := os.ReadDir(b.dir)
	for _, entry := range entries {
		var r receipt
		text, _ := os.ReadFile(filepath.Join(b.dir, entry.Name()))
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), ".json") && json.Unmarshal(text, &r) == nil && r.Format == receiptFormat && r.Engine == b.engine.Host {
			r.used = info.ModTime()
			receipts = append(receipts, r)
		}
	}
	slices.SortFunc(receipts, func(a, b receipt) int { return a.used.Compare(b.used) })
	return receipts
}
