package program

import (
	"bytes"
	"debug/elf"
	_ "embed"
	"fmt"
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
	noStatus  = lazyregexp.New(`^__|^hip(rtc)?GetError(String|Name)$|^hip(ApiName|KernelNameRef.*|CreateChannelDesc|GetStreamDeviceId)$`)
	// These take the address of a kernel or a device variable, which only hipcc registers.
	takesDeviceCode = lazyregexp.New(`^hip(Ext)?Launch(Kernel|Cooperative|Multi|ByPtr)|Symbol|^hipFunc[GS]et|^hipOccupancy|KernelNode`)
	notCode         = lazyregexp.New(`(?s)//[^\n]*|/\*.*?\*/|R"\w*\(.*?\)\w*"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'`)
	deviceCode      = lazyregexp.New(`\b__(global|device|constant|managed)__\b|<<<`)
)

// hipFunctions lists the runtime's functions that an object file needs.
func hipFunctions(object string) ([]function, error) {
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		return nil, fmt.Errorf("reading the compiled reproducer: %w", err)
	}
	var functions []function
	for _, symbol := range symbols {
		match := hipSymbol().FindStringSubmatch(symbol.Name)
		if match == nil || symbol.Section != elf.SHN_UNDEF {
			continue
		}
		name := match[2]
		if length, err := strconv.Atoi(match[1]); err == nil && length <= len(name) {
			name = name[:length] // a C++ name, followed by its parameter types
		}
		functions = append(functions, function{symbol.Name, name})
	}
	return functions, nil
}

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

func hasDeviceCode(source string) bool {
	return deviceCode().MatchString(notCode().ReplaceAllString(source, " "))
}

// usesDeviceCode reports whether a program built without hipcc would fail for that reason alone.
func usesDeviceCode(functions []function) bool {
	return slices.ContainsFunc(functions, func(f function) bool { return takesDeviceCode().MatchString(f.name) })
}
