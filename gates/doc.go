// Package gates turns a matrix of results into version conditions.
//
// [Derive] weighs the evidence about some cases and returns a [Gate], which
// writes itself as source code in each [Language]. A gate's condition is never
// true on a release that counts as failing; docs/gates.md says what counts.
// [Versions] relates ROCm releases to the HIP versions that code can test.
package gates
