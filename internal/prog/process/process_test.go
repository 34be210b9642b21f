//go:build cgo && linux

package process

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const faultVariable = "PROCESS_TEST_FAULT"

var nowhere *int

func TestMain(m *testing.M) {
	fault := os.Getenv(faultVariable)
	if fault == "" {
		os.Exit(m.Run())
	}
	ExposeFaults(1, "own fault")
	if fault == "go" {
		*nowhere = 1
	}
	Fill(8, 0, 64)
}

func TestOnlyOwnFaultsAreReported(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for fault, want := range map[string]string{"go": "own fault", "libc": ""} {
		child := exec.CommandContext(t.Context(), self)
		child.Dir, child.Env = t.TempDir(), []string{faultVariable + "=" + fault}
		report, err := child.Output()
		if err == nil || !strings.HasPrefix(err.Error(), "signal: segmentation fault") || string(report) != want {
			t.Errorf("a fault in %s: reported %q and ended with %v; want %q and SIGSEGV", fault, report, err, want)
		}
	}
}
