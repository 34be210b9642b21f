// Package abi holds the numbers, layouts and symbol names of HIP 5, 6 and 7 and
// of CUDA, under HIP's names. It is the only place that looks at a version.
package abi

import (
	"slices"
	"strings"
)

// ABI identifies a runtime.
type ABI struct {
	CUDA bool
	// Version is what the runtime reports: 60443484 for HIP 6.4, 13000 for CUDA 13.0.
	Version int
}

// The versions at which something changed.
const (
	hip53  = 5_03_00000
	hip60  = 6_00_00000
	cuda13 = 13000
)

// none stands for a constant that a runtime does not have.
const none = -1

// Constant is an enumerator or a flag.
type Constant struct {
	Name      string
	hip, cuda int64
}

// Constant returns the value of a HIP constant, or of its counterpart in CUDA.
func (a ABI) Constant(name string) (int64, bool) {
	for _, table := range tables {
		for _, constant := range table {
			if constant.Name == name {
				value := a.value(constant)
				return value, value != none
			}
		}
	}
	return none, false
}

// Constants returns the constants whose names start with prefix.
func (a ABI) Constants(prefix string) map[string]int64 {
	found := map[string]int64{}
	for _, table := range tables {
		for _, constant := range table {
			if value := a.value(constant); value != none && strings.HasPrefix(constant.Name, prefix) {
				found[constant.Name] = value
			}
		}
	}
	return found
}

var tables = [...][]Constant{statuses, compilerStatuses, options, attributes}

func (a ABI) value(c Constant) int64 {
	switch {
	case a.CUDA:
		return c.cuda
	case a.Version >= hip60:
		return c.hip
	}
	if a.Version < hip53 && strings.HasPrefix(c.Name, "hipGraphNodeType") {
		return c.hip + 1
	}
	// HIP 6.0 gave these CUDA's numbers.
	switch c.Name {
	case "hipIpcMemLazyEnablePeerAccess":
		return 0
	case "hipMemoryTypeUnregistered":
		return none
	case "hipMemoryTypeHost", "hipMemoryTypeDevice":
		return c.hip - 1
	case "hipMemoryTypeManaged":
		if a.Version < hip53 {
			return none
		}
		return 4
	}
	return c.hip
}

// IsConstant reports whether any runtime has a constant of this name.
func IsConstant(name string) bool {
	return slices.ContainsFunc(tables[:], func(table []Constant) bool { return has(table, name) })
}

// IsStatus reports whether a name is that of a status of the kind that a function returns.
func IsStatus(function, name string) bool { return has(statusesOf(function), name) }

func statusesOf(function string) []Constant {
	if IsCompilerFunction(function) {
		return compilerStatuses
	}
	return statuses
}

func has(table []Constant, name string) bool {
	return slices.ContainsFunc(table, func(c Constant) bool { return c.Name == name })
}

// StatusName returns the name of a status that a function gave, or "". HIP took
// its numbers from CUDA, whose runtime and driver interfaces share them.
func StatusName(function string, status int32) string {
	for _, constant := range statusesOf(function) {
		if constant.hip == int64(status) {
			return constant.Name
		}
	}
	return ""
}
