//go:build cgo && linux

package process

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// While a capture lasts, captured is a file in memory that stands in for realOutput.
var (
	captured   *os.File
	realOutput int
)

// BeginCapture collects the standard output from now on.
func BeginCapture() error {
	if captured != nil {
		return nil
	}
	flushOutput()
	file, err := unix.MemfdCreate("output", 0)
	if err == nil {
		realOutput, err = unix.Dup(unix.Stdout)
	}
	if err == nil {
		err = unix.Dup3(file, unix.Stdout, 0)
	}
	if err != nil {
		return fmt.Errorf("capturing the output: %w", err)
	}
	captured = os.NewFile(uintptr(file), "output")
	return nil
}

// EndCapture returns what was collected, and passes it on to the real output.
func EndCapture() string {
	if captured == nil {
		return ""
	}
	flushOutput()
	// These are open descriptors and a file in memory, on which the calls cannot fail.
	_ = unix.Dup3(realOutput, unix.Stdout, 0)
	_, _ = captured.Seek(0, io.SeekStart)
	text, _ := io.ReadAll(captured)
	captured.Close()
	captured = nil
	os.Stdout.Write(text)
	return string(text)
}
