//go:build linux

package harness

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// registry serves tiny images on loopback, which engines trust without TLS.
type registry struct {
	name     string
	blobs    map[string][]byte // by digest, and manifests by tag too
	refusals atomic.Int32      // how many more requests for a manifest fail
	// onLayer, if set, is called before an image's layer is served.
	onLayer func()
}

func newRegistry(t *testing.T, tags ...string) *registry {
	t.Helper()
	r := &registry{blobs: map[string][]byte{}}
	for _, tag := range tags {
		r.add(t, tag)
	}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.name = strings.TrimPrefix(server.URL, "http://") + "/rocm"
	t.Cleanup(func() {
		for _, tag := range tags {
			_ = exec.Command("docker", "rmi", r.name+":"+tag).Run()
		}
	})
	return r
}

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

const manifestType = "application/vnd.docker.distribution.manifest.v2+json"

const layerSize = 1e6

// add makes an image of one layer.
func (r *registry) add(t *testing.T, tag string) {
	content := make([]byte, layerSize)
	_, _ = rand.Read(content)
	var layer, packed bytes.Buffer
	archive := tar.NewWriter(&layer)
	must(t, archive.WriteHeader(&tar.Header{Name: "file", Size: int64(len(content))}))
	_, _ = archive.Write(content)
	must(t, archive.Close())
	zipper := gzip.NewWriter(&packed)
	_, _ = zipper.Write(layer.Bytes())
	must(t, zipper.Close())
	config := fmt.Appendf(nil, `{"architecture":"amd64","os":"linux","config":{},"rootfs":{"type":"layers","diff_ids":[%q]}}`, digestOf(layer.Bytes()))
	r.blobs[tag] = fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,
		"config":{"mediaType":"application/vnd.docker.container.image.v1+json","size":%d,"digest":%q},
		"layers":[{"mediaType":"application/vnd.docker.image.rootfs.diff.tar.gzip","size":%d,"digest":%q}]}`,
		manifestType, len(config), digestOf(config), packed.Len(), digestOf(packed.Bytes()))
	for _, blob := range [][]byte{config, packed.Bytes(), r.blobs[tag]} {
		r.blobs[digestOf(blob)] = blob
	}
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	blob, found := r.blobs[path.Base(request.URL.Path)]
	isManifest := strings.Contains(request.URL.Path, "/manifests/")
	switch {
	case request.URL.Path == "/v2/":
	case isManifest && r.refusals.Add(-1) >= 0:
		w.WriteHeader(http.StatusBadGateway)
	case !found:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, `{"errors":[{"code":"MANIFEST_UNKNOWN","message":"manifest unknown"}]}`)
	default:
		if len(blob) >= layerSize && request.Method == http.MethodGet && r.onLayer != nil {
			r.onLayer()
		}
		w.Header().Set("Content-Type", manifestType)
		w.Header().Set("Content-Length", fmt.Sprint(len(blob)))
		w.Header().Set("Docker-Content-Digest", digestOf(blob))
		_, _ = w.Write(blob)
	}
}

func (r *registry) fetch(t *testing.T, limits string, tags ...string) (log string, err error) {
	t.Helper()
	for i, tag := range tags {
		limits += fmt.Sprintf("\n[[rocm]]\nrelease = '6.%d.0'\nimage = '%s:%s'", i, r.name, tag)
	}
	var progress bytes.Buffer
	err = Fetch(t.Context(), Params{Selection: Selection{Config: configured(t, limits)}, Executor: Container, Progress: &progress})
	return progress.String(), err
}

func (r *registry) pulled(tag string) bool {
	return exec.Command("docker", "image", "inspect", r.name+":"+tag).Run() == nil
}

func TestPullsOfOneRunStayWithinTheDiskTogether(t *testing.T) {
	testrig.Slow(t)
	needEngine(t)
	ready(t)
	t.Setenv("HIPMATRIX_CACHE", t.TempDir())
	tags := []string{"a", "b", "c"}
	r := newRegistry(t, tags...)
	var pulling, pulls atomic.Int32
	r.onLayer = func() {
		pulls.Add(1)
		if pulling.Add(1) > 1 {
			t.Error("two images arrive at once")
		}
		time.Sleep(300 * time.Millisecond) // A second pull would begin meanwhile.
		pulling.Add(-1)
		if i := slices.IndexFunc(tags, r.pulled); i >= 0 {
			t.Errorf("an image arrives while %s fills the disk", tags[i])
		}
	}
	// There is room for one image: each is reckoned at five times its download while it arrives.
	settings := "[limits]\ndisk = '5.5MB'"
	for i, tag := range tags {
		settings += fmt.Sprintf("\n[[rocm]]\nrelease = '6.%d.0'\nimage = '%s:%s'\ndownload = '1MB'", i, r.name, tag)
	}
	// The images hold no runtime, so their cells are errors.
	o := measuredInOwnCache(t, Params{Executor: Container, Selection: Selection{
		Config: configured(t, settings), GPUs: []string{"virtual:gfx90a"}, Cases: []string{"memory/malloc"},
	}})
	if pulls.Load() != 3 || strings.Contains(o.log, "more than `disk`") {
		t.Errorf("%d pulls, want 3 that fit:\n%s", pulls.Load(), o.log)
	}
}

func TestPullsAreRetriedABoundedNumberOfTimes(t *testing.T) {
	testrig.Slow(t)
	needEngine(t)
	ready(t)
	t.Setenv("HIPMATRIX_CACHE", t.TempDir())
	r := newRegistry(t, "unsteady", "down", "own", "first", "second", "third")

	r.refusals.Store(2)
	if log, err := r.fetch(t, "", "unsteady"); err != nil || !strings.Contains(log, "attempt 2 of 3") || !r.pulled("unsteady") {
		t.Errorf("a registry that fails at first: %v\n%s", err, log)
	}
	if log, err := r.fetch(t, "", "absent"); err == nil || !strings.Contains(err.Error(), "check the tag") || strings.Contains(log, "attempt") {
		t.Errorf("an absent tag: %v\n%s", err, log)
	}
	r.refusals.Store(1000)
	if log, err := r.fetch(t, "", "down"); err == nil || !strings.Contains(log, "attempt 3 of 3") {
		t.Errorf("a registry that is down: %v\n%s", err, log)
	}

	t.Run("the disk budget removes only what hipmatrix pulled", func(t *testing.T) {
		r.refusals.Store(0)
		shell(t, "", `docker pull "$1"`, r.name+":own")
		log, err := r.fetch(t, "[limits]\ndisk = '2.5MB'", "own", "first", "second", "third")
		must(t, err)
		for tag, want := range map[string]bool{"own": true, "unsteady": false, "first": false, "second": true, "third": true} {
			if r.pulled(tag) != want {
				t.Errorf("%s is kept: %t, want %t\n%s", tag, !want, want, log)
			}
		}
	})
}
