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
	"run the long checks of AMD's sources, and compare the whole suite on all four releases through each")

// onlyWithEverySource leaves a test to `scripts/conformance sources`.
func onlyWithEverySource(t *testing.T) {
	t.Helper()
	if !*everySource {
		t.Skip("it takes long, and needs -every-source")
	}
}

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

// expectNothingUnneeded checks that no compiler, and no library that cases leave alone, was fetched or kept.
func (c *customer) expectNothingUnneeded() {
	c.t.Helper()
	unneeded := slices.Concat(c.site.Downloads("llvm"), c.site.Downloads("rocblas"),
		c.cached("*/compiler"), c.cached("*/opt/rocm/llvm/bin"), c.cached("*/opt/rocm/lib/llvm/bin"),
		c.cached("*/opt/rocm/"+publisher.Unneeded))
	if len(unneeded) > 0 {
		c.t.Errorf("nothing needed %q", unneeded)
	}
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

// trial is one of Debian's runtimes, published in one way and run under one executor.
type trial struct {
	publication string
	runtime     testrig.Runtime
	executor    Executor
}

func (tr trial) String() string {
	return fmt.Sprintf("%s-%s-%s", tr.runtime.Release, tr.publication, tr.executor)
}

func TestCompilerIsFetchedOnlyForDeviceCode(t *testing.T) {
	onlyWithEverySource(t)
	runtimes := testrig.Runtimes(t)
	for _, trial := range []trial{
		{"apt", runtimes[1], Container}, {"classic", runtimes[0], Local},
		{"therock", runtimes[2], Container}, {"wheel", runtimes[3], Local},
	} {
		t.Run(trial.String(), func(t *testing.T) {
			c := newCustomer(t)
			c.use(publications[trial.publication](t, c.site, publisher.Build{Runtime: trial.runtime, WithCompiler: true}))
			plain := write(t, filepath.Join(c.dir, "plain.c"), "#include <hip/hip_runtime_api.h>\n"+
				"int main(void) { void *p; return hipMalloc(&p, 64) != hipSuccess; }\n")
			c.measure(trial.executor, "try", plain).ends(0)
			c.expectNothingUnneeded()
			saxpy := filepath.Join(testrig.Repository(), "docs/examples/saxpy.hip")
			c.measure(trial.executor, "try", saxpy).ends(0, "its compiler")
			o, _ := c.stored()
			expect(t, o.of(t, "try/plain"), "pass", "")
			expect(t, o.of(t, "try/saxpy"), "pass", "")
			if trial.executor == Local {
				c.do("hipmatrix", "exec", "--name", "hipcc", "--gpu", "virtual:gfx90a", "--store", c.store.Dir,
					"--", "sh", "-c", `hipcc "$0" -o saxpy && ./saxpy`, saxpy)
				o, _ = c.stored()
				expect(t, o.of(t, "try/hipcc"), "pass", "")
			}
		})
	}
}

// everyTrial runs each runtime, and each way of publishing, under both executors.
func everyTrial(runtimes []testrig.Runtime) []trial {
	return []trial{
		{"apt", runtimes[0], Local}, {"classic", runtimes[0], Container},
		{"classic", runtimes[1], Local}, {"wheel", runtimes[1], Container},
		{"therock", runtimes[2], Local}, {"apt", runtimes[2], Container},
		{"wheel", runtimes[3], Local}, {"therock", runtimes[3], Container},
	}
}

func TestEachSourceGivesTheOutcomesOfDebian(t *testing.T) {
	testrig.Slow(t)
	runtimes := testrig.Runtimes(t)
	// On this release the cases fail, crash and pass.
	cases := []string{"async/zero-size", "async/null-stream", "kernel/printf"}
	trials := []trial{{"wheel", runtimes[0], Local}, {"apt", runtimes[0], Container}}
	if *everySource {
		cases, trials = []string{"*"}, everyTrial(runtimes)
	}
	direct := map[string]outcome{}
	for _, trial := range trials {
		release := trial.runtime.Release
		t.Run(trial.String(), func(t *testing.T) {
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
			c.expectNothingUnneeded()
		})
	}
}

func TestSlurmRunsAChannelWhoseServerTheNodesNeverAsk(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, "")
	c := customerOf(cluster.account)
	c.use("[slurm]\npoll = \"200ms\"\n")
	runtimes := testrig.Runtimes(t)
	repository := publisher.Build{Runtime: runtimes[0], Layout: publisher.Classic}
	c.site.PutRepository(repository, repository.Members(t), "focal")
	const candidate = "10.1.0rc2"
	build := publisher.Build{Runtime: runtimes[0], Layout: publisher.TheRock}
	c.site.PutWheel("10.1.0rc1", publisher.File{})
	c.site.PutWheel(candidate, build.Wheel(t, candidate))

	cluster.submit("run", "--set", "stable,newest-candidate", "--gpu", "virtual:gfx90a", "--case", "async/zero-size").ends(0)
	o, _ := c.stored()
	want := map[string]string{
		"5.2.3 virtual:gfx90a async/zero-size":        "fail",
		candidate + " virtual:gfx90a async/zero-size": "fail",
	}
	if diff := cmp.Diff(want, verdicts(o, results.BuildAMD)); diff != "" {
		t.Error(diff)
	}
	if got := slices.Concat(c.site.Downloads(".whl"), c.site.Downloads("InRelease")); len(got) != 3 {
		t.Errorf("the requests were %q, want one for the wheel, and one for each of two suites", got)
	}
}
