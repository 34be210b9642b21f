package oldglibc

// An old glibc keeps the functions in these two libraries; a new one keeps them as empty shells.

// #cgo LDFLAGS: -Wl,--no-as-needed -l:libpthread.so.0 -l:libdl.so.2
import "C"
