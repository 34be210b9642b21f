package export

import (
	"maps"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/rocm/headers"
)

// declared returns the names in a runtime's headers, packed anew so that nothing else travels with them.
// If any name holds something private, all stay at home: a list with a gap would say that the release lacks a name.
func (r *redactor) declared(packed string) string {
	names, err := headers.Unpack(packed)
	if err != nil {
		return ""
	}
	words := slices.Collect(maps.Keys(names))
	for _, kind := range slices.Compact(slices.Sorted(maps.Values(names))) {
		words = append(words, string(kind))
	}
	if all := strings.Join(words, " "); r.words(all) != all {
		return ""
	}
	return names.Pack()
}
