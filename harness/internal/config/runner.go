package config

import (
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/tomlfile"
	"github.com/hipmatrix/hipmatrix/results"
)

// runnerSystem reads the key `os` of a [[host]]. Without it, a label such as "windows" or "windows-2025" tells.
func runnerSystem(t tomlfile.Table, host Host) results.OS {
	system := results.Linux
	if slices.ContainsFunc(host.Runner, isWindowsLabel) {
		system = results.Windows
	}
	system, err := results.ParseOS(t.Text("os", system.String()))
	t.Check("os", err)
	needsLinux := func(gpu string) bool { return !strings.HasPrefix(gpu, "gfx") }
	if system == results.Windows && slices.ContainsFunc(host.GPUs, needsLinux) {
		t.Fail("gpus", "virtual GPUs and CUDA need Linux, and this host is a Windows runner")
	}
	return system
}

func isWindowsLabel(label string) bool {
	first, _, _ := strings.Cut(label, "-")
	return strings.EqualFold(first, results.Windows.String())
}
