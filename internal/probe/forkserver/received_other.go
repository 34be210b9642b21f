//go:build !linux || !cgo

package forkserver

// received returns nil, because no process of this build is forked.
func received() []byte { return nil }
