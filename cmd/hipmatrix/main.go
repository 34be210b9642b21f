// Command hipmatrix measures on which ROCm releases, GPUs and drivers a HIP
// runtime behaviour holds, and gives the version gate for it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		exit := exitError{status: statusUsage, err: err}
		errors.As(err, &exit)
		if exit.err != nil {
			fmt.Fprintln(os.Stderr, "hipmatrix:", err)
		}
		os.Exit(exit.status)
	}
}
