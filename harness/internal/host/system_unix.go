//go:build !windows

package host

import (
	"context"
	"errors"
	"time"
)

func windowsRelease() string { return "" }

func (s System) machineID() string { return readText(s.path("etc/machine-id")) }
func (s System) bootID() string    { return readText(s.path("proc/sys/kernel/random/boot_id")) }

// Wine finds none: only a Windows program runs under it.
func Wine() string { return "" }

// Adapters needs Windows.
func Adapters() ([]Adapter, error) { return nil, errors.ErrUnsupported }

// ResetsSince needs Windows.
func ResetsSince(context.Context, time.Time) ([]string, error) { return nil, errors.ErrUnsupported }

// LockAdapter needs Windows.
func LockAdapter(context.Context, string, func()) (func(), error) { return nil, errors.ErrUnsupported }
