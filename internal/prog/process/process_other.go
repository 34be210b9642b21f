//go:build !windows && (!cgo || !linux)

package process

import "os"

// This build loads no runtime, so no case gets as far as needing C.
const unreachable = "no C library in this build"

// ExposeFaults does nothing: all code is Go's.
func ExposeFaults(int, string) {}

// Exit ends the process.
func Exit() { os.Exit(0) }

// Allocate needs cgo.
func Allocate(int64) int64 { panic(unreachable) }

// Fill needs cgo.
func Fill(int64, byte, int64) { panic(unreachable) }

// Read needs cgo.
func Read(int64, int64) []byte { panic(unreachable) }

// CloseGate needs cgo.
func CloseGate() { panic(unreachable) }

// GateCallback needs cgo.
func GateCallback() int64 { panic(unreachable) }

// OpenGate needs cgo.
func OpenGate() bool { panic(unreachable) }

// Counter needs cgo.
func Counter() int64 { panic(unreachable) }

// Counted needs cgo.
func Counted() int64 { panic(unreachable) }

// DieOf needs cgo.
func DieOf(int) { panic(unreachable) }

// Store needs cgo.
func Store([]byte) int64 { panic(unreachable) }

// ReuseHeap needs cgo.
func ReuseHeap() { panic(unreachable) }

// BeginCapture needs cgo.
func BeginCapture() error { panic(unreachable) }

// EndCapture needs cgo.
func EndCapture() string { panic(unreachable) }
