//go:build linux

package harness

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/internal/dev/publisher"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/results"
)

var everySource = flag.Bool("every-source", false,
	"compare the whole suite on all four releases, through every source and under both executors")

// ownCache gives the account a cache that starts without any of AMD's builds. What takes long to make is shared.
func (a *account) ownCache() string {
	a.t.Helper()
	dir := filepath.Join(a.dir, "cache")
	must(a.t, os.Mkdir(dir, 0o755))
	for _, kind := range []string{"base", "debian", "virtualgpu", "comgr", "attach"} {
		shared := filepath.Join(testrig.Cache(a.t), kind)
		must(a.t, os.MkdirAll(shared, 0o755))
		must(a.t, os.Symlink(shared, filepath.Join(dir, kind)))
	}
	a.env = append(a.env, "HIPMATRIX_CACHE="+dir)
	return dir
}

// customer is an account whose matrix.toml leads to a site in place of AMD's servers.
type customer struct {
	*account
	site  *publisher.Site
	cache string
}

func newCustomer(t *testing.T) *customer {
	t.Helper()
	return customerOf(newAccount(t))
}

func customerOf(a *account) *customer {
	c := &customer{account: a, site: publisher.NewSite(a.t), cache: a.ownCache()}
	c.use("")
	return c
}

// use writes matrix.toml, with text after the site's addresses.
func (c *customer) use(text string) {
	write(c.t, filepath.Join(c.dir, "matrix.toml"), c.site.Config()+text)
}

// measure starts a command that measures on one GPU into the account's store.
func (c *customer) measure(executor Executor, args ...string) *session {
	common := []string{"--gpu", "virtual:gfx90a", "--executor", string(executor), "--store", c.store.Dir}
	return c.start(slices.Concat([]string{"hipmatrix"}, args, common)...)
}

// cached returns the names in the cache's folder of AMD's builds that match a pattern.
func (c *customer) cached(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(c.cache, "amd", pattern))
	must(c.t, err)
	return names
}

func archiveTable(t *testing.T, release, address string, file publisher.File) string {
	sum, _ := file.Describe(t)
	return fmt.Sprintf("[[rocm]]\nrelease = %q\narchive = %q\nsha256 = %q\n", release, address, sum)
}

// publications are the ways in which AMD publishes a build. Each returns the [[rocm]] for it.
var publications = map[string]func(*testing.T, *publisher.Site, publisher.Build) string{
	"apt": func(t *testing.T, site *publisher.Site, b publisher.Build) string {
		b.Layout = publisher.Classic
		return fmt.Sprintf("[[rocm]]\nrelease = %q\napt = %q\n", b.Release, site.PutRepository(b, b.Members(t), "focal"))
	},
	"classic": func(t *testing.T, site *publisher.Site, b publisher.Build) string {
		b.Layout = publisher.Classic
		file := b.Tarball(t, b.Release)
		return archiveTable(t, b.Release, site.Put("/rocm.tar.gz", file), file)
	},
	"therock": func(t *testing.T, site *publisher.Site, b publisher.Build) string {
		b.Layout = publisher.TheRock
		file := b.Tarball(t, b.Release)
		return archiveTable(t, b.Release, site.PutTarball(b.Release, file), file)
	},
	"wheel": func(t *testing.T, _ *publisher.Site, b publisher.Build) string {
		b.Layout = publisher.TheRock
		file := b.Wheel(t, b.Release)
		return archiveTable(t, b.Release, file.Rest, file)
	},
}

// verdicts returns the summary of each case that a build has a result for.
func verdicts(o outcome, build string) map[string]string {
	o.results = slices.DeleteFunc(slices.Clone(o.results), func(r results.Result) bool { return r.Build != build })
	return o.summaries()
}

func TestEachSourceGivesTheOutcomesOfDebian(t *testing.T) {
	testrig.Slow(t)
	type trial struct {
		publication string
		runtime     testrig.Runtime
		executor    Executor
	}
	runtimes := testrig.Runtimes(t)
	// On these two releases the cases pass, fail and crash.
	cases := []string{"async/zero-size", "async/null-stream", "copy/2d-default-kind", "kernel/printf"}
	trials := []trial{
		{"therock", runtimes[0], Local}, {"wheel", runtimes[0], Local},
		{"classic", runtimes[1], Local}, {"apt", runtimes[1], Container},
	}
	if *everySource {
		cases, trials = []string{"*"}, nil
		for _, runtime := range runtimes {
			for name := range publications {
				trials = append(trials, trial{name, runtime, Local}, trial{name, runtime, Container})
			}
		}
	}
	direct := map[string]outcome{}
	for _, trial := range trials {
		release := trial.runtime.Release
		t.Run(fmt.Sprintf("%s-%s-%s", release, trial.publication, trial.executor), func(t *testing.T) {
			if trial.executor == Container {
				testrig.Need(t, "docker")
			}
			if _, known := direct[release]; !known {
				selected := Selection{ROCm: []string{release}, GPUs: []string{"virtual:gfx90a"}, Cases: cases}
				direct[release] = measured(t, Params{Selection: selected})
			}
			c := newCustomer(t)
			c.use(publications[trial.publication](t, c.site, publisher.Build{Runtime: trial.runtime}))
			c.measure(trial.executor, "run", "--case", strings.Join(cases, ",")).ends(0)
			o, _ := c.stored()
			if diff := cmp.Diff(verdicts(direct[release], "debian"), verdicts(o, results.BuildAMD)); diff != "" {
				t.Errorf("the outcomes differ from Debian's:\n%s", diff)
			}
			got, want := o.results[0], direct[release].results[0]
			if len(got.SHA256) != 64 || got.LibraryHash != want.LibraryHash || (got.Executor == "local") != (trial.executor == Local) {
				t.Errorf("the checksum is %q, the library %s and the executor %s", got.SHA256, got.LibraryHash, got.Executor)
			}
			if kept := c.cached("*/opt/rocm/" + publisher.Unneeded); len(kept) > 0 {
				t.Errorf("%s was kept", kept)
			}
		})
	}
}

func TestCompilerIsFetchedOnlyForDeviceCode(t *testing.T) {
	testrig.Slow(t)
	ways := []string{"apt"}
	if *everySource {
		ways = append(ways, "classic", "therock", "wheel")
	}
	for _, way := range ways {
		t.Run(way, func(t *testing.T) {
			c := newCustomer(t)
			c.use(publications[way](t, c.site, publisher.Build{Runtime: testrig.Runtimes(t)[1], WithCompiler: true}))
			plain := write(t, filepath.Join(c.dir, "plain.c"), "#include <hip/hip_runtime_api.h>\n"+
				"int main(void) { void *p; return hipMalloc(&p, 64) != hipSuccess; }\n")
			c.measure(Local, "try", plain).ends(0)
			unneeded := slices.Concat(c.site.Downloads("llvm"), c.site.Downloads("rocblas"), c.cached("*/compiler"))
			if len(unneeded) > 0 {
				t.Errorf("a program with no device code brought %q", unneeded)
			}
			c.measure(Local, "try", filepath.Join(testrig.Repository(), "docs/examples/saxpy.hip")).ends(0, "its compiler")
			o, _ := c.stored()
			expect(t, o.of(t, "try/plain"), "pass", "")
			expect(t, o.of(t, "try/saxpy"), "pass", "")
		})
	}
}

func TestSlurmRunsAChannelWhoseServerTheNodesNeverAsk(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, "")
	c := customerOf(cluster.account)
	c.use("[slurm]\npoll = \"200ms\"\n")
	runtimes := testrig.Runtimes(t)
	repository := publisher.Build{Runtime: runtimes[1], Layout: publisher.Classic}
	c.site.PutRepository(repository, repository.Members(t), "focal")
	const nightly = "10.1.0a20260823"
	build := publisher.Build{Runtime: runtimes[0], Layout: publisher.TheRock}
	c.site.PutTarball(nightly, build.Tarball(t, nightly))
	c.site.PutWheel("10.0.0rc1", publisher.File{})

	cluster.submit("run", "--set", "stable,newest-nightly", "--gpu", "virtual:gfx90a", "--case", "async/zero-size").ends(0)
	o, _ := c.stored()
	want := map[string]string{
		"5.7.1 virtual:gfx90a async/zero-size":      "pass",
		nightly + " virtual:gfx90a async/zero-size": "fail",
	}
	if diff := cmp.Diff(want, verdicts(o, results.BuildAMD)); diff != "" {
		t.Error(diff)
	}
	if got := slices.Concat(c.site.Downloads(nightly), c.site.Downloads("InRelease")); len(got) != 3 {
		t.Errorf("the requests were %q, want one for the tarball, and one for each of two suites", got)
	}
}
