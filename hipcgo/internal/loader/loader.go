// Package loader holds all of the binding's unsafe code. Its memory rules:
//
//   - C never sees Go memory beyond the length of one call, and a runtime never
//     does. What a runtime reads or writes comes from Allocate.
//   - Nothing comes from C's heap, so that a runtime's use after free or double
//     free meets the same heap as in a plain C program.
//   - Addresses are plain integers on the Go side and are never dereferenced there.
//   - Every function is called with MaxArguments words. That is sound on the
//     64-bit ABIs of Linux and Windows for one that takes only integers and pointers:
//     the caller owns the stack, and the callee ignores the words that it does not declare.
package loader

// MaxArguments is the most arguments that a function can take.
const MaxArguments = 14

// Library is a loaded shared library.
type Library uintptr

// Function is a C function of integers and pointers that returns an int.
type Function uintptr
