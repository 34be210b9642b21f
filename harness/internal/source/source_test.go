package source

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/internal/dev/publisher"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

type members = []publisher.Member

// standIn is enough of an installation to be unpacked. No case runs on it.
var standIn = members{{Name: "lib/libamdhip64.so.7", Text: strings.Repeat("hip ", 1e5)}}

func packed(t *testing.T, write func(io.Writer, members) error, all members) publisher.File {
	t.Helper()
	var archive bytes.Buffer
	if err := write(&archive, all); err != nil {
		t.Fatal(err)
	}
	return publisher.File{Start: archive.Bytes()}
}

func archiveAt(t *testing.T, site *publisher.Site, release string, file publisher.File) config.Runtime {
	sum, _ := file.Describe(t)
	return config.Runtime{Release: release, Archive: site.PutTarball(release, file), SHA256: sum}
}

func provide(t *testing.T, fetcher Fetcher, r config.Runtime) (Runtime, func(), error) {
	return fetcher.Provide(t.Context(), r, progress.New(nil).Start(r.Name()))
}

// filesIn returns the names of all but the folders below dir.
func filesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func expectRefusal(t *testing.T, r config.Runtime, want string) {
	t.Helper()
	fetcher := Fetcher{Cache: t.TempDir(), Limits: config.Limits{Unpacked: 2e6}}
	_, _, err := provide(t, fetcher, r)
	if message := fmt.Sprint(err); !strings.Contains(message, want) || !strings.Contains(message, "127.0.0.1") {
		t.Errorf("%v, want the address and %q", err, want)
	}
	if left := filesIn(t, fetcher.Cache); len(left) > 0 {
		t.Errorf("%q left %q in the cache", want, left)
	}
}

var errorPage = publisher.File{Start: []byte("<html><title>Sign in</title></html>")}

func TestBadArchivesLeaveNothingInTheCache(t *testing.T) {
	site := publisher.NewSite(t)
	with := func(more ...publisher.Member) publisher.File {
		return packed(t, publisher.WriteTarball, slices.Concat(standIn, more))
	}
	good := with()
	for want, file := range map[string]publisher.File{
		"wrong checksum":          with(publisher.Member{Name: "another"}),
		"truncated":               {Start: good.Start[:len(good.Start)/2]},
		`that says "Sign in"`:     errorPage,
		`path "../up" leaves`:     with(publisher.Member{Name: "../up"}),
		`link "lib/up" leaves`:    with(publisher.Member{Name: "lib/up", Link: "../.."}),
		"limit of 2 MB; `unpacke": with(publisher.Member{Name: "share/zeros", Text: strings.Repeat("0", 2e6)}),
	} {
		r := archiveAt(t, site, "7.0.0", good)
		site.PutTarball("7.0.0", file)
		expectRefusal(t, r, want)
	}
	for want, all := range map[string]members{
		"holds no HIP runtime":  {{Name: "lib/librocblas.so"}},
		"several installations": slices.Concat(publisher.Below("a", standIn), publisher.Below("b", standIn)),
		"which it does not hold": {
			{Name: "lib/libamdhip64.so.5", Source: testrig.Runtimes(t)[0].Library()},
		},
	} {
		r := archiveAt(t, site, "7.0.0", packed(t, publisher.WriteTarball, all))
		if _, _, err := provide(t, Fetcher{Cache: t.TempDir()}, r); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestBadRepositoriesLeaveNothingInTheCache(t *testing.T) {
	const (
		folder = publisher.AptFolder + "6.1"
		signed = folder + "/dists/jammy/InRelease"
		comgr  = folder + "/pool/main/c/comgr/comgr_1.0.0.60100-1~22.04_amd64.deb"
	)
	build := publisher.Build{Runtime: testrig.Runtime{Release: "6.1.0"}}
	publish := func(site *publisher.Site, more ...publisher.Member) {
		site.PutRepository(build, slices.Concat(standIn, more), "jammy")
	}
	alter := func(path string, change func([]byte) []byte) func(*publisher.Site) {
		return func(site *publisher.Site) {
			rest, _ := os.ReadFile(site.Get(path).Rest)
			site.Put(path, publisher.File{Start: change(slices.Concat(site.Get(path).Start, rest))})
		}
	}
	longer := func(content []byte) []byte { return append(content, 0) }
	for want, damage := range map[string]func(*publisher.Site){
		"has not signed this content (openpgp: signature made by unknown": func(site *publisher.Site) {
			site.Signer = publisher.NewKey(t)
			publish(site)
		},
		"has not signed this content (openpgp: invalid": alter(signed, func(text []byte) []byte {
			return bytes.Replace(text, []byte("jammy"), []byte("other"), 1)
		}),
		"not the pinned key": func(site *publisher.Site) {
			site.Put(publisher.KeyPath, publisher.NewSite(t).Get(publisher.KeyPath))
		},
		"signature is truncated":      alter(signed, func(text []byte) []byte { return text[:200] }),
		"not a list with a signature": func(site *publisher.Site) { site.Put(signed, errorPage) },
		"not a usable OpenPGP key":    func(site *publisher.Site) { site.Put(publisher.KeyPath, errorPage) },
		"Packages.gz: wrong checksum": alter(folder+"/dists/jammy/main/binary-amd64/Packages.gz", longer),
		"Packages.gz: it is a web page": func(site *publisher.Site) {
			site.Put(folder+"/dists/jammy/main/binary-amd64/Packages.gz", errorPage)
		},
		"amd64.deb: wrong checksum": alter(comgr, longer),
		"the file is truncated":     alter(comgr, func(content []byte) []byte { return content[:100] }),
		"and not a package":         func(site *publisher.Site) { site.Put(comgr, errorPage) },
		"leaves the folder": func(site *publisher.Site) {
			publish(site, publisher.Member{Name: "lib/up", Link: "../../../.."})
		},
	} {
		site := publisher.NewSite(t)
		signer := config.Signer{Key: site.URL + publisher.KeyPath, Fingerprint: fmt.Sprintf("%X", site.Signer.PrimaryKey.Fingerprint)}
		publish(site)
		damage(site)
		expectRefusal(t, config.Runtime{Release: "6.1.0", Apt: site.URL + folder, AptSuites: []string{"jammy"}, Signer: signer}, want)
	}
}

func TestOnlyWhatIsNeededIsKeptOfEachLayout(t *testing.T) {
	site := publisher.NewSite(t)
	for name, test := range map[string]struct {
		all  members
		want []string
	}{
		"Windows": {
			publisher.Below("_rocm_sdk_core", members{
				{Name: "bin/amdhip64_7.dll"}, {Name: `bin\amd_comgr0701.dll`}, {Name: "bin/rocblas.dll"}, {Name: "bin/hipcc.exe"},
			}),
			[]string{"bin/amd_comgr0701.dll", "bin/amdhip64_7.dll"},
		},
		"before 5.2": {
			publisher.Below("opt/rocm-4.5.2", members{
				{Name: "hip/lib/libamdhip64.so.4"}, {Name: "hsa/lib/libhsa-runtime64.so.1"}, {Name: "lib/libother.so"},
				{Name: "hip/include/hip/hip_runtime.h"}, {Name: "include/hip", Link: "../hip/include/hip"},
				{Name: "lib/libdrm.so", Link: "../../../usr/lib/libdrm.so"},
			}),
			[]string{
				"hip/include/hip/hip_runtime.h", "hip/lib/libamdhip64.so.4", "hsa/lib/libhsa-runtime64.so.1", "include/hip",
				"lib/libamdhip64.so.4", "lib/libhsa-runtime64.so.1",
			},
		},
	} {
		r := archiveAt(t, site, "7.0.0", packed(t, publisher.WriteZip, test.all))
		runtime, done, err := provide(t, Fetcher{Cache: t.TempDir()}, r)
		if err != nil {
			t.Fatal(name, err)
		}
		done()
		if diff := cmp.Diff(test.want, filesIn(t, runtime.Prefix)); diff != "" || runtime.SHA256 != r.SHA256 {
			t.Errorf("%s has the checksum %s, and these files:\n%s", name, runtime.SHA256, diff)
		}
	}
}

func TestOldNightliesLeaveTheCacheUnderTheBudget(t *testing.T) {
	site := publisher.NewSite(t)
	file := packed(t, publisher.WriteTarball, standIn)
	fetcher := Fetcher{Cache: t.TempDir(), Limits: config.Limits{Disk: 1.7e6}} // Four fit.
	const inUse = "10.1.0a20260802"
	for _, version := range []string{
		"7.0.0", "10.1.0a20260801", inUse, "10.1.0a20260803", "10.1.0a20260804", "10.1.0a20260805", "10.1.0a20260806",
	} {
		_, done, err := provide(t, fetcher, archiveAt(t, site, version, file))
		if err != nil {
			t.Fatal(err)
		}
		if version == inUse {
			t.Cleanup(done)
		} else {
			done()
		}
	}
	left, _ := os.ReadDir(filepath.Join(fetcher.Cache, "amd"))
	var versions []string
	for _, entry := range left {
		version, _, _ := strings.Cut(entry.Name(), "-")
		versions = append(versions, version)
	}
	if diff := cmp.Diff([]string{inUse, "10.1.0a20260805", "10.1.0a20260806", "7.0.0"}, slices.Compact(versions)); diff != "" {
		t.Error(diff)
	}
}
