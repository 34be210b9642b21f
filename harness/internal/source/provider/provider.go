// Package provider says what one way to obtain a runtime must do. The package source lists the ways.
package provider

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// Provider is one way to obtain a runtime.
type Provider interface {
	// Serves reports whether the runtime is one of this provider's.
	Serves(runtime config.Runtime) bool
	// Entry returns the folder in a cache that the runtime is downloaded to, or "" if it is not downloaded.
	Entry(cache string, runtime config.Runtime) string
	// Fetch returns the runtime. It uses the network only if the cache lacks it.
	Fetch(ctx context.Context, request Request) (Runtime, error)
}

// WithCompiler is a provider of AMD's own builds. These come with their compiler, which is fetched only when it is needed.
type WithCompiler interface {
	Provider
	// Compiler returns the runtime's compiler. It uses the network only if the cache lacks it.
	Compiler(ctx context.Context, request Request) (debianroot.Compiler, error)
	// Size returns the bytes that Fetch would download of the runtime itself, or 0 if the server does not say.
	Size(ctx context.Context, request Request) (int64, error)
}

// Request asks for a runtime.
type Request struct {
	Runtime config.Runtime
	// Cache is hipmatrix's cache, and Mirror the configured Debian archive, if there is one.
	Cache, Mirror string
	Limits        config.Limits
	// WholeRoot asks for a runtime that takes nothing from this machine, as a container needs.
	WholeRoot bool
	Task      *progress.Task
}

// Runtime is a runtime that is at hand.
type Runtime struct {
	// ID changes whenever the runtime's content does.
	ID string
	// Release is set if the source itself tells which it is.
	Release string
	// Prefix is the installation on this machine's file system, if it has one.
	Prefix string
	// Layers, if Prefix is a root made of links, holds the folders that make it up, by their places in it.
	Layers map[string]string
	// SHA256 is the checksum of what was downloaded, in hexadecimal, if that is one of AMD's own builds.
	SHA256 string
	// Env holds the search paths that set-up lines left.
	Env []string
	// SIF is the image as a file for Apptainer.
	SIF string
	// Image and ImageID name the image, in an engine or as SIF.
	Image, ImageID string
	// Cached is the runtime's entry in the cache, if it has one. A result that is not a pass counts only while
	// Cached.Intact finds no fault.
	Cached cache.Watched
}

// NotDownloaded adds a remedy to the error of a download.
func NotDownloaded(err error) error {
	return fmt.Errorf("%w; for a node without network, "+
		"`hipmatrix fetch --executor local` fills the cache from another machine", err)
}

// Expand fills in the variables of a path that starts with one. In any other, '$' is part of a name.
func Expand(path string, lookup func(string) (string, bool)) (expanded string, err error) {
	if !strings.HasPrefix(path, "$") {
		return path, nil
	}
	expanded = os.Expand(path, func(name string) string {
		value, _ := lookup(name)
		if value == "" {
			err = fmt.Errorf("%s needs $%s, which is not set: "+
				"export it (`setup` may, for a `path`), or write the whole path", path, name)
		}
		return value
	})
	if err != nil {
		return "", err
	}
	return filepath.Abs(expanded) // cases run in another folder
}
