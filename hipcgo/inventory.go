package hipcgo

import (
	"bytes"
	"debug/elf"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Path returns the file that the runtime was loaded from.
func (l *Library) Path() string {
	symbol, _ := l.abi.Symbol("hipRuntimeGetVersion") // Open has called it
	return l.runtime.Find(symbol).File()
}

// Symbols returns the hip* functions that the library at path exports, sorted and without their symbol
// versions. A function that is exported only under a C++ name counts too.
func Symbols(path string) ([]string, error) {
	file, err := elf.Open(path)
	if err != nil && isDLL(path) {
		return dllSymbols(path)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the symbols of %s: %w", path, err)
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, fmt.Errorf("reading the symbols of %s: %w", path, err)
	}
	var names []string
	for _, symbol := range symbols {
		name := plainName(symbol.Name)
		if symbol.Section != elf.SHN_UNDEF && elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && strings.HasPrefix(name, "hip") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// plainName turns the C++ symbol of a global function, such as "_Z7hipFreePv", into its name.
func plainName(symbol string) string {
	var length int
	var rest string
	if _, err := fmt.Sscanf(symbol, "_Z%d%s", &length, &rest); err != nil || length < 0 || length > len(rest) {
		return symbol
	}
	return rest[:length]
}

// Functions returns all that a program can call with the runtime at path: its
// Symbols, and those of the libhiprtc beside it, where they moved in HIP 7.
func Functions(path string) ([]string, error) {
	names, err := Symbols(path)
	compiler := compilerBeside(path)
	if err != nil || compiler == "" {
		return names, err
	}
	more, err := Symbols(compiler)
	if err != nil {
		return nil, err
	}
	return slices.Compact(slices.Sorted(slices.Values(append(names, more...)))), nil
}

// Attributes returns the hipDeviceAttribute* values that the runtime gives for a device, by name.
func (l *Library) Attributes(device int) (map[string]int64, error) {
	known := l.Constants("hipDeviceAttribute")
	answers, answer := map[string]int64{}, &Variable{Name: "value", Type: "int"}
	for _, name := range slices.Sorted(maps.Keys(known)) {
		answer.Fields = nil
		status, err := l.Call("hipDeviceGetAttribute", answer, Word{known[name], name}, Word{Value: int64(device)})
		if err != nil {
			return nil, err
		}
		if status == Success {
			answers[name] = answer.Fields[""]
		}
	}
	return answers, nil
}

// Describe returns a device's product name and its architecture without features: "gfx90a", or "sm_90" under CUDA.
func (l *Library) Describe(device int) (product, arch string, err error) {
	properties, ordinal := &Variable{Name: "properties", Type: "hipDeviceProp_t"}, Word{Value: int64(device)}
	if err := l.succeed("hipGetDeviceProperties", properties, ordinal); err != nil {
		return "", "", err
	}
	textAt := func(offset int) string {
		text, _, _ := bytes.Cut(properties.memory[offset:], []byte{0})
		return string(text)
	}
	if !l.abi.CUDA {
		arch, _, _ = strings.Cut(textAt(l.abi.ArchOffset()), ":")
		return textAt(0), arch, nil
	}
	arch = "sm_"
	for _, name := range []string{"hipDeviceAttributeComputeCapabilityMajor", "hipDeviceAttributeComputeCapabilityMinor"} {
		digit := &Variable{Name: "value", Type: "int"}
		attribute, _ := l.Constant(name)
		if err := l.succeed("hipDeviceGetAttribute", digit, Word{attribute, name}, ordinal); err != nil {
			return "", "", err
		}
		arch += fmt.Sprint(digit.Fields[""])
	}
	return textAt(0), arch, nil
}
