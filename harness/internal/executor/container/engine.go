// Package container starts each cell's supervisor in a container of its own,
// through testcontainers, on Docker or Podman.
package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/system"
	"github.com/moby/moby/client"
)

// Engine is a container engine that has answered.
type Engine struct {
	Host     string `json:"host"`
	Name     string `json:"name"` // "docker" or "podman"
	Version  string `json:"version"`
	Rootless bool   `json:"rootless"`
	// DataDir is where it keeps images.
	DataDir string `json:"data_dir"`

	client       *client.Client
	limitsMemory bool
	limitsPids   bool
	// usesFUSE means that each file that a container opens costs a round trip, and is cached for that container alone.
	usesFUSE bool
}

// Unusable is why an engine cannot be used, and what to do about it.
type Unusable struct {
	Cause error
	Fix   string
}

func (u *Unusable) Error() string { return u.Cause.Error() + ": " + u.Fix }
func (u *Unusable) Unwrap() error { return u.Cause }

// Connect finds the engine: the one that DOCKER_HOST names and no other, else the first at a usual socket.
// Its errors are [*Unusable].
func Connect(ctx context.Context) (*Engine, error) {
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		if strings.HasPrefix(host, "ssh://") {
			return nil, &Unusable{fmt.Errorf("DOCKER_HOST=%s is not supported", host), "run hipmatrix on that machine"}
		}
		return ConnectTo(ctx, host)
	}
	sockets := []string{"/var/run/docker.sock", "/run/podman/podman.sock"}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		sockets = slices.Insert(sockets, 1, filepath.Join(dir, "docker.sock"), filepath.Join(dir, "podman/podman.sock"))
	}
	var first error
	for _, socket := range sockets {
		if _, err := os.Stat(socket); err != nil {
			continue
		}
		engine, err := ConnectTo(ctx, "unix://"+socket)
		if err == nil {
			return engine, nil
		}
		if first == nil {
			first = err
		}
	}
	if first == nil {
		first = &Unusable{errors.New("no Docker or Podman socket was found"), "run `sudo apt-get install docker.io`, or `systemctl --user start podman.socket`"}
	}
	return nil, first
}

// ConnectTo is Connect for one address.
func ConnectTo(ctx context.Context, host string) (*Engine, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	api, err := client.New(client.FromEnv, client.WithHost(host))
	if err != nil {
		return nil, &Unusable{fmt.Errorf("the engine's address %q: %w", host, err), "correct or unset DOCKER_HOST"}
	}
	version, err := api.ServerVersion(ctx, client.ServerVersionOptions{})
	var about client.SystemInfoResult
	if err == nil {
		about, err = api.Info(ctx, client.InfoOptions{})
	}
	if err != nil {
		api.Close()
		if errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "permission denied") {
			return nil, &Unusable{fmt.Errorf("this user may not use the engine at %s", host), "run `sudo usermod -aG docker $USER` and log in again"}
		}
		return nil, silent(host, err)
	}
	engine := &Engine{
		Host: host, Name: "docker", Version: version.Version, DataDir: about.Info.DockerRootDir,
		Rootless: slices.Contains(about.Info.SecurityOptions, "name=rootless"), client: api,
		usesFUSE: about.Info.Driver == "fuse-overlayfs",
	}
	if slices.ContainsFunc(version.Components, func(c system.ComponentVersion) bool { return strings.HasPrefix(c.Name, "Podman") }) {
		engine.Name, engine.Rootless = "podman", engine.Rootless || saysRootless(ctx, api)
	}
	// Without cgroups of its own, a rootless engine refuses limits. The supervisor keeps its own.
	engine.limitsMemory, engine.limitsPids = about.Info.MemoryLimit && !engine.Rootless, about.Info.PidsLimit && !engine.Rootless
	return engine, nil
}

// saysRootless reads the field that Podman 4 adds to Docker's answer, and that Docker's client drops.
func saysRootless(ctx context.Context, api *client.Client) bool {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return api.Dialer()(ctx) }
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+client.DummyHost+"/info", nil)
	if err != nil {
		return false
	}
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var info struct{ Rootless bool }
	return json.NewDecoder(response.Body).Decode(&info) == nil && info.Rootless
}

// ErrSilent is the error for an engine that does not answer.
var ErrSilent = errors.New("the container engine does not answer")

func silent(host string, cause error) error {
	return &Unusable{fmt.Errorf("%w at %s (%w)", ErrSilent, host, cause), "start it (`sudo systemctl start docker`), or use --executor local"}
}

// blame returns the engine's silence if it has died, which explains any other error.
func (e *Engine) blame(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if _, pingErr := e.client.Ping(ctx, client.PingOptions{}); pingErr != nil {
		return silent(e.Host, pingErr)
	}
	return err
}

// Close releases the connection.
func (e *Engine) Close() { e.client.Close() }
