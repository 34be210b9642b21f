// Package child starts helper programs so that they end with hipmatrix.
package child

import (
	"context"
	"os/exec"
	"time"
)

// Command is exec.CommandContext for a program that may start others. When ctx
// ends, its whole process group is asked to stop, and it is killed two seconds
// later. On Linux it is also asked to stop if this process dies.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, name, args...)
	command.WaitDelay = 2 * time.Second
	confine(command)
	return command
}

// Family is Command for a program that would let its own children work on when
// asked to stop. A shell stands above it, and kills the whole group instead.
func Family(ctx context.Context, name string, args ...string) *exec.Cmd {
	return Command(ctx, "sh", append([]string{"-c", `trap 'kill -KILL 0' TERM; "$@" & wait $!`, "sh", name}, args...)...)
}
