// Package sif provides images as files for Apptainer: the user's own, or ones pulled into the cache.
package sif

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// Kind is the folder of the cache that holds the images.
const Kind = "sif"

const fileName = "image.sif"

// Provider implements provider.Provider.
type Provider struct{}

// Serves implements provider.Provider.
func (Provider) Serves(r config.Runtime) bool { return r.Image != "" }

// Entry implements provider.Provider.
func (Provider) Entry(cache string, r config.Runtime) string {
	if r.IsSIF() {
		return ""
	}
	return filepath.Join(cache, Kind, fmt.Sprintf("%s-%.6x", r.Release, sha256.Sum256([]byte(r.Image))))
}

// Fetch implements provider.Provider.
func (Provider) Fetch(ctx context.Context, request provider.Request) (provider.Runtime, error) {
	apptainer, err := Apptainer()
	if err != nil {
		return provider.Runtime{}, err
	}
	var file string
	var cached cache.Watched
	if request.Runtime.IsSIF() {
		file, err = provider.Expand(request.Runtime.Image, os.LookupEnv)
	} else {
		file, err = pull(ctx, apptainer, request)
		cached = cache.Watch(filepath.Dir(file))
	}
	if err != nil {
		return provider.Runtime{}, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return provider.Runtime{}, fmt.Errorf("%w: correct `image` in matrix.toml", err)
	}
	// Hashing gigabytes on a shared file system would take minutes.
	id := fmt.Sprintf("sif:%d-%d", info.Size(), info.ModTime().Unix())
	return provider.Runtime{ID: id, SIF: file, Image: request.Runtime.Image, ImageID: id, Cached: cached}, nil
}

// pull returns the image's file in the cache.
func pull(ctx context.Context, apptainer string, request provider.Request) (string, error) {
	image := request.Runtime.Image
	entry := Provider{}.Entry(request.Cache, request.Runtime)
	build := func(scratch string) error {
		request.Task.Report("pulling "+image+" with Apptainer", 0, 1)
		// Without its own cache, Apptainer leaves the home quota alone.
		command := child.Command(ctx, apptainer, "--silent", "pull", "--disable-cache",
			filepath.Join(scratch, fileName), "docker://"+image)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("pulling %s (%w): %.500s", image, err, bytes.TrimSpace(output))
		}
		return nil
	}
	if err := (cache.Entry{Dir: entry, Build: build, Examine: Examine}).Fill(ctx); err != nil {
		return "", provider.NotDownloaded(err)
	}
	return filepath.Join(entry, fileName), nil
}

// Examine looks for damage in an image's cache entry that has no manifest. Apptainer checks the file's own structure.
func Examine(entry string) error {
	info, err := os.Stat(filepath.Join(entry, fileName))
	if err == nil && info.Size() == 0 {
		return errors.New(fileName + " is empty")
	}
	return err
}

// Apptainer returns the program that runs image files.
func Apptainer() (string, error) {
	for _, name := range []string{"apptainer", "singularity"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("an image needs a container engine (with --executor container) or Apptainer: " +
		"install one, or use a debian or path source")
}
