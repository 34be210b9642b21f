//go:build linux

package harness

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// ownCache gives the test a cache with a copy of the root of 5.7.1 as the first release left it, and returns that entry.
// Its files may be links to the shared ones, so a test removes a file before it writes one.
func ownCache(t *testing.T) (entry string) {
	t.Helper()
	ready(t)
	shared, own := filepath.Dir(testrig.Runtimes(t)[1].Dir), t.TempDir()
	entry = filepath.Join(own, debianroot.Kind, filepath.Base(shared))
	shell(t, own, `mkdir debian; cp -al "$1" "$2" 2>/dev/null || { rm -rf "$2"; cp -a "$1" "$2"; }
		rm "$2/$3"; cp -a "$4/virtualgpu" . 2>/dev/null || true`, shared, entry, cache.ManifestName, testrig.Cache(t))
	t.Setenv("HIPMATRIX_CACHE", own)
	return entry
}

// measuredInOwnCache is measured for a test that has set HIPMATRIX_CACHE, which that would fill with all the runtimes.
func measuredInOwnCache(t *testing.T, p Params) outcome {
	t.Helper()
	var log strings.Builder
	p.Store.Dir, p.Progress = t.TempDir(), &log
	report, err := Run(t.Context(), p)
	if report == nil {
		t.Fatalf("Run: %v\n%s", err, &log)
	}
	return outcome{report.Matrix.Results, log.String(), err}
}

// damagedEntries returns what doctor says about them.
func damagedEntries(t *testing.T) []string {
	t.Helper()
	diagnosis, err := Diagnose(t.Context(), "", "")
	must(t, err)
	var details []string
	for _, check := range diagnosis.Checks {
		if check.Name == "cache entry" && !check.OK {
			details = append(details, check.Detail)
		}
	}
	return details
}

func usesHeader(t *testing.T) []Reproducer {
	const program = "#include <hip/hip_runtime.h>\nint main() { void *p; return hipMalloc(&p, 16); }\n"
	return []Reproducer{{Path: write(t, filepath.Join(t.TempDir(), "header.cpp"), program)}}
}

const lostHeader = "root/usr/include/hip/amd_detail/host_defines.h"

func TestADamagedRootIsReportedAndNeverMeasured(t *testing.T) {
	for name, damage := range map[string]string{
		"lost header":       "rm " + lostHeader,
		"truncated library": `cd root/usr/lib/x86_64-linux-gnu; file=$(readlink -f libamdhip64.so); rm "$file"; : >"$file"`,
		"lost description":  "rm root.json",
	} {
		for _, listed := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, listed %t", name, listed), func(t *testing.T) {
				testrig.Slow(t)
				entry := ownCache(t)
				offline := oneCell
				offline.Config = configured(t, fmt.Sprintf("mirror = 'file://%s'", t.TempDir()))
				if listed {
					must(t, Fetch(t.Context(), Params{Selection: offline, Executor: Local}))
				}
				if found := damagedEntries(t); len(found) > 0 {
					t.Fatalf("an intact entry is reported: %q", found)
				}
				shell(t, entry, damage)
				if found := damagedEntries(t); len(found) != 1 || !strings.Contains(found[0], entry) {
					t.Errorf("doctor says %q, want the entry", found)
				}
				o := measuredInOwnCache(t, Params{Selection: offline, Executor: Local, Reproducers: usesHeader(t)})
				expect(t, o.results[0], "error", "and cannot be rebuilt: mmdebstrap could not unpack")
			})
		}
	}
}

func TestAnImageOfADamagedRootIsImportedAgain(t *testing.T) {
	testrig.Slow(t)
	engine := needEngine(t)
	entry := ownCache(t)
	// A root with an id of its own has an image of its own.
	id := strings.ToLower(rand.Text())
	must(t, os.Remove(filepath.Join(entry, "root.json")))
	write(t, filepath.Join(entry, "root.json"), fmt.Sprintf(`{"version": "5.7.1-6", "id": %q}`, id))
	name := "localhost/hipmatrix/debian:5.7.1-" + id
	damaged := assemble(t, engine, filepath.Join(entry, "root"), "rm "+strings.TrimPrefix(lostHeader, "root/"))
	shell(t, "", `docker --host "$1" tag "$2" "$3"`, engine.Host, damaged, name)
	t.Cleanup(func() { _ = exec.Command("docker", "--host", engine.Host, "rmi", name).Run() })

	var images []string
	for range 2 {
		o := measuredInOwnCache(t, Params{Selection: oneCell, Executor: Container, Reproducers: usesHeader(t)})
		expect(t, o.results[0], "pass", "")
		images = append(images, o.results[0].ImageID)
	}
	if len(slices.Compact(images)) != 1 {
		t.Errorf("an intact image was imported again: %v", images)
	}
}
