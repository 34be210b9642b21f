// Package text makes what hipmatrix prints: the pieces of messages, foreign text
// made safe, words for a shell, and JSON. Its sub-packages read what people write.
package text

import "strconv"

// Count gives "1 case" or "2 cases".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
