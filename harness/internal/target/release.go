package target

import (
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/gates"
	"github.com/hipmatrix/hipmatrix/results"
)

// trueRelease weighs the label, what the installation states, and the HIP
// version that the library reported (0 if it never did).
func trueRelease(label, stated string, hip int) (release, basis string, err error) {
	const series = 100_000 // HIP_VERSION without its build number
	var exact, near []string
	known := map[string]int{}
	for _, v := range gates.Versions(nil) {
		known[v.ROCm] = int(v.HIP)
		if int(v.HIP) == hip {
			exact = append(exact, v.ROCm)
		} else if int(v.HIP)/series == hip/series {
			near = append(near, v.ROCm)
		}
	}
	fits := func(text string) bool {
		r, _ := results.ParseRelease(text)
		// After 7 the numbers part, so a release that the table lacks can be neither confirmed nor refuted.
		return hip == 0 || r.Major*100+r.Minor == hip/series || known[text]/series == hip/series || r.Major > 7 && known[text] == 0 && len(exact)+len(near) == 0
	}
	if parsed, err := results.ParseRelease(stated); err == nil && fits(stated) {
		return parsed.String(), "as its files say", nil
	}
	if slices.Contains(exact, label) || fits(label) && (len(exact) == 0 || known[label] == 0 || known[label]%series == 0) {
		return label, "", nil
	}
	if len(exact) > 0 {
		return exact[len(exact)-1], fmt.Sprintf("the last release with its HIP version %d", hip), nil
	}
	return "", "", fmt.Errorf("the library is HIP %d.%d (%d), which ROCm %s is not: correct `release` in matrix.toml", hip/series/100, hip/series%100, hip, label)
}
