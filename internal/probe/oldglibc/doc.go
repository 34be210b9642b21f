// Package oldglibc, when imported, lets a cgo program built on a new system
// start on glibc 2.31, which ROCm 5.2's image has.
//
// glibc 2.32 to 2.34 moved the thread and loader functions into libc under new
// symbol versions, and the linker always picks the newest. This package diverts
// each to its original version, which every glibc keeps.
package oldglibc
