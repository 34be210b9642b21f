// Package duration reads lengths of time as people type them.
package duration

import (
	"fmt"
	"strings"
	"time"
)

// longest keeps every multiple of a deadline far from overflowing.
const longest = 30 * 24 * time.Hour

// Parse reads a positive time such as "90s" or "2m"; a bare number is seconds.
func Parse(text string) (time.Duration, error) {
	compact := strings.ReplaceAll(text, " ", "")
	duration, err := time.ParseDuration(compact)
	if err != nil && strings.Trim(compact, "0123456789.") == "" {
		duration, err = time.ParseDuration(compact + "s")
	}
	if err != nil || duration < time.Millisecond || duration > longest {
		return 0, fmt.Errorf(`%q is not a length of time such as "10s" or "2m"`, text)
	}
	return duration, nil
}
