// Package process gives a case what a C program has and a Go program lacks: C's
// heap, C's exit, deaths by the real signal, and a callback for the runtime.
//
// Addresses are plain integers on the Go side. Only the C library touches the
// memory behind them, so a fault there is never taken for one of the probe.
package process

// GateTicks is how many milliseconds of its own running time a closed gate waits before it opens itself.
const GateTicks = 500
