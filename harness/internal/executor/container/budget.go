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

	"github.com/moby/moby/client"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/text"
)

// Footprint estimates the disk that an image takes in an engine, in bytes: four times its download once it is
// unpacked, and the download itself, which an engine holds while it pulls and may keep. It is 0 if the size is unknown.
func Footprint(r config.Runtime) int64 { return 5 * r.Download }

// budget keeps the images that hipmatrix pulled within a size. It knows them by
// a receipt in the cache, and never removes an image that it has none for.
type budget struct {
	engine  *Engine
	dir     string
	limit   int64 // 0 is none
	display *progress.Display

	mu   sync.Mutex
	held map[string]int // images in use, by name
	// released is signalled when an image is no longer in use, for the one pull that may be waiting.
	released chan struct{}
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
	return &budget{
		engine: p.Engine, dir: filepath.Join(p.Fetcher.Cache, "images"), limit: p.Config.Limits.Disk, display: p.Display,
		held: map[string]int{}, released: make(chan struct{}, 1),
	}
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
		select {
		case b.released <- struct{}{}:
		default:
		}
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
	content, err := json.Marshal(receipt{
		Format: receiptFormat, Engine: b.engine.Host, Image: image, ID: found.ID, Size: found.Size,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(b.path(image), content, 0o644)
}

// reserve waits until the image fits, and keeps other pulls out until done is called. Under a limit, pulls take turns,
// also between processes, so that none has to allow for another that is half done.
func (b *budget) reserve(ctx context.Context, r config.Runtime, task *progress.Task) (done func(), err error) {
	if b.limit == 0 {
		return func() {}, nil
	}
	task.Report("waiting for room within `disk`", 0, 1)
	unlock, err := cache.Lock(ctx, filepath.Join(b.dir, fileName(b.engine, "")))
	if err != nil {
		return nil, err
	}
	for {
		excess, inUse := b.makeRoom(ctx, Footprint(r))
		if excess <= 0 {
			return unlock, nil
		}
		if !inUse {
			b.display.Say(fmt.Sprintf("warning: %s may take %s more than `disk` under [limits] allows, "+
				"and no other image can be removed", r.Image, text.Size(excess)))
			return unlock, nil
		}
		select {
		case <-b.released:
		case <-ctx.Done():
			unlock()
			return nil, ctx.Err()
		}
	}
}

// makeRoom removes the least recently used images until the rest and wanted fit. It returns the bytes that are still
// too many, and whether this process is using an image that it could otherwise remove.
func (b *budget) makeRoom(ctx context.Context, wanted int64) (excess int64, inUse bool) {
	if b.limit == 0 {
		return 0, false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	receipts := slices.DeleteFunc(b.receipts(), func(r receipt) bool { return b.isGone(ctx, r) })
	excess = wanted - b.limit
	for _, r := range receipts {
		excess += r.Size
	}
	for _, r := range receipts {
		switch {
		case excess <= 0:
		case b.held[r.Image] > 0:
			inUse = true
		case b.evict(ctx, r):
			excess -= r.Size
		}
	}
	return excess, inUse
}

// isGone reports whether the receipt's image has left the engine, and then drops the receipt.
// If the name has passed to another image, someone else pulled that one.
func (b *budget) isGone(ctx context.Context, r receipt) bool {
	id, _, err := b.engine.find(ctx, r.Image, "")
	if err != nil || id == r.ID {
		return false
	}
	_ = os.Remove(b.path(r.Image))
	return true
}

// evict reports whether it removed the image.
func (b *budget) evict(ctx context.Context, r receipt) bool {
	// Without force, the engine keeps an image that a container uses.
	if _, err := b.engine.client.ImageRemove(ctx, r.Image, client.ImageRemoveOptions{PruneChildren: true}); err != nil {
		return false
	}
	b.display.Say("removed " + r.Image + " to stay within `disk` under [limits]")
	_ = os.Remove(b.path(r.Image))
	return true
}

func (b *budget) receipts() []receipt {
	var receipts []receipt
	entries, _ := os.ReadDir(b.dir)
	for _, entry := range entries {
		var r receipt
		content, _ := os.ReadFile(filepath.Join(b.dir, entry.Name()))
		info, err := entry.Info()
		isReceipt := err == nil && strings.HasSuffix(entry.Name(), ".json") && json.Unmarshal(content, &r) == nil
		if isReceipt && r.Format == receiptFormat && r.Engine == b.engine.Host {
			r.used = info.ModTime()
			receipts = append(receipts, r)
		}
	}
	slices.SortFunc(receipts, func(a, b receipt) int { return a.used.Compare(b.used) })
	return receipts
}
