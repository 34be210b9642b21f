package child

import (
	"context"
	"io"
	"os"
	"testing"
)

func TestAFamilyEndsWhole(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	held, holder, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	command := Family(ctx, "sh", "-c", `trap '' TERM; (echo; sleep 60; echo survived) & wait`)
	command.Stdout = holder
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	holder.Close()
	_, _ = held.Read(make([]byte, 1))
	stop()
	if rest, _ := io.ReadAll(held); len(rest) > 0 || command.Wait() == nil {
		t.Errorf("a grandchild went on, and printed %q", rest)
	}
}
