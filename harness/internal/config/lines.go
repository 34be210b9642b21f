package config

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDepth = 16

// decodeText drops a byte-order mark, and reads UTF-16 where there is one for it.
func decodeText(data []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

// place is a key in a table: {"rocm[2]", "release"}. An empty key is the table's header.
type place struct {
	table, key string
}

// spot is where a key stands, and its value as typed, unless that is a string.
type spot struct {
	line  int
	value string
}

var (
	stringOrComment = regexp.MustCompile(`(?s)""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)
	header          = regexp.MustCompile(`^(\[\[?)\s*([^\[\]]+?)\s*\]\]?$`)
	bareWord        = regexp.MustCompile(`^["'][\w-]+["']$`)
)

// locate finds the line of each key, which the TOML decoder does not keep for
// arrays of tables. It also refuses deep nesting before the decoder recurses into it.
func locate(name, text string) (map[place]spot, error) {
	text = stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
		if bareWord.MatchString(match) {
			return match[1 : len(match)-1] // it may be a quoted key
		}
		return strings.Repeat("\n", strings.Count(match, "\n"))
	})
	spots, counts := map[place]spot{}, map[string]int{}
	table, depth := "", 0
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		key, value, assigns := strings.Cut(line, "=")
		if match := header.FindStringSubmatch(line); match != nil && depth == 0 {
			table = match[2]
			if match[1] == "[[" {
				table = fmt.Sprintf("%s[%d]", match[2], counts[match[2]])
				counts[match[2]]++
			}
			spots[place{table, ""}] = spot{line: i + 1}
			if top, _, _ := strings.Cut(match[2], "."); spots[place{"", top}].line == 0 {
				spots[place{"", top}] = spot{line: i + 1}
			}
		} else if assigns && depth == 0 {
			first, _, _ := strings.Cut(key, ".")
			spots[place{table, strings.TrimSpace(first)}] = spot{i + 1, strings.TrimSpace(value)}
		}
		dots := 0
		for _, c := range line {
			switch c {
			case '[', '{':
				depth++
			case ']', '}':
				depth = max(0, depth-1)
			case '.':
				dots++
			case ',', '=':
				dots = 0
			}
			if depth > maxDepth || dots > maxDepth {
				return nil, fmt.Errorf("%s:%d: nested more than %d deep", name, i+1, maxDepth)
			}
		}
	}
	return spots, nil
}
