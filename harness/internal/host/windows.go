package host

import (
	"encoding/xml"
	"fmt"
	"runtime"
	"strings"
)

// IsWindows reports whether the system is this machine, and runs Windows or Wine.
func (s System) IsWindows() bool { return runtime.GOOS == "windows" && s.Root == "" }

// Adapter is a display adapter of AMD's, as Windows lists it.
type Adapter struct {
	Product  string
	PCI      string // such as "03:00.0"
	DeviceID string
	// DriverVersion is the number that Device Manager shows, such as 32.0.12011.1036.
	DriverVersion string
	// Package is the number under which AMD ships that driver, such as 24.9.1, where it says.
	Package string
	Memory  uint64
}

// Driver names the adapter's driver as a cell does.
func (a Adapter) Driver() string { return "adrenalin " + a.DriverVersion }

// IsAPU reports whether an arch is that of a GPU without memory of its own.
func IsAPU(arch string) bool { return isAPU(arch, 0) }

// parseResets turns the events that wevtutil printed about resets into a line each.
func parseResets(printed string) ([]string, error) {
	var log struct {
		Events []struct {
			Created struct {
				Time string `xml:"SystemTime,attr"`
			} `xml:"System>TimeCreated"`
			Data []string `xml:"EventData>Data"`
		} `xml:"Event"`
	}
	// The machine's name may be in a code page other than UTF-8.
	if err := xml.Unmarshal([]byte("<Events>"+strings.ToValidUTF8(printed, "?")+"</Events>"), &log); err != nil {
		return nil, fmt.Errorf("reading the System log: %w", err)
	}
	var lines []string
	for _, event := range log.Events {
		driver := strings.TrimSpace(strings.Join(event.Data, " "))
		lines = append(lines, fmt.Sprintf("%s: the display driver %s stopped responding and was reset (Display, event 4101)",
			event.Created.Time, driver))
	}
	return lines, nil
}
