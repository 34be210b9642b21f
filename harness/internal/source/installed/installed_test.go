//go:build linux

package installed

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/source/provider"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

func fetch(t *testing.T, r config.Runtime) (provider.Runtime, error) {
	return Provider{}.Fetch(t.Context(), provider.Request{Runtime: r})
}

// site returns a home with an installation, a module for it, and a profile that talks.
func site(t *testing.T) (home, prefix string) {
	t.Helper()
	home = t.TempDir()
	prefix = filepath.Join(home, "rocm 6.2")
	for name, text := range map[string]string{
		"rocm 6.2/lib/libamdhip64.so": "",
		"modules/rocm/6.2":            "#%Module\nsetenv ROCM_PATH {" + prefix + "}\nprepend-path LD_LIBRARY_PATH /site/lib\n",
		".bash_profile":               "echo Welcome; echo 'ROCM_PATH=/nowhere'\n",
	} {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("ROCM_PATH", "")
	t.Setenv("LD_LIBRARY_PATH", "")
	return home, prefix
}

func TestSetupLoadsAModule(t *testing.T) {
	testrig.Need(t, "modulecmd")
	_, prefix := site(t)
	r := config.Runtime{Path: "$ROCM_PATH", Setup: []string{"module use ~/modules", "module load rocm/6.2"}}
	got, err := fetch(t, r)
	if err != nil || got.Prefix != prefix || !strings.Contains(strings.Join(got.Env, "\n"), "LD_LIBRARY_PATH=/site/lib") {
		t.Errorf("got %+v and %v, want %s with the module's search path", got, err, prefix)
	}
	r.Setup = append(r.Setup, "module load rocm/9.9")
	if _, err := fetch(t, r); err == nil || !strings.Contains(err.Error(), "Unable to locate a modulefile") {
		t.Errorf("a module that does not exist gives %v", err)
	}
}

func TestSetupLines(t *testing.T) {
	home, prefix := site(t)
	t.Chdir(home)
	for _, test := range []struct{ line, problem string }{
		{`export ROCM_PATH="$HOME/rocm 6.2" # a comment`, ""},
		{`ROCM_PATH="$HOME/rocm 6.2"`, ""},
		{`export ROCM_PATH='rocm 6.2' PATH=/nowhere`, ""},
		{`export ROCM_PATH='rocm 6.2'; cat`, ""},
		{`true`, "needs $ROCM_PATH"},
		{`echo no licence >&2; false`, "no licence"},
		{`exit 0`, "ended the shell"},
		{`echo "unclosed`, "unexpected EOF"},
		{`export ROCM_PATH=$HOME`, "has no lib/libamdhip64.so"},
	} {
		got, err := fetch(t, config.Runtime{Path: "$ROCM_PATH", Setup: []string{test.line}})
		if test.problem == "" && (err != nil || got.Prefix != prefix) || test.problem != "" && (err == nil || !strings.Contains(err.Error(), test.problem)) {
			t.Errorf("%s gives %q and %v, want the problem %q", test.line, got.Prefix, err, test.problem)
		}
	}
}
