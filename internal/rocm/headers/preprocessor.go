package headers

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// predefined holds what a host compiler defines, as far as HIP's headers ask. The
// platform has two spellings, because the oldest releases know only the second.
var predefined = map[string]string{
	"__HIP_PLATFORM_AMD__": "1", "__HIP_PLATFORM_HCC__": "1",
	"__cplusplus": "201703", "__GNUC__": "12", "__linux__": "1", "__x86_64__": "1", "__LP64__": "1",
}

// These limits end headers that include or expand themselves without end.
const (
	maxIncludeDepth = 64
	maxSteps        = 20_000_000
)

type macro struct {
	parameters []string // nil unless the macro is like a function
	body       []string
	predefined bool
}

// preprocessor follows the directives in HIP's own headers. Those of the system are left out.
type preprocessor struct {
	include fs.FS
	macros  map[string]macro
	once    map[string]bool // the files that have said #pragma once
	depth   int
	steps   int
	output  []string
}

func newPreprocessor(include fs.FS) *preprocessor {
	p := &preprocessor{include: include, macros: map[string]macro{}, once: map[string]bool{}}
	for name, value := range predefined {
		p.macros[name] = macro{body: []string{value}, predefined: true}
	}
	// The attributes and built-in functions that HIP asks about are those of device compilers.
	for _, name := range []string{"__has_attribute", "__has_builtin"} {
		p.macros[name] = macro{parameters: []string{"name"}, body: []string{"0"}, predefined: true}
	}
	return p
}

func (p *preprocessor) exists(file string) bool {
	_, err := fs.Stat(p.include, file)
	return err == nil
}

// branch is the state of one #if that is still open.
type branch int

const (
	reading branch = iota
	waiting        // for an #elif or #else that holds
	done           // an earlier part was read, or the whole #if lies in skipped text
)

// openFile is a header that is being read.
type openFile struct {
	path     string
	branches []branch
	pending  []string // the text since the last directive, not yet expanded
}

func (f *openFile) skipping() bool {
	return len(f.branches) > 0 && f.branches[len(f.branches)-1] != reading
}

// readFile appends a header's expanded text to the output.
func (p *preprocessor) readFile(name string) error {
	if p.once[name] {
		return nil
	}
	if p.depth == maxIncludeDepth {
		return fmt.Errorf("%s includes itself without end", name)
	}
	p.depth++
	defer func() { p.depth-- }()
	source, err := fs.ReadFile(p.include, name)
	if err != nil {
		return err
	}
	file := &openFile{path: name}
	for line := range lines(strings.TrimPrefix(string(source), "\ufeff")) {
		p.steps += len(line)
		switch {
		case line[0] == "#" && len(line) > 1:
			if err := errors.Join(p.flush(file), p.directive(file, line[1], line[2:])); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		case line[0] != "#" && !file.skipping():
			file.pending = append(file.pending, line...)
		}
	}
	if len(file.branches) > 0 {
		return fmt.Errorf("%s ends inside an #if", name)
	}
	return p.flush(file)
}

func (p *preprocessor) flush(file *openFile) error {
	expanded, err := p.expand(file.pending, nil)
	p.output = append(p.output, expanded...)
	file.pending = file.pending[:0]
	return err
}

func (p *preprocessor) directive(file *openFile, name string, operands []string) error {
	switch name {
	case "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif":
		return p.conditional(file, name, operands)
	}
	if file.skipping() {
		return nil
	}
	operand := strings.Join(operands, "")
	switch name {
	case "include":
		return p.includeFile(file.path, operand)
	case "define":
		p.define(operands)
	case "undef":
		delete(p.macros, operand)
	case "pragma":
		p.once[file.path] = p.once[file.path] || operand == "once"
	case "error":
		return fmt.Errorf("#error %s", strings.Join(operands, " "))
	}
	return nil
}

func (p *preprocessor) conditional(file *openFile, name string, operands []string) error {
	if strings.HasPrefix(name, "if") {
		state := waiting
		if file.skipping() {
			state = done
		}
		file.branches = append(file.branches, state)
	}
	last := len(file.branches) - 1
	switch {
	case last < 0:
		return fmt.Errorf("#%s has no #if", name)
	case name == "endif":
		file.branches = file.branches[:last]
		return nil
	case file.branches[last] != waiting:
		file.branches[last] = done
		return nil
	case name == "else":
		operands = []string{"1"}
	case strings.HasSuffix(name, "ndef"):
		operands = slices.Concat([]string{"!", "defined"}, operands)
	case strings.HasSuffix(name, "def"):
		operands = slices.Concat([]string{"defined"}, operands)
	}
	holds, err := p.evaluate(operands)
	if holds {
		file.branches[last] = reading
	}
	return err
}

func (p *preprocessor) includeFile(from, operand string) error {
	name := strings.Trim(operand, `<>"`)
	if beside := path.Join(path.Dir(from), name); strings.HasPrefix(operand, `"`) && p.exists(beside) {
		name = beside
	}
	if name == operand {
		return fmt.Errorf("#include %s names no file", operand)
	}
	if !strings.HasPrefix(name, "hip/") {
		return nil
	}
	return p.readFile(name)
}

func (p *preprocessor) define(operands []string) {
	c := cursor{operands}
	name := c.next()
	var definition macro
	if c.accept(touchingParenthesis) {
		definition.parameters = []string{}
		for token := c.next(); token != ")" && token != ""; token = c.next() {
			if token != "," {
				definition.parameters = append(definition.parameters, strings.Replace(token, "...", variadic, 1))
			}
		}
	}
	definition.body = c.rest
	p.macros[name] = definition
}

const variadic = "__VA_ARGS__"

// expand replaces the macros in some tokens, but not those that are being expanded already.
func (p *preprocessor) expand(tokens, active []string) ([]string, error) {
	if p.steps += len(tokens); p.steps > maxSteps {
		return nil, errors.New("the macros expand without end")
	}
	var output []string
	for c := (cursor{tokens}); len(c.rest) > 0; {
		name := c.next()
		definition, defined := p.macros[name]
		if !defined || slices.Contains(active, name) || definition.parameters != nil && c.peek() != "(" {
			output = append(output, name)
			continue
		}
		var arguments []string
		if definition.parameters != nil {
			var closed bool
			if arguments, closed = c.group(); !closed {
				return nil, fmt.Errorf("the arguments of %s do not end", name)
			}
		}
		body, err := p.substitute(definition, splitAtCommas(arguments), active)
		if err != nil {
			return nil, err
		}
		if body, err = p.expand(body, append(slices.Clip(active), name)); err != nil {
			return nil, err
		}
		// The last token may name another macro, whose arguments follow this one.
		if last := len(body) - 1; last >= 0 && body[last] != name && c.peek() == "(" {
			if p.macros[body[last]].parameters != nil {
				p.steps += len(c.rest)
				body, c.rest = body[:last], slices.Concat(body[last:], c.rest)
			}
		}
		output = append(output, body...)
	}
	return output, nil
}

// substitute puts arguments in the place of a macro's parameters, and applies # and ##.
func (p *preprocessor) substitute(definition macro, arguments [][]string, active []string) ([]string, error) {
	var output []string
	pasting := false
	for c := (cursor{definition.body}); len(c.rest) > 0; {
		piece := []string{c.next()}
		if piece[0] == "#" {
			c.next()
			piece[0] = `""` // What a string says declares nothing.
		} else if i := slices.Index(definition.parameters, piece[0]); i >= 0 {
			piece = argument(arguments, i, piece[0] == variadic)
			if !pasting && c.peek() != "##" {
				var err error
				if piece, err = p.expand(piece, active); err != nil {
					return nil, err
				}
			}
		}
		leavesToken := pasting || len(piece) > 0
		if last := len(output) - 1; pasting && len(piece) > 0 && output[last] != "," {
			output[last] += piece[0]
			piece = piece[1:]
		}
		output = append(output, piece...)
		pasting = c.accept("##") && leavesToken
	}
	return output, nil
}

// argument returns one argument of a macro, or all from that one on.
func argument(arguments [][]string, index int, andRest bool) []string {
	if index >= len(arguments) {
		return nil
	}
	tokens := arguments[index]
	if andRest {
		for _, more := range arguments[index+1:] {
			tokens = slices.Concat(tokens, []string{","}, more)
		}
	}
	return tokens
}
