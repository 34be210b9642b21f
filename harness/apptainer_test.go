//go:build linux

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
)

// withApptainer returns an account that has the machine's Apptainer or else
// Debian sid's, which is unpacked into the cache and tied to its own C library.
func withApptainer(t *testing.T) *account {
	t.Helper()
	a := newAccount(t)
	a.env = append(a.env, "APPTAINER_CONFIGDIR="+filepath.Join(a.dir, "apptainer"))
	if _, err := exec.LookPath("apptainer"); err == nil {
		return a
	}
	testrig.Need(t, "patchelf")
	testrig.Need(t, "mksquashfs")
	root := filepath.Join(testrig.Cache(t), "test", "apptainer")
	must(t, cache.Fill(t.Context(), root, func(scratch string) error {
		if err := debianroot.Extract(t.Context(), debianroot.Params{Suites: []string{"sid"}}, []string{"apptainer"}, scratch); err != nil {
			return err
		}
		shell(t, scratch, `
			for program in usr/bin/apptainer "$2/apptainer/bin/starter"; do
				patchelf --set-interpreter "$1/$2/ld-linux-x86-64.so.2" --force-rpath --set-rpath "$1/$2" "$program"
			done
			rm -r var/cache dev
			ln -sr etc var usr/ && ln -sr etc var usr/lib/ # where a moved Apptainer looks for them`, root, debianroot.LibraryDir)
		return nil
	}))
	must(t, os.Symlink(filepath.Join(root, "usr/bin/apptainer"), filepath.Join(a.bin, "apptainer")))
	return a
}

func TestApptainerRunsAnImageFileWithNothingOfTheHostMixedIn(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	a := withApptainer(t)
	a.do("apptainer", "--silent", "build", "--mksquashfs-args", "-noI -noD -noF -noX", "rocm.sif", testrig.Runtimes(t)[1].Dir)
	a.configure("[[rocm]]\nrelease = '5.7.1'\nimage = '$IMAGES/rocm.sif'\n[[rocm]]\nrelease = '5.7.1'\ndebian = 'trixie'\n")
	run := []string{"hipmatrix", "run", "--executor", "local", "--store", a.store.Dir, "--gpu", "virtual:gfx90a", "--case", "async/zero-size,async/free-null,memory/malloc"}
	a.start(run...).ends(3, "needs $IMAGES")

	// Each of these would put another release in place of the image's.
	other := testrig.Runtimes(t)[2].Dir
	a.env = append(a.env, "IMAGES="+a.dir, "APPTAINER_BIND="+other+"/usr:/opt/rocm", "APPTAINERENV_ROCM_PATH="+other, "ROCM_PATH="+other, "APPTAINER_ROCM=1")
	a.do(append(run, "--resume")...)
	o, _ := a.stored()
	if len(o.results) != 6 {
		t.Fatalf("results: %v, want three cases in two builds", o.results)
	}
	for i := 0; i < len(o.results); i += 2 {
		unpacked, image := o.results[i], o.results[i+1]
		if !image.SameAs(unpacked.Finding) || !image.Outcome.IsEvidence() || image.LibraryHash != unpacked.LibraryHash || image.Executor != "apptainer" {
			t.Errorf("%s with %+v, want as %s", image, image.Identity, unpacked)
		}
	}

	probe := inC(t, "inside", `return access("/.singularity.d", F_OK) != 0;`)
	a.do("hipmatrix", "try", probe.Path, "--executor", "local", "--store", a.store.Dir, "--gpu", "virtual:gfx90a")
	o, _ = a.stored()
	expect(t, o.results[len(o.results)-1], "pass", "")
}

func TestApptainerPullsAnImageOnce(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	a, r := withApptainer(t), newRegistry(t, "present")
	own := filepath.Join(a.dir, "cache")
	shell(t, "", `mkdir "$1" && ln -s "$2" "$1/"`, own, filepath.Dir(filepath.Dir(virtualDriver(t))))
	a.env = append(a.env, "HIPMATRIX_CACHE="+own, "APPTAINER_NOHTTPS=1")
	a.configure(fmt.Sprintf("[[rocm]]\nrelease = '6.0.0'\nimage = '%s:present'\n[[rocm]]\nrelease = '6.1.0'\nimage = '%[1]s:absent'\n", r.name))
	a.start("hipmatrix", "fetch", "--executor", "local").ends(3, "6.0.0 (image): ready as "+own, "6.1.0 (image): pulling "+r.name+":absent (")
	r.refusals.Store(1000)
	a.start("hipmatrix", "fetch", "--executor", "local", "--rocm", "6.0").ends(0, "image.sif")
}
