package condition

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// Comparison compares a version with a constant.
type Comparison struct {
	// Variable is what is compared; for arithmetic, one of the variables in it.
	Variable Variable
	// Subject is the variable as written. It is empty for arithmetic and for PETSc's macros.
	Subject string
	// Operator is one of < <= > >= == !=, with the version on its left.
	Operator string
	// Constant holds the number, or the parts of the version, on the right.
	Constant []int64
	// Literals are the numbers in the comparison, near which its value may change.
	Literals []int64

	order func(World) int // of the left side against the right
}

// Holds evaluates the comparison.
func (c *Comparison) Holds(w World) bool {
	switch order := c.order(w); c.Operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "==":
		return order == 0
	default:
		return order != 0
	}
}

var operators = map[string]string{
	"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "==", "!=": "!=", "≤": "<=", "≥": ">=", "≠": "!=",
	"LESS": "<", "LESS_EQUAL": "<=", "GREATER": ">", "GREATER_EQUAL": ">=", "EQUAL": "==",
	"VERSION_LESS": "<", "VERSION_LESS_EQUAL": "<=", "VERSION_GREATER": ">", "VERSION_GREATER_EQUAL": ">=", "VERSION_EQUAL": "==",
	"STREQUAL": "==",
}

var mirrored = strings.NewReplacer("<", ">", ">", "<")

// IsComparison reports whether text is a comparison operator in some dialect.
func IsComparison(text string) bool { return operators[text] != "" }

// Spell writes a comparison in n's dialect. The constant is a number or a dotted version.
func (n *Node) Spell(subject, operator string, constant ...int64) string {
	var parts []string
	for _, part := range constant {
		parts = append(parts, strconv.FormatInt(part, 10))
	}
	value := strings.Join(parts, ".")
	switch encoding := n.Comparison.Variable.Encoding; {
	case n.dialect == lex.CMake:
		for word, meaning := range operators {
			if meaning == operator && strings.HasPrefix(word, "VERSION_") {
				operator = word
			}
		}
	case encoding == Tuple || encoding == Text:
		value = "(" + strings.Join(parts, ", ") + ")"
	case encoding == Dotted && n.dialect == lex.Julia:
		value = `v"` + value + `"`
	case encoding == Dotted:
		constructor, _, _ := strings.Cut(subject, "(")
		if constructor == subject {
			constructor = "Version"
		}
		value = constructor + `("` + value + `")`
	}
	return subject + " " + operator + " " + value
}

// Presence writes the test that the variable of the comparison n has a value at all.
// It is empty if the comparison cannot be evaluated without one.
func (n *Node) Presence(inDirective bool) string {
	switch c := n.Comparison; {
	case c.Variable.Family == "CUPY_HIP_VERSION" || c.Variable.Encoding == Boost: // 0 without HIP
		return c.Variable.Family + " > 0"
	case n.dialect == lex.CMake:
		return "DEFINED " + c.Variable.Family
	case inDirective && c.Subject != "":
		return "defined(" + c.Subject + ")"
	case inDirective && c.Variable.Family == "HIP_VERSION":
		return "defined(HIP_VERSION)"
	}
	return ""
}

// compare fills in node as one comparison.
func (s Scope) compare(node *Node, left []lex.Token, operator string, right []lex.Token) error {
	c := &Comparison{Operator: operators[operator]}
	switch onLeft, onRight := slices.ContainsFunc(left, s.Mentions), slices.ContainsFunc(right, s.Mentions); {
	case len(left) == 0 || len(right) == 0:
		return fmt.Errorf("`%s` lacks an operand", node.Text)
	case onLeft && onRight:
		return fmt.Errorf("`%s` compares two versions", node.Text)
	case onRight:
		left, right, c.Operator = right, left, mirrored.Replace(c.Operator)
	case !onLeft:
		return nil
	}
	variable, simple := s.Variable(left)
	whole := len(left) == 1 && (!simple || variable.Encoding < Major || variable.Encoding > Third)
	if nothing := squeeze(right); whole && slices.Contains([]string{"0", `""`, "None", "nothing"}, nothing) {
		node.Kind = Absent
		if strings.Contains(c.Operator, ">") || c.Operator == "!=" {
			node.Kind = Present
		}
		return nil
	}
	if simple {
		c.Variable, c.Subject = variable, lex.Join(left)
	}
	node.Kind, node.Comparison = Compare, c
	switch {
	case s.Dialect == lex.CMake && !simple:
		return fmt.Errorf("the form of `%s` is not known", lex.Join(left))
	case s.Dialect == lex.CMake:
		return s.compareCMake(c, operator, right)
	case simple && variable.Encoding >= Dotted:
		return s.compareParts(c, right)
	}
	sum := arithmetic{scope: s}
	value, err := sum.compile(left, 0)
	if err != nil {
		return err
	}
	limit, err := sum.compile(right, 0)
	if err != nil {
		return err
	}
	constant := limit(World{})
	c.Variable, c.Constant, c.Literals = sum.variable, []int64{constant}, append(sum.literals, constant)
	c.order = func(w World) int { return cmp.Compare(value(w), constant) }
	return nil
}

func (s Scope) compareCMake(c *Comparison, operator string, right []lex.Token) error {
	if err := s.compareParts(c, right); err != nil {
		return err
	}
	if c.Variable.ROCm && c.Variable.Encoding == Dotted && len(c.Constant) == 1 && c.Constant[0] >= 10_000 {
		c.Variable.Encoding = Wide // projects compute it, and some keep it as a number
	}
	if !strings.HasPrefix(operator, "VERSION_") && (c.Variable.Encoding == Dotted || len(c.Constant) > 1) {
		return fmt.Errorf("%s does not compare versions; the VERSION_ operators do", operator)
	}
	return nil
}

var (
	dottedLiteral = regexp.MustCompile(`^v?"?(\d{1,10}(?:\.\d{1,10}){0,3})([-+]?)"?$`)
	tupleLiteral  = regexp.MustCompile(`^[(\[](\d{1,10}(?:,\d{1,10}){0,3}),?[)\]]$`)
)

// compareParts sets up a comparison with a literal that has parts.
func (s Scope) compareParts(c *Comparison, right []lex.Token) error {
	if value, constant := s.Constants[s.bare(right[0])]; constant && len(right) == 1 {
		right = []lex.Token{value}
	}
	text := squeeze(right)
	if call := pythonVersion.FindStringSubmatch(text); call != nil && c.Variable.Encoding == Dotted {
		text = call[1]
	}
	pattern := dottedLiteral
	if c.Variable.Encoding == Tuple {
		pattern = tupleLiteral
	}
	match := pattern.FindStringSubmatch(text)
	if match == nil || s.Dialect == lex.Python && pattern == dottedLiteral && text[0] != '"' {
		return fmt.Errorf("`%s` is not a literal version", lex.Join(right))
	}
	for part := range strings.FieldsFuncSeq(match[1], func(r rune) bool { return r == '.' || r == ',' }) {
		number, _ := strconv.ParseInt(part, 10, 64) // the patterns admit only a few digits
		c.Constant = append(c.Constant, number)
	}
	c.Literals = c.Constant
	c.orderByParts()
	switch {
	case c.Variable.Encoding == Text:
		c.order = func(w World) int { return cmp.Compare(c.Variable.text(w), match[1]) }
	case strings.HasSuffix(text, `-"`): // Julia's v"6-" is just below 6.0.0
		c.Operator = map[string]string{"<": "<", "<=": "<", ">": ">=", ">=": ">="}[c.Operator]
	case strings.HasSuffix(text, `+"`):
		c.Operator = map[string]string{"<": "<=", "<=": "<=", ">": ">", ">=": ">"}[c.Operator]
	}
	if c.Operator == "" {
		return fmt.Errorf("no release equals `%s`", lex.Join(right))
	}
	return nil
}

func (c *Comparison) orderByParts() {
	c.order = func(w World) int {
		var have, want [4]int64
		if c.Variable.Encoding == Tuple {
			have, want = [4]int64{-1, -1, -1, -1}, [4]int64{-1, -1, -1, -1}
		}
		if triple := c.Variable.triple(w); c.Variable.Encoding >= Dotted {
			copy(have[:], triple[:c.Variable.Parts])
		} else {
			have[0] = c.Variable.Number(w)
		}
		copy(want[:], c.Constant)
		return slices.Compare(have[:], want[:])
	}
}

var petscTest = regexp.MustCompile(`^PETSC_PKG_HIP_VERSION_(LT|LE|GT|GE|EQ)\((\d{1,3}),(\d{1,3}),(\d{1,9})\)$`)

// petscComparison reads PETSc's macros. They test the release; older PETSc tests HIP's major and minor, which agree with it.
func petscComparison(tokens []lex.Token) (*Comparison, error) {
	match := petscTest.FindStringSubmatch(squeeze(tokens))
	if match == nil {
		return nil, fmt.Errorf("`%s` is not a comparison with a constant", lex.Join(tokens))
	}
	c := &Comparison{
		Variable: Variable{Family: "PETSC_PKG_HIP_VERSION", ROCm: true, Encoding: Dotted, Parts: 3},
		Operator: map[string]string{"LT": "<", "LE": "<=", "GT": ">", "GE": ">=", "EQ": "=="}[match[1]],
	}
	for _, digits := range match[2:] {
		number, _ := strconv.ParseInt(digits, 10, 64) // the pattern admits only a few digits
		c.Constant = append(c.Constant, number)
	}
	c.Literals = c.Constant
	c.orderByParts()
	return c, nil
}
