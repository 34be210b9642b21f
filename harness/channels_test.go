//go:build linux

package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/publisher"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

func nightlyOf(day int) string { return fmt.Sprintf("10.1.0a202608%02d", day) }

func (c *customer) plan(args ...string) Outline {
	c.t.Helper()
	var outline Outline
	printed := c.do(append([]string{"hipmatrix", "plan", "--format", "json", "--gpu", "virtual:gfx90a"}, args...)...)
	must(c.t, json.Unmarshal([]byte(printed), &outline))
	return outline
}

func TestFetchPreparesForAMachineWithNoNetwork(t *testing.T) {
	testrig.Slow(t)
	c := newCustomer(t)
	file := publisher.Build{Runtime: testrig.Runtimes(t)[0], Layout: publisher.TheRock}.Tarball(t, nightlyOf(23))
	sum, size := file.Describe(t)
	c.site.PutTarball(nightlyOf(22), publisher.File{})
	address := c.site.PutTarball(nightlyOf(23), file)
	// Only the proxy knows this host.
	const host = "http://mirror.invalid"
	write(t, filepath.Join(c.dir, "matrix.toml"), strings.ReplaceAll(c.site.Config(), c.site.URL, host))
	c.env = append(c.env, "HTTP_PROXY="+c.site.URL, "NO_PROXY=", "no_proxy=")

	want := []Download{{
		ROCm: nightlyOf(23), Build: "amd", Source: "archive " + strings.Replace(address, c.site.URL, host, 1), Bytes: size,
	}}
	if diff := cmp.Diff(want, c.plan("--set", "newest-nightly").Downloads); diff != "" || len(c.site.Downloads(".tar")) > 0 {
		t.Errorf("plan downloaded %q, and shows:\n%s", c.site.Downloads(".tar"), diff)
	}
	c.start("hipmatrix", "fetch", "--set", "newest-nightly", "--executor", "local").ends(0, "downloading therock", ": 50%")
	if got := c.plan("--rocm", nightlyOf(23)); got.Download != 0 || !got.Downloads[0].Cached {
		t.Errorf("after fetch, plan shows %+v", got.Downloads)
	}

	c.site.Close()
	moved := filepath.Join(c.dir, "moved")
	must(t, os.Rename(c.cache, moved))
	c.env = append(c.env, "HIPMATRIX_CACHE="+moved)
	c.measure(Local, "run", "--set", "newest-nightly", "--case", "async/malloc").ends(0, "using its list of")
	o, _ := c.stored()
	if r := o.of(t, "async/malloc"); r.Summary() != "pass" || r.ROCm != nightlyOf(23) || r.SHA256 != sum {
		t.Errorf("%s, with the checksum %s", r, r.SHA256)
	}
}

func TestChannelsAreListedOnlyWhenNamedAndReplaceImages(t *testing.T) {
	c := newCustomer(t)
	for _, set := range []string{"quick", "nightly", "all"} {
		c.plan("--set", set)
	}
	if asked := c.site.Downloads(""); len(asked) > 0 {
		t.Errorf("the built-in sets asked for %q", asked)
	}
	c.site.Put(publisher.AptFolder+"6.4.4/README", publisher.File{})
	c.site.PutWheel("10.0.0", publisher.File{})
	var got []string
	for _, cell := range c.plan("--set", "nightly,stable", "--rocm", "6.3,6.4,10.0").Cells {
		kind, _, _ := strings.Cut(cell.Source, " ")
		got = append(got, cell.ROCm+" "+kind)
	}
	if diff := cmp.Diff([]string{"6.3.3 image", "6.4.4 apt", "10.0.0 archive"}, got); diff != "" {
		t.Error(diff)
	}
}

// imageTable returns a [[rocm]] whose image is on the site, which serves none.
func (c *customer) imageTable(release string) string {
	return fmt.Sprintf("[[rocm]]\nrelease = %q\nimage = \"%s/rocm:%[1]s\"\nsets = [\"images\"]\n",
		release, strings.TrimPrefix(c.site.URL, "http://"))
}

func TestBisectPullsAnImageOnlyWhenNothingSmallerHelps(t *testing.T) {
	testrig.Slow(t)
	c := newCustomer(t)
	c.use("[[rocm]]\nrelease = '5.2.3'\ndebian = 'bookworm'\n[[rocm]]\nrelease = '5.7.1'\ndebian = 'trixie'\n" +
		c.imageTable("5.0.2") + c.imageTable("5.4.2") + c.imageTable("5.7.1") + c.imageTable("6.0.2"))
	log := c.measure(Local, "bisect", "async/zero-size").ends(3, "between ROCm 5.2.3 (broken) and 5.7.1 (holds)")
	got := regexp.MustCompile(`measuring ROCm \S+`).FindAllString(log, -1)
	want := []string{"measuring ROCm 5.7.1", "measuring ROCm 5.2.3", "measuring ROCm 5.4.2"}
	if diff := cmp.Diff(want, got); diff != "" || strings.Contains(log, "5.7.1 (image)") {
		t.Errorf("%s\n%s", diff, log)
	}
}

func TestBisectFindsTheFirstBadOfTwentyNightlies(t *testing.T) {
	onlyWithEverySource(t)
	// Between the first two of Debian's releases, hipMemcpy2D stopped working out the direction of a copy.
	const changed, firstBad = "copy/2d-default-kind", 14
	c := newCustomer(t)
	c.use("[limits]\ndisk = '600MB'\n" + c.imageTable(nightlyOf(firstBad)))
	runtimes := testrig.Runtimes(t)
	for day := 1; day <= 20; day++ {
		build := publisher.Build{Runtime: runtimes[0], Layout: publisher.TheRock}
		if day >= firstBad {
			build.Runtime = runtimes[1]
		}
		c.site.PutTarball(nightlyOf(day), build.Tarball(t, nightlyOf(day)))
	}
	session := c.measure(Local, "bisect", changed, "--set", "images,nightlies")
	session.ends(0, "first bad nightly is "+nightlyOf(firstBad), "from the cache to stay within")
	if downloads, kept := c.site.Downloads(".tar"), c.cached("*/opt"); len(downloads) > 7 || len(kept) > 3 {
		t.Errorf("it downloaded %q, and kept %q", downloads, kept)
	}
}

// It starts from an empty cache, so the base is fetched without root too. The cache then moves to where no network is.
func TestSourcesNeedNoRoot(t *testing.T) {
	onlyWithEverySource(t)
	account, err := user.Lookup(rootlessUser)
	if err != nil {
		testrig.Lacking(t, "the user "+rootlessUser+", which `scripts/setup --all` makes")
	}
	engine := startPodman(t, account)
	asUser := []string{"setpriv", "--reuid", account.Uid, "--regid", account.Gid, "--clear-groups"}
	c := customerOf(newCluster(t, "", asUser...).account)
	build := publisher.Build{Runtime: testrig.Runtimes(t)[0], Layout: publisher.TheRock}
	c.site.PutTarball(nightlyOf(23), build.Tarball(t, nightlyOf(23)))
	c.use("[slurm]\npoll = '300ms'\n" + publications["apt"](t, c.site, build))
	must(t, os.Chmod(filepath.Dir(c.dir), 0o755))
	must(t, os.Chmod(c.dir, 0o777))
	c.env = append(c.env, "HOME="+c.dir, "HIPMATRIX_CACHE="+filepath.Join(c.dir, "empty"), "DOCKER_HOST="+engine.Host)
	selected := []string{"--set", "quick,newest-nightly", "--case", "async/malloc", "--gpu", "virtual:gfx90a"}
	c.do(slices.Concat(asUser, []string{"hipmatrix", "fetch", "--executor", "local"}, selected)...)
	c.site.Close()
	must(t, os.Rename(filepath.Join(c.dir, "empty"), filepath.Join(c.dir, "moved")))
	c.env = append(c.env, "HIPMATRIX_CACHE="+filepath.Join(c.dir, "moved"))

	want := map[string]string{
		"5.2.3 virtual:gfx90a async/malloc":            "pass",
		nightlyOf(23) + " virtual:gfx90a async/malloc": "pass",
	}
	offline := []string{"unshare", "--net"} // Slurm needs loopback, so it has only the site closed.
	for executor, launcher := range map[Executor][]string{Local: offline, Container: offline, Slurm: nil} {
		c.store.Dir = filepath.Join(c.dir, string(executor))
		run := []string{"hipmatrix", "run", "--executor", string(executor), "--store", c.store.Dir}
		c.do(slices.Concat(launcher, asUser, run, selected)...)
		o, _ := c.stored()
		if diff := cmp.Diff(want, verdicts(o, "amd")); diff != "" {
			t.Errorf("%s:\n%s", executor, diff)
		}
	}
}
