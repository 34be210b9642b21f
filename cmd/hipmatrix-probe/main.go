//go:build linux || windows

// Command hipmatrix-probe is the part of hipmatrix that goes into containers:
// the supervisor of a cell, and the process of each case. hipmatrix starts it
// and must find it in its own folder; its arguments are not an interface.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/internal/probe/forkserver"
	_ "github.com/hipmatrix/hipmatrix/internal/probe/oldglibc"
	"github.com/hipmatrix/hipmatrix/internal/probe/supervisor"
	"github.com/hipmatrix/hipmatrix/internal/prog/runner"
	"github.com/hipmatrix/hipmatrix/internal/version"
	"github.com/hipmatrix/hipmatrix/results"
)

// HIP keeps the current device and the last error per thread.
func init() { runtime.LockOSThread() }

func main() {
	args, err := forkserver.Arguments()
	if err != nil {
		fail(err)
	}
	switch {
	case len(args) == 4 && args[0] == "case":
		cases.Main(args[1], results.Runtime(args[2]), args[3])
	case len(args) == 4 && args[0] == "steps":
		runner.RunFile(args[1], results.Runtime(args[2]), args[3])
	case len(args) == 3 && args[0] == runner.ChildCommand:
		runner.RunChild(results.Runtime(args[1]), args[2])
	case len(args) == 1 && args[0] == "identify":
		fmt.Println(version.Build(cases.All()))
	case len(args) == 1 && args[0] == "supervise":
		if err := supervise(); err != nil {
			fail(err)
		}
	default:
		fmt.Fprintf(os.Stderr, "hipmatrix-probe %s is started by hipmatrix: try `hipmatrix run`\n", version.String())
		os.Exit(2)
	}
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, "hipmatrix-probe:", err)
	os.Exit(3)
}

func supervise() error {
	runtime.GOMAXPROCS(1) // it mostly waits, and idle threads that look for work would take time from the cases
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// With SIGPIPE caught, a dead harness makes a write fail, and the clean-up still runs.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	return supervisor.Serve(ctx, self, os.Stdin, os.Stdout)
}
