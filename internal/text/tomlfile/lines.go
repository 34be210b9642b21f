package tomlfile

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxDepth is checked before decoding, whose time grows with the square of the depth.
const maxDepth = 16

// place is the path to a value. Each step starts with a line break, which a quoted step cannot hold.
type place string

func (p place) key(key string) place { return p + "\n" + place(strconv.Quote(key)) }
func (p place) item(i int) place     { return p + "\n" + place(strconv.Itoa(i)) }
func (p place) parent() place        { return p[:strings.LastIndexByte(string(p), '\n')] }

// spot is where a key first stands, and its value as typed if that is a number.
type spot struct {
	line  int
	value string
}

var stringOrComment = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)

// blank overwrites strings and comments with spaces, so that what is left is structure, at its old offsets.
func blank(text string) string {
	return stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
		spaces := []byte(match)
		for i, c := range spaces {
			if c != '\n' {
				spaces[i] = ' '
			}
		}
		return string(spaces)
	})
}

// tooDeep returns the first line that nests brackets or dotted keys beyond the limit, or 0.
func tooDeep(structure string) int {
	line, depth, dots := 1, 0, 0
	for _, c := range []byte(structure) {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		case '.':
			dots++
		case ',', '=':
			dots = 0
		case '\n':
			line, dots = line+1, 0
		}
		if depth > maxDepth || dots > maxDepth {
			return line
		}
	}
	return 0
}

// locate finds the headers and keys that start a line of valid TOML. The decoder
// keeps one position for each name, which is wrong for all but the last of an array of tables.
func locate(text, structure string) map[place]spot {
	spots, items := map[place]spot{}, map[place]int{}
	var table place
	depth, lines := 0, strings.Split(text, "\n")
	for i, bare := range strings.Split(structure, "\n") {
		// descend follows the dotted key that a snippet of TOML defines, into the latest item of each array.
		descend := func(at place, snippet string, appends bool) place {
			meta, err := toml.Decode(snippet, &struct{}{})
			if err != nil || len(meta.Keys()) == 0 {
				return at
			}
			path := meta.Keys()[len(meta.Keys())-1]
			for n, key := range path {
				if at = at.key(key); appends && n == len(path)-1 {
					items[at]++
				}
				steps := []place{at}
				if items[at] > 0 {
					at = at.item(items[at] - 1)
					steps = append(steps, at)
				}
				for _, step := range steps {
					if _, seen := spots[step]; !seen {
						spots[step] = spot{line: i + 1}
					}
				}
			}
			return at
		}
		start := strings.TrimSpace(bare)
		if key, value, assigns := strings.Cut(bare, "="); depth == 0 && strings.HasPrefix(start, "[") {
			table = descend("", lines[i], strings.HasPrefix(start, "[["))
		} else if depth == 0 && assigns {
			spots[descend(table, lines[i][:len(key)]+"= 0", false)] = spot{i + 1, strings.TrimSpace(value)}
		}
		depth += strings.Count(bare, "[") + strings.Count(bare, "{") - strings.Count(bare, "]") - strings.Count(bare, "}")
	}
	return spots
}
