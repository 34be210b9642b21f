package container

import (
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
	return &images{p.Engine, p.Fetcher, newBudget(p)}
}

func (m *images) provide(ctx context.Context, r config.Runtime, task *progress.Task) (source.Runtime, func(), error) {
	if r.Image != "" {
		done := m.budget.hold(r.Image)
		id, err := m.ensure(ctx, r.Image, func() error { return m.pull(ctx, r, task) })
		if err != nil {
			done()
		}
		return source.Runtime{ID: id, Image: r.Image, ImageID: id}, done, err
	}
	runtime, err := m.fetcher.Fetch(ctx, r, task)
	if err != nil {
		return source.Runtime{}, nil, err
	}
	// "localhost" keeps an engine from ever looking for the name in a registry.
	runtime.Image = fmt.Sprintf("localhost/hipmatrix/debian:%s-%s", runtime.Release, runtime.ID)
	runtime.ImageID, err = m.ensure(ctx, runtime.Image, func() error {
		task.Report("importing the image", 0, 1)
		return m.engine.Import(ctx, runtime.Prefix, runtime.Image)
	})
	return runtime, func() {}, err
}

// ensure returns the image's id, after calling get if the engine lacks it.
func (m *images) ensure(ctx context.Context, name string, get func() error) (string, error) {
	image, err := m.engine.client.ImageInspect(ctx, name)
	if !errdefs.IsNotFound(err) {
		return image.ID, err
	}
	unlock, err := cache.Lock(ctx, filepath.Join(m.fetcher.Cache, "images", fileName(m.engine, name)))
	if err != nil {
		return "", err
	}
	defer unlock()
	if image, err = m.engine.client.ImageInspect(ctx, name); errdefs.IsNotFound(err) {
		if err := get(); err != nil {
			return "", err
		}
		image, err = m.engine.client.ImageInspect(ctx, name)
	}
	return image.ID, err
}

// Import makes an image of a folder.
func (e *Engine) Import(ctx context.Context, root, name string) error {
	content, contentEnd := io.Pipe()
	defer content.Close()
	go func() { contentEnd.CloseWithError(packTree(contentEnd, root)) }()
	messages, err := e.client.ImageImport(ctx, client.ImageImportSource{Source: content, SourceName: "-"}, name, client.ImageImportOptions{})
	if err == nil {
		defer messages.Close()
		err = follow(messages, func(jsonstream.Message) {})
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

func (m *images) pull(ctx context.Context, r config.Runtime, task *progress.Task) error {
	const unpacked = 4 // times the download
	m.budget.makeRoom(ctx, unpacked*r.Download)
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
