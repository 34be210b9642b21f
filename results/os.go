package results

import (
	"fmt"
	"strings"
)

// OS is the operating system of a cell. Its zero value is Linux, so a stored cell that names none is Linux's.
type OS uint8

// The operating systems.
const (
	Linux OS = iota
	Windows
)

// Systems lists every operating system, in the order in which views show them.
func Systems() []OS { return []OS{Linux, Windows} }

// ParseOS reads "linux" or "windows", in any letter case.
func ParseOS(text string) (OS, error) {
	for _, system := range Systems() {
		if strings.EqualFold(strings.TrimSpace(text), system.String()) {
			return system, nil
		}
	}
	return Linux, fmt.Errorf("unknown operating system %.40q: it is linux or windows", text)
}

// String gives the name that JSON, CSV and flags use: "linux" or "windows".
func (o OS) String() string { return strings.ToLower(o.Title()) }

// Title gives the name for a sentence: "Linux" or "Windows".
func (o OS) Title() string {
	if o == Windows {
		return "Windows"
	}
	return "Linux"
}

// MarshalText implements [encoding.TextMarshaler].
func (o OS) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. An empty name is Linux.
func (o *OS) UnmarshalText(text []byte) (err error) {
	*o = Linux
	if len(text) > 0 {
		*o, err = ParseOS(string(text))
	}
	return err
}

// DriverWine is the driver of a cell whose Windows programs ran under Wine. It counts as a profile,
// because what answered there was a Linux runtime, and neither Windows nor its driver.
const DriverWine = DriverVirtual + "+wine"

// FileUnderWine turns a cell whose Arch is set into one that was measured under the given version of Wine.
func (r *CellRecord) FileUnderWine(version string) {
	r.OS = Windows
	r.Device = Virtual
	r.GPU = "virtual:" + r.Arch + "+wine"
	r.Driver = DriverWine
	r.Model = "wine"
	r.Wine = version
}
