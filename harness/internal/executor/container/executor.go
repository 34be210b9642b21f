package container

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	stdlog "log"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
)

const (
	// ownerLabel marks a container with the harness process that made it.
	ownerLabel = "hipmatrix.owner"
	// kitDir is a volume, the one place that can be filled in a read-only container.
	// Copying, unlike mounting, also works from inside another container.
	kitDir    = "/hipmatrix"
	probeName = "probe"
	// startDeadline ends the wait for a frozen engine, and leaves time for one that copies a large image.
	startDeadline = 15 * time.Minute
)

// Params configure an Executor.
type Params struct {
	Engine  *Engine
	Probe   string
	Fetcher source.Fetcher
	System  host.System
	Config  *config.Config
	Display *progress.Display
	// Jobs is how many cases may run in one container at a time.
	Jobs int
	// NeedsShell has the containers of unpacked runtimes given a shell and the usual commands, which they lack.
	NeedsShell bool
}

// Executor implements executor.Executor.
type Executor struct {
	Params
	owner   string
	images  *images
	janitor func() (*janitor, error)
	shell   shell
}

// New returns an executor, which must be closed. It points testcontainers,
// which takes its settings from the environment once, at the engine.
func New(p Params) *Executor {
	os.Setenv("DOCKER_HOST", p.Engine.Host)
	os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true") // it needs a registry; the janitor takes its place
	log.SetDefault(stdlog.New(io.Discard, "", 0))
	e := &Executor{Params: p, owner: rand.Text(), images: newImages(p)}
	e.janitor = sync.OnceValues(func() (*janitor, error) { return startJanitor(p.Engine, e.owner, p.System) })
	return e
}

// Close removes any container that is left, and closes the engine.
func (e *Executor) Close() {
	if j, err := e.janitor(); err == nil {
		j.dismiss()
	}
	e.Engine.Close()
}

// Provide implements executor.Executor.
func (e *Executor) Provide(ctx context.Context, r config.Runtime, task *progress.Task) (source.Runtime, func(), error) {
	if e.NeedsShell && r.IsUnpacked() {
		if err := e.shell.fetch(ctx, e.Fetcher, r, task); err != nil {
			return source.Runtime{}, nil, err
		}
	}
	runtime, done, err := e.images.provide(ctx, r, task)
	return runtime, done, e.Engine.blame(err)
}

// Start implements executor.Executor.
func (e *Executor) Start(ctx context.Context, cell executor.Cell) (*executor.Session, error) {
	if _, err := e.janitor(); err != nil {
		return nil, err
	}
	setup := cell.Setup
	files := map[string]string{probeName: e.Probe}
	if setup.VirtualGPU != "" {
		files[filepath.Base(setup.VirtualGPU)] = setup.VirtualGPU
		setup.VirtualGPU = path.Join(kitDir, filepath.Base(setup.VirtualGPU))
	}
	if cell.GPU != nil {
		setup.Devices = cell.GPU.Devices()
	}
	starting, cancel := context.WithTimeout(ctx, startDeadline)
	defer cancel()
	shortcut, toCopy := e.shortcut(cell.Runtime, files)
	created, err := e.create(starting, cell, shortcut)
	if shortcut != nil && errdefs.IsInvalidArgument(err) { // the engine does not see our files
		toCopy = files
		created, err = e.create(starting, cell, nil)
	}
	if err == nil && e.addsShell(cell.Runtime) {
		err = e.copyShell(starting, created.GetContainerID())
	}
	var link executor.Link
	if err == nil {
		link, err = e.launch(starting, created, toCopy)
	}
	if err != nil {
		if created != nil {
			e.Engine.remove(created.GetContainerID())
		}
		return nil, e.Engine.blame(fmt.Errorf("starting a container of %s: %w", cell.Runtime.Image, err))
	}
	return executor.Open(ctx, link, setup)
}

// shortcut spares a slow storage driver, by mounting an imported image's /usr from the folder that it was
// made of, and those files of the kit that any user may run. It also returns the files that must still be copied.
func (e *Executor) shortcut(runtime source.Runtime, kit map[string]string) ([]mount.Mount, map[string]string) {
	if !e.Engine.usesFUSE || runtime.Prefix == "" || e.addsShell(runtime) {
		return nil, kit
	}
	toCopy := map[string]string{}
	mounts := []mount.Mount{{Type: mount.TypeBind, Source: filepath.Join(runtime.Prefix, "usr"), Target: "/usr", ReadOnly: true}}
	for name, from := range kit {
		if info, err := os.Stat(from); err == nil && info.Mode()&0o555 == 0o555 {
			mounts = append(mounts, mount.Mount{Type: mount.TypeBind, Source: from, Target: path.Join(kitDir, name), ReadOnly: true})
		} else {
			toCopy[name] = from
		}
	}
	return mounts, toCopy
}

func (e *Executor) create(ctx context.Context, cell executor.Cell, mounts []mount.Mount) (created testcontainers.Container, err error) {
	defer func() { // testcontainers panics on some settings and on a vanished socket
		if cause := recover(); cause != nil {
			err = fmt.Errorf("testcontainers: %v", cause)
		}
	}()
	confinement, err := e.confinement(cell)
	if err != nil {
		return nil, err
	}
	confinement.Mounts = mounts
	return testcontainers.GenericContainer(ctx, testcontainers.GenericContainerRequest{
		ProviderType: testcontainers.ProviderDocker, // Podman's differs only in its networks
		ContainerRequest: testcontainers.ContainerRequest{
			Image:      cell.Runtime.Image,
			Entrypoint: []string{path.Join(kitDir, probeName)},
			Cmd:        []string{"supervise"},
			Env:        map[string]string{"TMPDIR": scratchDir},
			Labels:     map[string]string{ownerLabel: e.owner, bootLabel: bootOf(e.System)},
			ConfigModifier: func(c *container.Config) {
				// The supervisor's input ends with our connection, so it goes when we do.
				c.OpenStdin, c.StdinOnce, c.AttachStdin, c.AttachStdout, c.AttachStderr = true, true, true, true, true
				c.User, c.WorkingDir, c.Volumes = e.user(), "/", map[string]struct{}{kitDir: {}}
				if e.addsShell(cell.Runtime) {
					c.Volumes[shellDir] = struct{}{}
				}
			},
			HostConfigModifier:       func(c *container.HostConfig) { *c = confinement },
			EndpointSettingsModifier: func(networks map[string]*network.EndpointSettings) { clear(networks) },
		},
	})
}

// launch copies the kit in, attaches, and starts the container.
func (e *Executor) launch(ctx context.Context, created testcontainers.Container, files map[string]string) (executor.Link, error) {
	id := created.GetContainerID()
	if err := e.copyIn(ctx, id, files); err != nil {
		return executor.Link{}, err
	}
	// testcontainers' Exec neither streams nor keeps output on a time-out.
	stream, err := e.Engine.client.ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return executor.Link{}, cmp.Or(created.Start(ctx), err) // a refused attach does not say why, and a refused start does
	}
	if err := created.Start(ctx); err != nil {
		stream.Close()
		return executor.Link{}, err
	}
	replies, repliesEnd := io.Pipe()
	complaint := &executor.Tail{}
	go func() {
		_, err := stdcopy.StdCopy(repliesEnd, complaint, stream.Reader)
		repliesEnd.CloseWithError(err)
	}()
	return executor.Link{
		Executor: e.Engine.Name, Requests: stream.Conn, Replies: replies,
		Explain: func() error {
			return e.Engine.blame(fmt.Errorf("the container ended early, or the engine was restarted%s; `hipmatrix run --resume` does the rest", complaint.Suffix()))
		},
		Stop: func() {
			replies.Close()
			stream.Close()
			e.Engine.remove(id)
		},
	}, nil
}

func (e *Executor) copyIn(ctx context.Context, id string, files map[string]string) error {
	if len(files) == 0 {
		return nil
	}
	kit, err := packFiles(files)
	if err == nil {
		_, err = e.Engine.client.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: kitDir, Content: kit})
	}
	return err
}

// remove removes a container at once, even after the run's context has ended. The janitor makes up for a failure.
func (e *Engine) remove(id string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for ctx.Err() == nil {
		// A conflict means that the engine is removing it by itself, and is not done yet.
		if _, err := e.client.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true}); !errdefs.IsConflict(err) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
