//go:build !linux

package host

import "errors"

// Group needs Linux.
func (System) Group(string) (int, error) { return 0, errors.ErrUnsupported }

// KernelLog needs Linux.
func (System) KernelLog(GPU) func() []string { return func() []string { return nil } }
