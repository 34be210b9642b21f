package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	pullAttempts = 3
	// pullStall ends a pull that has reported nothing for so long.
	pullStall = 10 * time.Minute
)

// images gets runtimes into the engine.
type images struct {
	engine  *Engine
	fetcher source.Fetcher
	budget  *budget
}

func newImages(p Params) *images {
	p.Fetcher.WholeRoot = true
	return &images{p.Engine, p.Fetcher, newBudget(p)}
}

// rootLabel marks an imported image with the id of the root that it was made of, once that root was found intact.
// The first release imported roots unchecked, so its images are imported again.
const rootLabel = "hipmatrix.root"

func (m *images) provide(ctx context.Context, r config.Runtime, task *progress.Task) (source.Runtime, func(), error) {
	if r.Image != "" {
		done := m.budget.hold(r.Image)
		id, err := m.ensure(ctx, r.Image, "", func() error { return m.pullWithinBudget(ctx, r, task) })
		if err != nil {
			done()
		}
		return source.Runtime{ID: id, Image: r.Image, ImageID: id}, done, err
	}
	runtime, done, err := m.fetcher.Provide(ctx, r, task)
	if err != nil {
		return source.Runtime{}, nil, err
	}
	// "localhost" keeps an engine from ever looking for the name in a registry.
	runtime.Image = fmt.Sprintf("localhost/hipmatrix/debian:%s-%s", runtime.Release, runtime.ID)
	if r.IsBundle() {
		runtime.Image = fmt.Sprintf("localhost/hipmatrix/amd:%s-%s", r.Release, runtime.ID)
	}
	// Each night brings another nightly, so those count towards the budget as pulled images do.
	budgeted := results.IsPrerelease(r.Release)
	if budgeted {
		leaveCache, leaveEngine := done, m.budget.hold(runtime.Image)
		done = func() {
			leaveEngine()
			leaveCache()
		}
	}
	runtime.ImageID, err = m.ensure(ctx, runtime.Image, runtime.ID, func() error {
		task.Report("importing the image", 0, 1)
		if err := m.importRuntime(ctx, runtime); err != nil || !budgeted {
			return err
		}
		return m.budget.adopt(ctx, runtime.Image)
	})
	if err != nil {
		done()
	}
	return runtime, done, err
}

func (m *images) importRuntime(ctx context.Context, runtime source.Runtime) error {
	layers := runtime.Layers
	if layers == nil {
		layers = map[string]string{".": runtime.Prefix}
	}
	return m.engine.importImage(ctx, runtime.Image, []string{"LABEL " + rootLabel + "=" + runtime.ID},
		func(w io.Writer) error { return cmp.Or(packLayers(w, layers), runtime.Cached.Intact()) })
}

// ensure returns the image's id, after calling get if the engine lacks it.
// Unless root is empty, an image counts only if it was imported from the root with that id.
func (m *images) ensure(ctx context.Context, name, root string, get func() error) (string, error) {
	id, usable, err := m.engine.find(ctx, name, root)
	if usable || err != nil {
		return id, err
	}
	unlock, err := cache.Lock(ctx, filepath.Join(m.fetcher.Cache, "images", fileName(m.engine, name)))
	if err != nil {
		return "", err
	}
	defer unlock()
	old, usable, err := m.engine.find(ctx, name, root)
	if usable || err != nil {
		return old, err
	}
	if err := get(); err != nil {
		return "", err
	}
	image, err := m.engine.client.ImageInspect(ctx, name)
	if err == nil && old != "" && old != image.ID {
		m.engine.removeUnnamed(ctx, old)
	}
	return image.ID, err
}

// find returns the id of the image with a name, or "" if there is none.
func (e *Engine) find(ctx context.Context, name, root string) (id string, usable bool, err error) {
	image, err := e.client.ImageInspect(ctx, name)
	switch {
	case errdefs.IsNotFound(err):
		return "", false, nil
	case err != nil:
		return "", false, err
	}
	return image.ID, root == "" || image.Config != nil && image.Config.Labels[rootLabel] == root, nil
}

// Has reports whether the engine has an image with the name.
func (e *Engine) Has(ctx context.Context, name string) bool {
	_, usable, _ := e.find(ctx, name, "")
	return usable
}

// removeUnnamed removes an image that has lost its only name. The engine keeps one that a container uses.
func (e *Engine) removeUnnamed(ctx context.Context, id string) {
	if image, err := e.client.ImageInspect(ctx, id); err == nil && len(image.RepoTags) == 0 {
		_, _ = e.client.ImageRemove(ctx, id, client.ImageRemoveOptions{})
	}
}

// Import makes an image of a folder.
func (e *Engine) Import(ctx context.Context, root, name string) error {
	return e.importImage(ctx, name, nil, func(w io.Writer) error { return packTree(w, root) })
}

// importImage makes an image of the tar file that pack writes, unless pack fails. changes are lines of a Dockerfile.
func (e *Engine) importImage(ctx context.Context, name string, changes []string, pack func(io.Writer) error) error {
	content, contentEnd := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := pack(contentEnd)
		contentEnd.CloseWithError(err)
		packed <- err
	}()
	messages, err := e.client.ImageImport(ctx, client.ImageImportSource{Source: content, SourceName: "-"}, name,
		client.ImageImportOptions{Changes: changes})
	if err == nil {
		err = follow(messages, func(jsonstream.Message) {})
		messages.Close()
	}
	content.Close()
	if packErr := <-packed; packErr != nil && !errors.Is(packErr, io.ErrClosedPipe) {
		if err == nil { // The engine was content with the end of the tar file.
			_, _ = e.client.ImageRemove(ctx, name, client.ImageRemoveOptions{})
		}
		return fmt.Errorf("importing %s: %w", name, packErr)
	}
	if err != nil {
		return fmt.Errorf("importing %s: %w; check the engine's disk with `hipmatrix doctor`", name, err)
	}
	return nil
}

// follow reads an engine's progress messages, in which it also reports failure.
func follow(messages io.Reader, each func(jsonstream.Message)) error {
	for decoder := json.NewDecoder(messages); ; {
		var message jsonstream.Message
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != nil:
			return errors.New(message.Error.Message)
		}
		each(message)
	}
}

func (m *images) pullWithinBudget(ctx context.Context, r config.Runtime, task *progress.Task) error {
	done, err := m.budget.reserve(ctx, r, task)
	if err != nil {
		return err
	}
	defer done()
	return m.pull(ctx, r, task)
}

func (m *images) pull(ctx context.Context, r config.Runtime, task *progress.Task) error {
	for attempt := 1; ; attempt++ {
		stage := "pulling " + r.Image
		if attempt > 1 {
			stage += fmt.Sprintf(", attempt %d of %d", attempt, pullAttempts)
		}
		task.Report(stage, 0, 1)
		err := m.pullOnce(ctx, r.Image, func(done, total int) { task.Report(stage, done, total) })
		if err == nil {
			return m.budget.adopt(ctx, r.Image)
		}
		final := errdefs.IsNotFound(err) || errdefs.IsUnauthorized(err) || errdefs.IsPermissionDenied(err) || errdefs.IsInvalidArgument(err) ||
			strings.Contains(err.Error(), "manifest unknown") // an absent tag, which some engines report as their own fault
		if final || attempt == pullAttempts || ctx.Err() != nil {
			return fmt.Errorf("pulling %s: %w; check the tag in matrix.toml, the network and `docker login`", r.Image, err)
		}
		select {
		case <-time.After(time.Duration(attempt*attempt) * time.Second):
		case <-ctx.Done():
		}
	}
}

func (m *images) pullOnce(ctx context.Context, name string, report func(done, total int)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(pullStall, func() { cancel(fmt.Errorf("nothing arrived for %s", pullStall)) })
	defer stall.Stop()
	messages, err := m.engine.client.ImagePull(ctx, name, client.ImagePullOptions{RegistryAuth: credentials(ctx, name)})
	if err != nil {
		return err
	}
	defer messages.Close()
	layers := map[string]jsonstream.Progress{}
	err = follow(messages, func(message jsonstream.Message) {
		stall.Reset(pullStall)
		if message.Progress == nil || message.Status != "Downloading" {
			return
		}
		layers[message.ID] = *message.Progress
		done, total := 0, 0
		for _, layer := range layers {
			done, total = done+int(layer.Current), total+int(layer.Total)
		}
		report(done, total)
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// credentials returns what `docker login` stored for the image's registry, if anything.
func credentials(ctx context.Context, name string) string {
	_, login, err := testcontainers.DockerImageAuth(ctx, name)
	if err != nil {
		return ""
	}
	encoded, _ := authconfig.Encode(login)
	return encoded
}
