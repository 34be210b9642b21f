// Package hipmatrix holds the default configuration. The packages harness,
// results, gates and reports do the work; cmd/hipmatrix is the command.
package hipmatrix

import _ "embed"

//go:embed matrix.toml
var defaultConfig string

// DefaultConfig returns the matrix.toml that applies where a user has none.
func DefaultConfig() string { return defaultConfig }
