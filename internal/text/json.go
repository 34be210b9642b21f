package text

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// WriteJSON prints a value as indented JSON that is safe to show on a terminal.
func WriteJSON[Value any](w io.Writer, value Value) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON may hold DEL, C1 and bidirectional controls as they are, but a terminal obeys them.
	out := bufio.NewWriter(w)
	for _, r := range encoded.String() {
		if r > '~' && isControl(r) {
			fmt.Fprintf(out, `\u%04x`, r)
		} else {
			_, _ = out.WriteRune(r) // Flush returns the error.
		}
	}
	return out.Flush()
}
