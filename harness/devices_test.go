//go:build linux

package harness

import (
	"strings"
	"testing"
)

func TestDevicesGivesAVirtualCellMoreGPUs(t *testing.T) {
	t.Parallel()
	second := Reproducer{Path: write(t, t.TempDir()+"/second.c",
		"#include <hip/hip_runtime_api.h>\nint main(void) { return hipSetDevice(1) != hipSuccess; }\n")}
	p := Params{Selection: oneCell, Reproducers: []Reproducer{second}}
	alone := measured(t, p).of(t, "try/second")
	expect(t, alone, "fail", "--devices 2")
	if alone.ROCr != "6.1.2" || alone.KFD != "1.17" {
		t.Errorf("Debian's 5.7.1 ran on ROCr %q and the interface %q, want 6.1.2 and 1.17", alone.ROCr, alone.KFD)
	}
	p.Devices = 2
	expect(t, measured(t, p).of(t, "try/second"), "pass", "")
}

func TestDevicesIsRefusedWhereItCannotHold(t *testing.T) {
	for want, p := range map[string]Params{
		"from 1 to 16":       {Selection: oneCell, Devices: 17},
		"only a virtual one": {Selection: Selection{GPUs: []string{"cuda"}}, Devices: 2},
	} {
		if _, err := Run(t.Context(), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d devices on %v: %v, want %q", p.Devices, p.GPUs, err, want)
		}
	}
}
