//go:build !windows

package supervisor

import (
	"cmp"
	"context"

	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// findCompiler returns the runtime's own compiler, else the system's, else "".
func (c *cell) findCompiler() string { return cmp.Or(c.tree.HIPCC(), program.HostCompiler()) }

func (c *cell) compile(ctx context.Context, source wire.Build) (wire.Built, error) {
	if c.tree.Include() == "" {
		return wire.Built{}, errNoHeaders
	}
	return program.Toolchain{Compiler: c.compiler, Include: c.tree.Include()}.Build(ctx, source)
}
