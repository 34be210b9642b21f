// Command hipmatrix measures on which ROCm releases, GPUs and drivers a HIP
// runtime behaviour holds, and gives the version gate for it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(explain(os.Stderr, rootCommand().ExecuteContext(ctx)))
}
