//go:build !windows && (!cgo || !linux)

package loader

import "errors"

var errNoLoader = errors.New("this build cannot load a runtime: that needs Windows, or Linux and cgo")

// Open always fails in this build, so nothing below is ever reached.
func Open(string) (Library, error) { return 0, errNoLoader }

// Find needs an open library.
func (Library) Find(string) Function { panic(errNoLoader) }

// File needs an open library.
func (Function) File() string { panic(errNoLoader) }

// Call needs an open library.
func (Function) Call([MaxArguments]int64, int) int32 { panic(errNoLoader) }

// Allocate needs an open library.
func Allocate(int) (memory []byte, address int64, err error) { return nil, 0, errNoLoader }
