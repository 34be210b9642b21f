package program

import (
	"bytes"
	"debug/elf"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

//go:embed shim/shim.c
var shimSource string

// function is a function of the runtime that a program calls.
type function struct {
	symbol, name string
}

var (
	hipSymbol = lazyregexp.New(`^(?:_Z(\d+))?((?:__)?hip[A-Za-z]\w*)$`)
	noStatus  = lazyregexp.New(`^__|^hip(rtc)?GetError(String|Name)$|` +
		`^hip(ApiName|KernelNameRef.*|CreateChannelDesc|GetStreamDeviceId)$`)
	// These take the address of a kernel or a device variable, which only hipcc registers.
	takesDeviceCode = lazyregexp.New(`^hip(Ext)?Launch(Kernel|Cooperative|Multi|ByPtr)|Symbol|` +
		`^hipFunc[GS]et|^hipOccupancy|KernelNode`)
)

// hipFunctions lists the runtime's functions that the object files in dir need.
func hipFunctions(dir string, objects []string) ([]function, error) {
	var needed []string
	defined := map[string]bool{}
	for _, object := range objects {
		symbols, err := symbolsOf(filepath.Join(dir, object))
		if err != nil {
			return nil, fmt.Errorf("reading the compiled reproducer: %w", err)
		}
		for _, symbol := range symbols {
			if symbol.Section == elf.SHN_UNDEF {
				needed = append(needed, symbol.Name)
			} else if elf.ST_BIND(symbol.Info) != elf.STB_LOCAL {
				defined[symbol.Name] = true
			}
		}
	}
	slices.Sort(needed)
	var functions []function
	for _, symbol := range slices.Compact(needed) {
		match := hipSymbol().FindStringSubmatch(symbol)
		if match == nil || defined[symbol] {
			continue
		}
		name := match[2]
		if length, err := strconv.Atoi(match[1]); err == nil && length <= len(name) {
			name = name[:length] // a C++ name, followed by its parameter types
		}
		functions = append(functions, function{symbol, name})
	}
	return functions, nil
}

func symbolsOf(object string) ([]elf.Symbol, error) {
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil, nil
	}
	return symbols, err
}

// Recipe changes whenever the same compiler would build another program from the same source.
// The number stands for the flags, and must grow when they change.
func Recipe() string { return "1\n" + shimSource }

// shim returns the source of the call tracer for those functions.
func shim(functions []function) []byte {
	source := bytes.NewBufferString("#define FUNCTIONS(X)")
	for _, f := range functions {
		hasStatus := 1
		if noStatus().MatchString(f.name) {
			hasStatus = 0
		}
		fmt.Fprintf(source, " X(%s, %q, %d)", f.symbol, f.name, hasStatus)
	}
	source.WriteString("\n" + shimSource)
	return source.Bytes()
}

// usesDeviceCode reports whether a program built without hipcc would fail for that reason alone.
func usesDeviceCode(functions []function) bool {
	return slices.ContainsFunc(functions, func(f function) bool { return takesDeviceCode().MatchString(f.name) })
}
