package version

import (
	"crypto/sha256"
	"fmt"

	"github.com/hipmatrix/hipmatrix/results"
)

// Build identifies a build by its version and its cases. hipmatrix and its probe
// must agree on it, or one definition's verdict would be filed under another's.
func Build(suite []results.Case) string {
	hash := sha256.New()
	for _, definition := range suite {
		fmt.Fprintln(hash, definition.ID, definition.Hash)
	}
	return fmt.Sprintf("%s, cases %.6x", String(), hash.Sum(nil))
}
