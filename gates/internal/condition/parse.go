package condition

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// Limits on one condition.
const (
	MaxTokens = 1000
	MaxDepth  = 64
)

// Scope is what a file has said so far about its own names.
type Scope struct {
	Dialect lex.Dialect
	// Aliases are the variables that hold a version.
	Aliases map[string]Variable
	// Constants are the names with one literal value.
	Constants map[string]lex.Token
}

// Parse reads a condition. The error says why a clause about versions is beyond it.
func (s Scope) Parse(tokens []lex.Token) (*Node, error) {
	if len(tokens) > MaxTokens {
		return nil, fmt.Errorf("the condition has more than %d tokens", MaxTokens)
	}
	depth := 0
	for _, token := range tokens {
		if depth += token.Nesting(); depth < 0 {
			break
		}
	}
	if depth != 0 {
		return nil, errors.New("its brackets do not match")
	}
	return s.parse(tokens, 0)
}

var errTooDeep = fmt.Errorf("the condition nests more than %d deep", MaxDepth)

func (s Scope) parse(tokens []lex.Token, depth int) (*Node, error) {
	node := &Node{Text: lex.Join(tokens), dialect: s.Dialect, wrapped: enclosed(tokens)}
	switch {
	case len(tokens) == 0:
		return nil, errors.New("an operand is missing")
	case !slices.ContainsFunc(tokens, s.Mentions):
		node.system = SystemOf(tokens)
		return node, nil
	case depth > MaxDepth:
		return nil, errTooDeep
	case node.wrapped:
		inside, err := s.parse(tokens[1:len(tokens)-1], depth+1)
		if err == nil {
			inside.Text, inside.wrapped = node.Text, true
		}
		return inside, err
	}
	var operands [][]lex.Token
	if node.Kind, operands = s.connective(tokens); node.Kind == Other {
		return node, s.leaf(node, tokens)
	}
	for _, operand := range operands {
		child, err := s.parse(operand, depth+1)
		if err != nil {
			return nil, err
		}
		node.Children = append(node.Children, child)
	}
	return node, nil
}

// connective splits tokens at their loosest logical operator. The kind is Other if there is none.
func (s Scope) connective(tokens []lex.Token) (Kind, [][]lex.Token) {
	spell := spellings[s.Dialect]
	if len(outer(tokens, func(text string) bool { return text == "?" || text == "if" })) > 0 {
		return Other, nil // looser still, and not understood
	}
	logical := outer(tokens, func(text string) bool { return s.Logical(text) != Other })
	kindAt := func(i int) Kind { return s.Logical(tokens[i].Text) }
	if len(logical) > 0 {
		kind := And
		if s.Dialect == lex.CMake {
			// CMake gives AND and OR one precedence, from left to right.
			start := len(logical) - 1
			for kind = kindAt(logical[start]); start > 0 && kindAt(logical[start-1]) == kind; {
				start--
			}
			logical = logical[start:]
		} else if slices.ContainsFunc(logical, func(i int) bool { return kindAt(i) == Or }) {
			kind = Or
		}
		return kind, cut(tokens, slices.DeleteFunc(logical, func(i int) bool { return kindAt(i) != kind }))
	}
	bindsTightly := spell.not == "!"
	negates := tokens[0].Text+" " == spell.not || bindsTightly && (tokens[0].Text == "!" || tokens[0].Text == "not")
	if negates && (!bindsTightly || len(outer(tokens, IsComparison)) == 0) {
		return Not, [][]lex.Token{tokens[1:]}
	}
	return Other, nil
}

// Logical returns And or Or if text is such an operator, and Other if not.
func (s Scope) Logical(text string) Kind {
	switch spell := spellings[s.Dialect]; {
	case text == spell.and || text == "and" && s.Dialect == lex.C:
		return And
	case text == spell.or || text == "or" && s.Dialect == lex.C:
		return Or
	}
	return Other
}

// leaf fills in a clause that mentions a version and has no logical operator.
func (s Scope) leaf(node *Node, tokens []lex.Token) error {
	if node.Kind = s.presence(tokens); node.Kind != Other {
		return nil
	}
	operators := outer(tokens, IsComparison)
	if len(operators) == 0 {
		var err error
		node.Kind = Compare
		node.Comparison, err = petscComparison(tokens)
		return err
	}
	if len(operators) > 1 && s.Dialect != lex.Python && s.Dialect != lex.Julia {
		return fmt.Errorf("`%s` chains comparisons, which this language does not do", node.Text)
	}
	operands := cut(tokens, operators)
	for i, at := range operators {
		link := &Node{Text: lex.Join(slices.Concat(operands[i], tokens[at:at+1], operands[i+1])), dialect: s.Dialect}
		if err := s.compare(link, operands[i], tokens[at].Text, operands[i+1]); err != nil {
			return err
		}
		node.Kind, node.Children = And, append(node.Children, link)
	}
	if len(operators) == 1 {
		*node = *node.Children[0]
	}
	return nil
}

// presence recognises the clauses without a comparison that only ask whether there is a version.
func (s Scope) presence(tokens []lex.Token) Kind {
	last := tokens[len(tokens)-1].Text
	switch first := tokens[0].Text; {
	case len(outer(tokens, IsComparison)) > 0:
		return Other
	case len(tokens) == 1, first == "DEFINED" && len(tokens) == 2, first == "bool" && len(tokens) == 4:
		return Present
	case first == "defined" && (len(tokens) == 2 || len(tokens) == 4 && last == ")"):
		return Present
	case last == "None" && len(tokens) == 4 && tokens[2].Text == "not":
		return Present
	case last == "None" && len(tokens) == 3:
		return Absent
	}
	return Other
}

// outer returns the indexes of the matching tokens that are outside all brackets.
func outer(tokens []lex.Token, matches func(text string) bool) []int {
	var indexes []int
	depth := 0
	for i, token := range tokens {
		if depth += token.Nesting(); depth == 0 && matches(token.Text) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// cut returns the pieces between the given indexes.
func cut(tokens []lex.Token, indexes []int) [][]lex.Token {
	var pieces [][]lex.Token
	start := 0
	for _, i := range indexes {
		pieces, start = append(pieces, tokens[start:i]), i+1
	}
	return append(pieces, tokens[start:])
}

// enclosed reports whether one pair of parentheses holds all of the tokens.
func enclosed(tokens []lex.Token) bool {
	if len(tokens) < 2 || tokens[0].Text != "(" || tokens[len(tokens)-1].Text != ")" {
		return false
	}
	depth := 0
	for _, token := range tokens[:len(tokens)-1] {
		if depth += token.Nesting(); depth == 0 {
			return false
		}
	}
	return true
}
