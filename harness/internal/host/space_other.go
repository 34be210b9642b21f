//go:build !linux && !windows

package host

import "errors"

// FreeSpace needs Linux or Windows.
func FreeSpace(string) (uint64, error) { return 0, errors.ErrUnsupported }
