package tomlfile

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// The decoder's time grows with the square of the depth, so depth is checked before decoding.
const (
	maxDepth = 16
	// maxUnchecked is the longest faulty statement that the decoder is shown, as its depth cannot be checked.
	maxUnchecked = 4096
)

// place is the path to a value. Each step starts with a line break, which a quoted step cannot hold.
type place string

func (p place) key(key string) place { return p + "\n" + place(strconv.Quote(key)) }
func (p place) item(i int) place     { return p + "\n" + place(strconv.Itoa(i)) }
func (p place) parent() place        { return p[:strings.LastIndexByte(string(p), '\n')] }

// spot is where a key or an item first stands, and its value as typed if that is a number.
type spot struct {
	offset int
	number string
}

// refusal is why a text must not reach the decoder.
type refusal struct {
	offset int
	cause  string
}

var tooDeep = "nested more than " + strconv.Itoa(maxDepth) + " deep"

// locator walks the syntax tree of go-toml's parser. The decoder itself keeps one position for each name, which is wrong
// for all but the last table of an array.
type locator struct {
	spots map[place]spot
	// items counts the tables of each [[array]] so far.
	items map[place]int
	// offset is that of the latest key.
	offset int
	// deep is set once the text is found to be too deep.
	deep bool
}

// locate finds every key of a text, as far as its syntax is right. It leaves faults of syntax to the decoder, whose
// messages are the clearer ones.
func locate(text string) (map[place]spot, *refusal) {
	l := locator{spots: map[place]spot{}, items: map[place]int{}}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table place
	for parser.NextExpression() {
		if statement := parser.Expression(); statement.Kind == unstable.KeyValue {
			l.value(l.descend(table, statement), statement.Value(), 0)
		} else {
			table = l.descend("", statement)
		}
		if l.deep {
			return nil, &refusal{l.offset, tooDeep}
		}
	}
	if fault, faulty := errors.AsType[*unstable.ParserError](parser.Error()); faulty {
		switch offset := int(parser.Range(fault.Highlight).Offset); {
		case strings.Contains(fault.Message, "nested more than"): // The parser has a higher limit of its own.
			return nil, &refusal{offset, tooDeep}
		case offset-l.offset > maxUnchecked:
			return nil, &refusal{offset, fault.Message}
		}
	}
	return l.spots, nil
}

// descend follows the dotted key of a header or an assignment, into the latest table of each array.
func (l *locator) descend(at place, statement *unstable.Node) place {
	keys := statement.Key()
	for dots := 0; keys.Next(); dots++ {
		l.offset = int(keys.Node().Raw.Offset)
		if dots > maxDepth {
			l.deep = true
			break
		}
		at = at.key(string(keys.Node().Data))
		l.note(at, l.offset)
		if statement.Kind == unstable.ArrayTable && keys.IsLast() {
			l.items[at]++
		}
		if count := l.items[at]; count > 0 {
			at = at.item(count - 1)
			l.note(at, l.offset)
		}
	}
	return at
}

// value notes what a value holds. depth counts the brackets and braces around it.
func (l *locator) value(at place, node *unstable.Node, depth int) {
	if node.Kind == unstable.Float || node.Kind == unstable.Integer {
		l.spots[at] = spot{int(node.Raw.Offset), string(node.Data)}
	}
	if node.Kind != unstable.Array && node.Kind != unstable.InlineTable {
		return
	}
	l.deep = l.deep || depth == maxDepth
	children := node.Children()
	for i := 0; !l.deep && children.Next(); i++ {
		switch child := children.Node(); child.Kind {
		case unstable.KeyValue:
			l.value(l.descend(at, child), child.Value(), depth+1)
		case unstable.InlineTable:
			l.note(at.item(i), int(child.Raw.Offset))
			l.value(at.item(i), child, depth+1)
		case unstable.Array:
			l.value(at.item(i), child, depth+1)
		}
	}
}

func (l *locator) note(at place, offset int) {
	if _, seen := l.spots[at]; !seen {
		l.spots[at] = spot{offset: offset}
	}
}
