package headers

import (
	"errors"
	"slices"
)

// record is a struct, union or class.
type record struct {
	fields []field
	// unlisted says that fields come from a template or a base class.
	unlisted bool
}

type field struct {
	name  string
	holds *record // nil unless the field is itself a record, and no pointer to one or array of them
}

// scope collects what the text of a file, or of a record's body, declares.
type scope struct {
	names   Names
	records map[string]*record // by tag and by typedef; shared by all scopes
	body    *record            // nil at file scope
}

// parse finds the declarations in preprocessed C++. It looks into neither namespaces nor functions.
func parse(tokens []string) (scope, error) {
	depth := 0
	for _, token := range tokens {
		depth += nesting(token)
	}
	if depth != 0 {
		return scope{}, errors.New("the brackets in the headers do not pair up")
	}
	file := scope{names: Names{}, records: map[string]*record{}}
	file.read(withoutAttributes(tokens))
	for name, r := range file.records {
		if file.names[name] != "" {
			file.addFields(name, r)
		}
	}
	return file, nil
}

// addFields lists the fields of a record, and their own fields, under a name for it.
func (s scope) addFields(name string, r *record) {
	if r == nil || len(s.names) > maxNames {
		return
	}
	if r.unlisted {
		s.names[name] = Class
		return
	}
	for _, f := range r.fields {
		s.names[name+"."+f.name] = Field
		s.addFields(name+"."+f.name, f.holds)
	}
}

var attributes = []string{"__attribute__", "__declspec", "alignas", "_Pragma", "static_assert"}

// withoutAttributes drops attributes, and whatever else has brackets in a declaration and declares nothing.
func withoutAttributes(tokens []string) []string {
	var kept []string
	for c := (cursor{tokens}); len(c.rest) > 0; {
		switch token := c.next(); {
		case slices.Contains(attributes, token):
			c.group()
		case token == "[" && c.peek() == "[":
			c.group()
			c.next()
		default:
			kept = append(kept, token)
		}
	}
	return kept
}

func (s scope) read(tokens []string) {
	for c := (&cursor{tokens}); len(c.rest) > 0; {
		switch c.peek() {
		case "public", "protected", "private":
			c.next()
			c.accept(":")
		case "namespace":
			skipDeclaration(c)
		case "using":
			s.readAlias(c)
		default:
			s.readDeclaration(c)
		}
	}
}

// declaration is what has been read of one declaration, such as "typedef struct tag {...} name, *pointer;".
type declaration struct {
	typedef, template, static bool
	record                    *record // the record that its type names, if any
	anonymous                 bool    // that record was defined here, without a tag
	name                      string  // the last word so far
	indirect                  bool    // name is a pointer, a reference or an array
}

func (s scope) readDeclaration(c *cursor) {
	var d declaration
	for len(c.rest) > 0 {
		switch token := c.peek(); token {
		case ";", ",":
			s.declare(d, Variable)
			d.name, d.indirect = "", false
			if c.next() == ";" {
				return
			}
		case "struct", "union", "class", "enum":
			s.readTagged(c, &d)
		case "(":
			inside, _ := c.group()
			if len(inside) < 2 || inside[0] != "*" {
				kind := Function
				if skipDeclaration(c) {
					kind = Inline
				}
				s.declare(d, kind)
				return
			}
			d.name, d.indirect = inside[len(inside)-1], true // a pointer to a function
			c.group()
		case "[":
			c.group()
			d.indirect = d.name != ""
		case "<":
			skipAngles(c)
			if d.name != "" {
				d.name, d.record = "", &record{unlisted: true}
			}
		case "=", ":", "{":
			for c.peek() != "," && c.peek() != ";" && len(c.rest) > 0 {
				c.group()
			}
		case "::":
			c.next()
			c.next()
			d.name = ""
		case "operator", "friend":
			skipDeclaration(c)
			return
		default:
			c.next()
			if token[0] == '"' && c.peek() == "{" { // extern "C" {
				inside, _ := c.group()
				s.read(inside)
				return
			}
			s.readWord(token, &d)
		}
	}
}

func (s scope) readWord(word string, d *declaration) {
	switch {
	case word == "typedef":
		d.typedef = true
	case word == "template":
		d.template = true
	case word == "static":
		d.static = true
	case word == "*" || word == "&":
		d.indirect = true
	case isName(word) && word != "const" && word != "extern":
		if r := s.records[d.name]; r != nil {
			d.record = r
		}
		d.name = word
	}
}

// declare files the name that a declaration has reached.
func (s scope) declare(d declaration, kind Kind) {
	if d.indirect || kind != Variable {
		d.record = nil
	}
	switch {
	case d.name == "":
		if s.body != nil && d.anonymous && d.record != nil {
			s.body.fields = append(s.body.fields, d.record.fields...)
		}
	case d.typedef:
		s.names[d.name] = Type
		if d.record != nil {
			s.records[d.name] = d.record
		}
	case s.body == nil:
		s.names[d.name] = kind
	case kind == Variable && !d.static:
		if d.record != nil {
			d.record = new(*d.record) // It is complete by now, and a copy cannot come to hold itself.
		}
		s.body.fields = append(s.body.fields, field{d.name, d.record})
	}
}

// readTagged reads a struct, union, class or enum, with its body if it has one.
func (s scope) readTagged(c *cursor, d *declaration) {
	enum := c.next() == "enum"
	scoped := enum && (c.accept("class") || c.accept("struct"))
	d.record = &record{}
	d.anonymous = !isName(c.peek())
	if !d.anonymous {
		tag := c.next()
		s.names[tag] = Type
		if s.records[tag] == nil {
			s.records[tag] = d.record
		}
		d.record = s.records[tag]
	}
	if c.peek() == "<" {
		skipAngles(c)
	}
	derived := c.accept(":")
	for derived && c.peek() != "{" && c.peek() != ";" && len(c.rest) > 0 {
		c.next()
	}
	if c.peek() != "{" {
		return
	}
	inside, _ := c.group()
	switch {
	case scoped:
	case enum:
		for _, enumerator := range splitAtCommas(inside) {
			if len(enumerator) > 0 {
				s.names[enumerator[0]] = Enumerator
			}
		}
	case d.template || derived:
		d.record.unlisted = true
	default:
		body := &record{}
		scope{names: Names{}, records: s.records, body: body}.read(inside)
		*d.record = *body
	}
}

// readAlias reads "using name = type;".
func (s scope) readAlias(c *cursor) {
	c.next()
	name := c.next()
	start := c.rest
	skipDeclaration(c)
	if rest := start[:len(start)-len(c.rest)]; len(rest) > 2 && rest[0] == "=" {
		s.names[name] = Type
		if slices.Contains(rest, "<") {
			s.records[name] = &record{unlisted: true}
		} else if r := s.records[rest[len(rest)-2]]; r != nil {
			s.records[name] = r
		}
	}
}

// skipDeclaration goes past the next semicolon, or past the body of a function or namespace.
func skipDeclaration(c *cursor) (hasBody bool) {
	for len(c.rest) > 0 && !c.accept(";") {
		braces := c.peek() == "{"
		c.group()
		if braces && c.peek() != "," && c.peek() != "{" { // Those follow a constructor's initialiser.
			return true
		}
	}
	return false
}

// skipAngles goes past the parameters or arguments of a template.
func skipAngles(c *cursor) {
	for depth := 0; len(c.rest) > 0; {
		switch c.peek() {
		case "<":
			depth++
		case ">":
			depth--
		}
		c.group()
		if depth == 0 {
			return
		}
	}
}
