package program

import (
	"context"
	"debug/pe"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// InstallSDK says what it takes to compile a reproducer on Windows.
const InstallSDK = "install AMD's HIP SDK for Windows, and the C++ build tools of Visual Studio, which its hipcc needs"

//go:embed shim/windows.c
var windowsShimSource string

// SDK is a HIP SDK for Windows, or an unpacked archive that has hipcc.
type SDK struct {
	Compiler, Prefix string
}

// Build is as for a Toolchain.
func (s SDK) Build(ctx context.Context, source wire.Build) (wire.Built, error) {
	built, err := inFolder(ctx, source, func(b *build) error {
		b.forWindows = true
		b.compiler = s.Compiler
		// hipcc follows these variables, and the installer points them to whichever SDK came last.
		b.env = append(os.Environ(), "HIP_PLATFORM=amd", "HIP_PATH="+s.Prefix, "ROCM_PATH="+s.Prefix, "TMP="+b.dir, "TEMP="+b.dir)
		b.genco = "--genco"
		return nil
	})
	if err != nil && absentStandardHeader().MatchString(err.Error()) {
		return built, fmt.Errorf("%w; if that is a standard header, %s", err, InstallSDK)
	}
	return built, err
}

var (
	absentStandardHeader = lazyregexp.New(`headers are incomplete|includes (std\w+\.h|string\.h|\w+), which`)
	// windowsSymbol matches a function of HIP under its C name, or as Microsoft's ABI spells a C++ one.
	windowsSymbol = lazyregexp.New(`^\??((?:__)?hip[A-Za-z]\w*)(?:@@Y.*)?$`)
)

// windowsFunctions is hipFunctions for COFF objects.
func windowsFunctions(dir string, objects []string) ([]function, error) {
	const external = 2 // IMAGE_SYM_CLASS_EXTERNAL
	var needed []string
	defined := map[string]bool{}
	for _, object := range objects {
		file, err := pe.Open(filepath.Join(dir, object))
		if err != nil {
			return nil, fmt.Errorf("reading the compiled reproducer: %w", err)
		}
		for _, symbol := range file.Symbols {
			if symbol.StorageClass == external && symbol.SectionNumber == 0 {
				needed = append(needed, symbol.Name)
			} else if symbol.StorageClass == external {
				defined[symbol.Name] = true
			}
		}
		file.Close()
	}
	slices.Sort(needed)
	var functions []function
	for _, symbol := range slices.Compact(needed) {
		if match := windowsSymbol().FindStringSubmatch(symbol); match != nil && !defined[symbol] {
			functions = append(functions, function{symbol, match[1]})
		}
	}
	return functions, nil
}

// linkForWindows is link. The tracer defines every function of HIP that the objects need, so the program
// imports no runtime by name, and gets the one that the cell measures.
func (b *build) linkForWindows(ctx context.Context, objects []string, functions []function) ([]byte, error) {
	var source strings.Builder
	source.WriteString("#define FUNCTIONS(X)")
	for i, f := range functions {
		fmt.Fprintf(&source, " X(%d, %q, %q, %t)", i, f.symbol, f.name, !noStatus().MatchString(f.name))
	}
	if err := os.WriteFile(filepath.Join(b.dir, "shim.c"), []byte(source.String()+"\n"+windowsShimSource), 0o600); err != nil {
		return nil, err
	}
	if err := b.run(ctx, tracing, []string{"-x", "c", "-c", "shim.c", "-o", "shim.o"}); err != nil {
		return nil, err
	}
	own := []string{"shim.o", "-o", "program.exe", "--offload-arch=" + b.source.Arch}
	if err := b.run(ctx, linking, slices.Concat(objects, own, userFlags(b.source))); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(b.dir, "program.exe"))
}
