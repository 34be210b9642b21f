//go:build !windows

package process

import (
	"os"
	"path/filepath"
	"testing"
)

func TestReadCounter(t *testing.T) {
	drm := t.TempDir()
	device := filepath.Join(drm, "renderD128", "device")
	if err := os.MkdirAll(device, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"used": "5368709120\n", "garbled": "N/A\n"} {
		if err := os.WriteFile(filepath.Join(device, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		node, counter string
		want          int64
	}{
		{"renderD128", "used", 5 << 30}, {"renderD128", "garbled", -1}, {"renderD128", "absent", -1}, {"", "used", -1},
	} {
		if got := readCounter(drm, test.node, test.counter); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
