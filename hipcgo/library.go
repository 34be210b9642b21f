// Package hipcgo calls a HIP runtime of release 5, 6 or 7, or CUDA in its place.
//
// It loads the runtime with dlopen or LoadLibrary, so it builds without ROCm, and hides what
// differs between runtimes: functions, constants, statuses and struct fields all
// go by the names that the newest HIP gives them. Every call is reported to a
// Recorder before it is made, since a process says nothing after a crash.
//
//	library, err := hipcgo.Open(results.HIP, "/opt/rocm/lib/libamdhip64.so", recorder)
//	...
//	memory := &hipcgo.Variable{Name: "memory", Type: "void *"}
//	status, err := library.Call("hipMalloc", memory, hipcgo.Word{Value: 64})
//
// A runtime keeps the current device and the last error for each thread, so
// callers lock their goroutine to one. The package compiles everywhere; Open
// succeeds on Windows, and on Linux with cgo.
package hipcgo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/hipcgo/internal/loader"
	"github.com/hipmatrix/hipmatrix/internal/rocm/abi"
	"github.com/hipmatrix/hipmatrix/results"
)

// Recorder is told of each call twice: without a Status before it is made, and with one after it has returned.
type Recorder func(results.Call)

// ErrMissing is the error for a function that the runtime does not export.
var ErrMissing = errors.New("not exported by this runtime")

// ErrNoCompiler is the error for a hiprtc function where its library is not installed.
// That says nothing about the release.
var ErrNoCompiler = errors.New("no library for run-time compilation is installed")

// Library is a loaded runtime. It is never unloaded. Its methods must not run concurrently.
type Library struct {
	abi      abi.ABI
	record   Recorder
	runtime  loader.Library
	driver   loader.Library // CUDA's, once it is needed
	compiler loader.Library // hiprtc or nvrtc, likewise
}

// Open loads a runtime from a path or soname, and asks for its version. That
// starts the runtime, but does not use a device.
func Open(runtime results.Runtime, path string, record Recorder) (*Library, error) {
	l := &Library{abi: abi.ABI{CUDA: runtime == results.CUDA}, record: record}
	var err error
	if l.runtime, err = l.load(path); err != nil {
		return nil, err
	}
	version := &Variable{Name: "version", Type: "int"}
	if _, err := l.Call("hipRuntimeGetVersion", version); err != nil {
		return nil, fmt.Errorf("%s is not a %s runtime: %w", path, runtime, err)
	}
	l.abi.Version = int(version.Fields[""])
	return l, nil
}

func (l *Library) load(path string) (loader.Library, error) {
	call := results.Call{Name: "dlopen", Args: strconv.Quote(path)}
	l.record(call)
	library, err := loader.Open(path)
	call.Status = "loaded"
	if err != nil {
		call.Status, err = "refused", fmt.Errorf("cannot load %s: %w", path, err)
	}
	l.record(call)
	return library, err
}

// Version returns what hipRuntimeGetVersion gave, or 0 if the runtime refused, as some do without a device.
func (l *Library) Version() int { return l.abi.Version }

// Constant returns the value in this runtime of a HIP constant, such as "hipMemoryTypeDevice".
func (l *Library) Constant(name string) (int64, bool) { return l.abi.Constant(name) }

// Constants returns the constants whose names start with prefix, such as "hipDeviceAttribute".
func (l *Library) Constants(prefix string) map[string]int64 { return l.abi.Constants(prefix) }

// Require reports ErrMissing unless the runtime has a function, and prepares for calls to it.
func (l *Library) Require(function string) error {
	_, _, err := l.find(function)
	return err
}

func (l *Library) find(function string) (loader.Function, string, error) {
	symbol, home := l.abi.Symbol(function)
	found := l.runtime.Find(symbol)
	switch {
	case home == abi.InDriver:
		if err := l.loadDriver(); err != nil {
			return 0, symbol, err
		}
		found = l.driver.Find(symbol)
	case home == abi.InCompiler && found == 0:
		if err := l.loadCompiler(); err != nil {
			return 0, symbol, err
		}
		found = l.compiler.Find(symbol)
	}
	if found == 0 {
		return 0, symbol, fmt.Errorf("%s is %w", symbol, ErrMissing)
	}
	return found, symbol, nil
}

// loadCompiler loads hiprtc or nvrtc from beside the runtime, so that it is of the same release.
func (l *Library) loadCompiler() (err error) {
	if l.compiler != 0 {
		return nil
	}
	path := compilerBeside(l.Path())
	if path == "" {
		return fmt.Errorf("%w beside %s", ErrNoCompiler, l.Path())
	}
	l.compiler, err = l.load(path)
	return err
}

// compilerBeside returns the path of the run-time compiler that belongs to a runtime, or "".
func compilerBeside(runtime string) string {
	if isDLL(runtime) {
		return compilerBesideDLL(runtime)
	}
	stem := "libhiprtc.so"
	if strings.HasPrefix(filepath.Base(runtime), "libcudart") {
		stem = "libnvrtc.so"
	}
	// A folder may hold several major versions, and a system without the headers has no plain ".so".
	runtime, _ = filepath.EvalSymlinks(runtime)
	_, version, _ := strings.Cut(filepath.Base(runtime), ".so.")
	major, _, _ := strings.Cut(version, ".")
	for _, name := range []string{stem + "." + major, stem} {
		path := filepath.Join(filepath.Dir(runtime), name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// loadDriver loads CUDA's driver interface, and gives it the current context that HIP's counterparts do without.
func (l *Library) loadDriver() (err error) {
	if l.driver != 0 {
		return nil
	}
	if l.driver, err = l.load("libcuda.so.1"); err != nil {
		return err
	}
	return l.succeed("hipFree", Word{Text: "nullptr"})
}

// succeed makes a call, and turns any status but success into an error.
func (l *Library) succeed(function string, arguments ...Argument) error {
	status, err := l.Call(function, arguments...)
	if err == nil && status != Success {
		return fmt.Errorf("%s gave %s", function, status)
	}
	return err
}
