package export

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// wordList removes words from text, in any letter case.
type wordList struct {
	// unmistakable is the length from which a word is removed from inside another. A shorter one must stand alone:
	// "max" is not in "maximum".
	unmistakable int

	words   []string // longest first
	pattern *regexp.Regexp
}

// add reports whether any of the words was new.
func (l *wordList) add(words ...string) bool {
	before := len(l.words)
	for _, word := range words {
		word = strings.ToValidUTF8(strings.TrimSpace(word), "\ufffd")
		if word != "" && !slices.Contains(l.words, word) {
			l.words = append(l.words, word)
		}
	}
	if len(l.words) == before {
		return false
	}
	slices.SortStableFunc(l.words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var quoted []string
	for _, word := range l.words {
		quoted = append(quoted, regexp.QuoteMeta(word))
	}
	l.pattern = regexp.MustCompile(`(?i)` + strings.Join(quoted, "|"))
	return true
}

// remove leaves the marks of earlier removals as they are, so a text that it returns is one that it does not change.
func (l *wordList) remove(text string) string {
	if l.pattern == nil || !l.pattern.MatchString(text) {
		return text
	}
	pieces := strings.Split(text, removed)
	for i, piece := range pieces {
		var clean strings.Builder
		copied := 0
		for _, at := range l.pattern.FindAllStringIndex(piece, -1) {
			if start, end := at[0], at[1]; end-start >= l.unmistakable || standsAlone(piece, start, end) {
				clean.WriteString(piece[copied:start] + removed)
				copied = end
			}
		}
		pieces[i] = clean.String() + piece[copied:]
	}
	clean := strings.Join(pieces, removed)
	if clean != text {
		return l.remove(clean) // A short word may stand alone now that its neighbour is gone.
	}
	return clean
}

// standsAlone reports whether text[start:end] is no part of a word, nor of an address or hash as "ada" is of 0x7ada0.
func standsAlone(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	inHexNumber := start > 0 && strings.Trim(text[start-1:end], "0123456789abcdef") == ""
	return !unicode.IsLetter(before) && !unicode.IsLetter(after) && !inHexNumber
}
