package host

import (
	"slices"
	"strings"
	"testing"
)

func TestResetsAreReadFromTheSystemLog(t *testing.T) {
	const event = "<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System><Provider Name='Display'/>" +
		"<EventID Qualifiers='0'>4101</EventID><TimeCreated SystemTime='2026-03-01T10:20:30.1234567Z'/>" +
		"<Computer>M\xdcLLER</Computer></System><EventData><Data>amduw23g</Data><Data></Data></EventData></Event>\r\n"
	const line = "2026-03-01T10:20:30.1234567Z: the display driver amduw23g stopped responding and was reset (Display, event 4101)"
	for count := range 3 {
		got, err := parseResets(strings.Repeat(event, count))
		if err != nil || !slices.Equal(got, slices.Repeat([]string{line}, count)) {
			t.Errorf("%d events gave %q and %v", count, got, err)
		}
	}
	if _, err := parseResets(event[:100]); err == nil {
		t.Error("half an event was accepted")
	}
}
