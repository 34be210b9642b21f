// Package wrongbytes words the reason of a program that found wrong bytes in memory, and knows it again in a result.
// Such a failure is graver than others, because no status warns of it. Stored results have these words too.
package wrongbytes

import "strings"

const opening = "the bytes at "

// Reason is the start of the reason for wrong bytes at a place.
func Reason(place string) string { return opening + place + " are wrong" }

// IsReason reports whether a failure's reason is one of wrong bytes.
func IsReason(reason string) bool { return strings.HasPrefix(reason, opening) }
