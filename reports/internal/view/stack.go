package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// What the terminal and the site say of virtual results.
const (
	VirtualMeaning = "real HIP and ROCr on a modelled driver and GPU: no evidence about real drivers or silicon"
	WineMeaning    = "Windows programs under Wine, answered by a Linux runtime: no evidence about Windows"
	FormerMeaning  = "the former virtual GPU, which replaced ROCr and so hid its bugs"
)

// Stack says in a few sentences what lay below the HIP library in the results of m: ROCr, the kernel interface, and
// the former virtual GPU if it was used.
func Stack(m *results.Matrix, places Places) []string {
	var sentences []string
	var own []results.Cell // those whose ROCr has the number of their release
	former := 0
	rocr, kfd := cellsByValue{}, cellsByValue{}
	for i := range m.Results {
		r := &m.Results[i]
		if r.ROCr == r.ROCm && r.ROCr != "" {
			own = append(own, r.Cell)
		} else {
			rocr.add(r.ROCr, r.Cell)
		}
		kfd.add(r.KFD, r.Cell)
		if FromFormerModel(r) {
			former++
		}
	}
	parts := rocr.describe(func(cells []results.Cell) string { return "under ROCm " + places.Releases(cells) })
	if len(own) > 0 {
		parts = append(parts, "the release's own under "+places.Releases(own))
	}
	if len(parts) > 0 {
		sentences = append(sentences, "ROCr: "+strings.Join(parts, "; "))
	}
	if parts := kfd.describe(func(cells []results.Cell) string { return "on " + places.GPUs(cells) }); len(parts) > 0 {
		sentences = append(sentences, "Kernel interface (KFD): "+strings.Join(parts, "; "))
	}
	if former > 0 {
		sentences = append(sentences, "To measure again: "+text.Count(former, "result")+" of "+FormerMeaning)
	}
	return sentences
}

// FromFormerModel reports whether the former virtual GPU gave a result. A fault of the rig comes from no model.
func FromFormerModel(r *results.Result) bool {
	return r.Model == results.FormerModel && r.Outcome != results.Error
}

// cellsByValue holds the cells in which some fact has each value. A cell may be listed more than once.
type cellsByValue map[string][]results.Cell

func (c cellsByValue) add(value string, cell results.Cell) {
	if value != "" {
		c[value] = append(c[value], cell)
	}
}

func (c cellsByValue) describe(where func([]results.Cell) string) []string {
	var parts []string
	for _, value := range slices.SortedFunc(maps.Keys(c), results.CompareReleases) {
		parts = append(parts, text.Line(value)+" "+where(c[value]))
	}
	return parts
}
