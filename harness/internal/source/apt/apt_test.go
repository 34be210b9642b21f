//go:build linux

package apt

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/bundle"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/system/unpack"
)

// The other tests write their repositories with the libraries that read them. This one is Debian's and GnuPG's work.
func TestRepositoryMadeWithDebiansTools(t *testing.T) {
	testrig.Need(t, "gpg-agent")
	dir := t.TempDir()
	maker := exec.CommandContext(t.Context(), "testdata/make-repository", dir)
	var complaint strings.Builder
	maker.Stderr = &complaint
	fingerprint, err := maker.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaint)
	}
	unpackWith := func(key string) (*unpack.Folder, error) {
		signer := config.Signer{Key: filepath.Join(dir, key), Fingerprint: strings.TrimSpace(string(fingerprint))}
		request := provider.Request{
			Runtime: config.Runtime{Apt: dir, AptSuites: []string{"jammy"}, Signer: signer},
			Task:    progress.New(nil).Start("apt"),
		}
		folder := &unpack.Folder{Dir: t.TempDir(), Keep: func(string) bool { return true }, Limit: 1e6, KeptLimit: 1e6}
		_, err := unpackPart(t.Context(), request, bundle.Runtime, folder)
		return folder, err
	}

	for _, key := range []string{"renewed.asc", "renewed.gpg"} {
		folder, err := unpackWith(key)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		entries, _ := os.ReadDir(filepath.Join(folder.Dir, "opt/rocm-6.1.2"))
		for _, entry := range entries {
			got = append(got, entry.Name())
		}
		if want := "comgr hip-dev hip-runtime-amd hsa-rocr rocm-core"; strings.Join(got, " ") != want {
			t.Errorf("with %s it unpacked %q, want %s", key, got, want)
		}
	}
	if _, err := unpackWith("expired.asc"); !strings.Contains(fmt.Sprint(err), "has expired") {
		t.Errorf("with an expired copy of the key: %v", err)
	}
}
