package host

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// oldDevices gives the arch of the GPUs that predate gfx_target_version in
// sysfs, by ranges of PCI ids. The figures are those of ROCr's libhsakmt.
var oldDevices = []struct {
	first, last uint64
	arch        string
}{
	{0x67c0, 0x67ff, "gfx803"}, {0x6980, 0x699f, "gfx803"}, {0x7300, 0x730f, "gfx803"},
	{0x6860, 0x687f, "gfx900"}, {0x15d8, 0x15dd, "gfx902"}, {0x69a0, 0x69af, "gfx904"}, {0x66a0, 0x66af, "gfx906"},
	{0x7388, 0x7390, "gfx908"}, {0x7408, 0x7410, "gfx90a"}, {0x1636, 0x1638, "gfx90c"},
	{0x7310, 0x731f, "gfx1010"}, {0x7360, 0x7362, "gfx1011"}, {0x7340, 0x7347, "gfx1012"},
	{0x73a0, 0x73bf, "gfx1030"}, {0x73c0, 0x73df, "gfx1031"}, {0x73e0, 0x73ff, "gfx1032"}, {0x7420, 0x743f, "gfx1034"},
}

// archName turns 90010 into gfx90a: the minor and the stepping are written in hex.
func archName(target, device uint64) string {
	if target != 0 {
		return fmt.Sprintf("gfx%d%x%x", target/10000, target/100%100, target%100)
	}
	for _, known := range oldDevices {
		if known.first <= device && device <= known.last {
			return known.arch
		}
	}
	return ""
}

// OverriddenArch returns the arch that HSA_OVERRIDE_GFX_VERSION, such as "10.3.0", makes a runtime report.
func OverriddenArch(version string) string {
	var target uint64
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.ParseUint(part, 10, 8)
		target = target*100 + number
	}
	return archName(target, 0)
}

// isAPU goes by the model, because KFD lists a recent APU just as it does a discrete card.
func isAPU(arch string, device uint64) bool {
	const mi300a = 0x74a0
	return device == mi300a || strings.HasPrefix(arch, "gfx115") ||
		slices.Contains([]string{"gfx902", "gfx909", "gfx90c", "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1037", "gfx1103"}, arch)
}
