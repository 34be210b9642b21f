package channel

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/internal/dev/publisher"
	"github.com/hipmatrix/hipmatrix/internal/system/download"
)

// listed returns each release of a set with the last part of its address, and its checksum if it has one.
func listed(t *testing.T, lister Lister, text, set string) ([]string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "matrix.toml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	lister.Client = download.Client{Pause: time.Millisecond}
	err = lister.Fill(t.Context(), c, []string{set})
	var found []string
	for _, r := range c.Runtimes {
		if slices.Contains(r.Sets, set) {
			found = append(found, strings.TrimSpace(r.Release+" "+download.Name(r.Archive+r.Apt)+" "+r.SHA256))
		}
	}
	return found, err
}

func TestSetsFollowWhatIsPublished(t *testing.T) {
	site := publisher.NewSite(t)
	for _, folder := range []string{"4.3", "4.5", "5.7.1", "5.10", "7.0_alpha", "latest"} {
		site.Put(publisher.AptFolder+folder+"/dists", publisher.File{})
	}
	for _, version := range []string{"10.0.0", "10.1.0rc2", "10.1.0rc10", "10.1.0.dev0+abc"} {
		site.PutWheel(version, publisher.File{})
	}
	site.Put(publisher.IndexFolder+"rocm-sdk-core/rocm_sdk_core-10.0.1-py3-none-win_amd64.whl", publisher.File{})
	for _, name := range []string{
		"linux-multiarch-10.1.0a20260823", "linux-gfx110X-all-tests-10.1.0a20260823", "linux-gfx1151-10.1.0a20260823",
		"linux-gfx1151-7.14.0a20260601", "windows-gfx1151-10.1.0a20260824", "linux-gfx1151-10.1.0a20260825+bkc.20260826",
	} {
		site.Put(publisher.TarballFolder+"therock-dist-"+name+".tar.gz", publisher.File{})
	}
	const newest = "10.1.0a20260823 therock-dist-linux-gfx1151-10.1.0a20260823.tar.gz"
	for set, want := range map[string][]string{
		"stable":           {"4.5.0 4.5", "5.7.1 5.7.1", "5.10.0 5.10", "10.0.0 rocm_sdk_core-10.0.0-py3-none-linux_x86_64.whl"},
		"newest-candidate": {"10.1.0rc10 rocm_sdk_core-10.1.0rc10-py3-none-linux_x86_64.whl"},
		"newest-nightly":   {newest},
		"nightlies":        {"7.14.0a20260601 therock-dist-linux-gfx1151-7.14.0a20260601.tar.gz", newest},
	} {
		got, err := listed(t, Lister{Cache: t.TempDir()}, site.Config(), set)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", set, err, diff)
		}
	}
	got, err := listed(t, Lister{Cache: t.TempDir(), Windows: true}, site.Config(), "stable")
	if !slices.Equal(got, []string{"10.0.1 rocm_sdk_core-10.0.1-py3-none-win_amd64.whl"}) {
		t.Errorf("Windows has %q: %v", got, err)
	}
}

func TestLinksLeadWhereABrowserWouldGo(t *testing.T) {
	const wheel = "rocm_sdk_core-10.0.0-py3-none-linux_x86_64.whl"
	for link, want := range map[string]string{
		wheel:                       "http://mirror.test/whl/" + wheel,
		"rocm-sdk-core/../" + wheel: "http://mirror.test/whl/" + wheel,
		"/files/" + wheel:           "http://mirror.test/files/" + wheel,
		"http://b.test/" + wheel:    "http://b.test/" + wheel,
	} {
		for _, page := range []string{"http://mirror.test/whl", "http://mirror.test/whl/", "http://mirror.test/whl/index.html"} {
			b, isBuild := buildAt(link + "#sha256=" + strings.Repeat("AB", 32))
			if got := resolve(page, b.Link); got != want || !isBuild || b.SHA256 != strings.Repeat("ab", 32) {
				t.Errorf("%s on %s leads to %s, with the checksum %q", link, page, got, b.SHA256)
			}
		}
	}
}

func TestMirrorMayBeAFolder(t *testing.T) {
	const name = "therock-dist-linux-gfx1151-10.1.0a20260823.tar.gz"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	got, err := listed(t, Lister{Cache: t.TempDir()}, fmt.Sprintf("format = 1\n[channels]\nnightly = %q", dir), "nightlies")
	if !slices.Equal(got, []string{"10.1.0a20260823 " + name}) {
		t.Error(got, err)
	}
}

func TestLastListServesWhenTheAddressDoesNot(t *testing.T) {
	site := publisher.NewSite(t)
	site.PutTarball("10.1.0a20260823", publisher.File{})
	var warning string
	lister := Lister{Cache: t.TempDir(), Warn: func(line string) { warning = line }}
	want, err := listed(t, lister, site.Config(), "nightlies")
	if len(want) != 1 || warning != "" {
		t.Fatal(want, warning, err)
	}
	for _, failure := range []struct {
		cause string
		make  func()
	}{
		{"error page", func() { site.Put(publisher.TarballFolder, publisher.File{Start: []byte("<html>Sign in")}) }},
		{"the download failed", site.Close},
	} {
		failure.make()
		if got, err := listed(t, lister, site.Config(), "nightlies"); !slices.Equal(got, want) || !strings.Contains(warning, failure.cause) {
			t.Errorf("%q, with the warning %q: %v", got, warning, err)
		}
		if _, err := listed(t, Lister{Cache: t.TempDir()}, site.Config(), "nightlies"); !strings.Contains(fmt.Sprint(err), failure.cause) {
			t.Errorf("with no stored list: %v", err)
		}
	}
}
