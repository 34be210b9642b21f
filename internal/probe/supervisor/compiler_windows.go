package supervisor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/probe/program"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/results"
)

// findCompiler names hipcc even where there is none, so that every build comes here and learns what to install.
func (c *cell) findCompiler() string { return "hipcc" }

// compile uses the runtime's own hipcc. A runtime without one, such as the driver's, borrows that of an SDK.
func (c *cell) compile(ctx context.Context, source wire.Build) (wire.Built, error) {
	if own := c.tree.HIPCC(); own != "" {
		return program.SDK{Compiler: own, Prefix: c.tree.Prefix}.Build(ctx, source)
	}
	sdks := rocm.SDKsWithHIPCC(os.Environ())
	if len(sdks) == 0 {
		return wire.Built{}, errors.New("a reproducer needs hipcc: " + program.InstallSDK)
	}
	i := slices.IndexFunc(sdks, func(sdk rocm.Tree) bool { return sdk.Suits(c.tree) })
	if i < 0 {
		reason := "no hipcc compiles for " + filepath.Base(c.tree.Library) + ": install a HIP SDK of that major version"
		return wire.Built{Refusal: &results.Finding{Outcome: results.Skip, Reason: reason}}, nil
	}
	built, err := program.SDK{Compiler: sdks[i].HIPCC(), Prefix: sdks[i].Prefix}.Build(ctx, source)
	if built.Refusal != nil {
		// What another release's headers lack says nothing about this one.
		built.Refusal.Outcome = results.Skip
		built.Refusal.Reason = "with the headers of the SDK " + filepath.Base(sdks[i].Prefix) + ", " + built.Refusal.Reason
	}
	return built, err
}
