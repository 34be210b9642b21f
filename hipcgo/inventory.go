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
	function, _, _ := l.find("hipRuntimeGetVersion") // Open has called it
	return function.File()
}

// Symbols returns the hip* functions that the library at path exports, sorted and without their symbol versions.
func Symbols(path string) ([]string, error) {
	file, err := elf.Open(path)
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
		if symbol.Section != elf.SHN_UNDEF && elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && strings.HasPrefix(symbol.Name, "hip") {
			names = append(names, symbol.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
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
