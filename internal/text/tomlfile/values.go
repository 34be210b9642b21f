package tomlfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text/duration"
	"github.com/hipmatrix/hipmatrix/results"
)

// String returns a string as it is written, and whether the key holds one.
func (t Table) String(key string) (text string, holds bool) {
	holds = t.Has(key) && t.file.meta.PrimitiveDecode(t.values[key], &text) == nil
	return text, holds
}

// Trimmed returns a string without surrounding spaces, or "" if the key is absent.
func (t Table) Trimmed(key string) string {
	text, holds := t.String(key)
	if t.Has(key) && !holds {
		t.must(key, "a string, in quotes")
	}
	return strings.TrimSpace(text)
}

// Text is Trimmed for a string that must not be empty. It returns fallback if the key is absent.
func (t Table) Text(key, fallback string) string {
	if !t.Has(key) {
		return fallback
	}
	text := t.Trimmed(key)
	if text == "" {
		t.Fail(key, key+" is empty")
	}
	return text
}

// Verbatim returns a list of strings as they are written; one string stands for a list of one.
func (t Table) Verbatim(key string) []string {
	if one, holds := t.String(key); holds {
		return []string{one}
	}
	var many []string
	if t.Has(key) && t.file.meta.PrimitiveDecode(t.values[key], &many) != nil {
		t.must(key, `a list of strings, each in quotes: ["a", "b"]`)
	}
	return many
}

// Texts is Verbatim for strings that are trimmed, and must not be empty.
func (t Table) Texts(key string) []string {
	texts := t.Verbatim(key)
	for i := range texts {
		if texts[i] = strings.TrimSpace(texts[i]); texts[i] == "" {
			t.Fail(key, key+" has an empty item")
		}
	}
	return texts
}

// Scalar returns a string, or a whole number as its digits.
func (t Table) Scalar(key string) string {
	var number int64
	if t.Has(key) && t.file.meta.PrimitiveDecode(t.values[key], &number) == nil {
		return strconv.FormatInt(number, 10)
	}
	return t.Text(key, "")
}

// Number returns a whole number within bounds, or fallback if the key is absent.
func (t Table) Number(key string, fallback, least, most int) int {
	if !t.Has(key) {
		return fallback
	}
	number, err := strconv.Atoi(t.Scalar(key))
	if err != nil || number < least || number > most {
		t.must(key, fmt.Sprintf("a whole number from %d to %d", least, most))
	}
	return number
}

// Flag returns a boolean, or false if the key is absent.
func (t Table) Flag(key string) bool {
	var flag bool
	if t.Has(key) && t.file.meta.PrimitiveDecode(t.values[key], &flag) != nil {
		t.must(key, "true or false")
	}
	return flag
}

// Duration returns a length of time, or fallback if the key is absent.
func (t Table) Duration(key string, fallback time.Duration) time.Duration {
	if !t.Has(key) {
		return fallback
	}
	length, err := duration.Parse(t.Scalar(key))
	t.Check(key, err)
	return length
}

var sizePattern = regexp.MustCompile(`^(\d{1,6}(?:\.\d+)?) ?([MGT])(I?)B?$`)

// Size returns a size such as "8GiB" in bytes, or fallback if the key is absent.
func (t Table) Size(key string, fallback int64) int64 {
	if !t.Has(key) {
		return fallback
	}
	text := t.Scalar(key)
	match := sizePattern.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		t.Fail(key, fmt.Sprintf(`%s: %q is not a size such as "512MiB" or "8GiB"`, key, text))
		return 0
	}
	size, _ := strconv.ParseFloat(match[1], 64)
	for range strings.Index("  MGT", match[2]) {
		size *= map[string]float64{"": 1000, "I": 1024}[match[3]]
	}
	if size < 1e6 {
		t.must(key, "at least 1MB")
	}
	return int64(size)
}

// Release returns X.Y.Z. A bare 7.2 is accepted, but not a number that TOML would read as another.
func (t Table) Release(key string) string {
	var text string
	var number float64
	if t.file.meta.PrimitiveDecode(t.values[key], &number) != nil {
		text = t.Text(key, "")
	} else if text = t.file.spots[t.at.key(key)].number; text == "" {
		t.must(key, "a string, in quotes")
	} else if _, minor, _ := strings.Cut(text, "."); len(minor) > 1 && strings.HasSuffix(minor, "0") {
		t.Fail(key, fmt.Sprintf("%s = %s is ambiguous, because as a number it equals %v: write it in quotes, %[2]q", key, text, number))
	}
	release, err := results.ParseRelease(text)
	t.Check(key, err)
	return release.String()
}
