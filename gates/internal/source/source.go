// Package source finds the version conditions in a source file, and the code that they guard.
package source

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/gates/internal/condition"
	"github.com/hipmatrix/hipmatrix/gates/internal/lex"
)

// Limits on one file. Effort counts the tokens passed in looking for conditions;
// each token of a condition counts as analysisCost, since analysing it takes far longer.
const (
	maxSites     = 2000
	maxEffort    = 5_000_000
	analysisCost = 100
)

var errTooMuch = fmt.Errorf("the rest of the file was not read: it has more than %d conditions, more than %d tokens in them, or too many mentions of versions",
	maxSites, maxEffort/analysisCost)

// Site is a version condition in a file.
type Site struct {
	Line, LastLine int
	Text           string
	// Root is nil if the condition was not understood, and Err says why.
	Root *condition.Node
	Err  error
	// Restated says that Root is in C's notation, and Text in that of a shell or make.
	Restated bool
	// Enforces says that the condition only refuses releases: an assertion, or a guard of an error.
	Enforces bool
	// Remarks is the text of the comments on the condition's lines and just before them.
	Remarks string
	// Cases are the names in a `hipmatrix:` comment. Ignored is set by `hipmatrix: ignore`.
	Cases   []string
	Ignored bool
	// Only is the system to which a directive around the condition limits it, such as #ifndef _WIN32.
	Only condition.System
	// Within is the innermost branch of a version condition around this one, if any.
	Within *Branch
	// Then and Else are the branches of a preprocessor condition; Else is nil without #else or #elif.
	Then, Else *Branch
}

// Branch is the code on one side of a preprocessor condition.
type Branch struct {
	Site *Site
	When bool // the value of the condition that selects it
	// Calls are the HIP functions that it calls outside further version conditions.
	Calls []string
	// Uses are the other names of HIP that it mentions there, unless a test of a feature guards them.
	Uses []Use
}

// File is what one source file says about HIP.
type File struct {
	Sites []*Site
	// Unguarded are the names of HIP that it mentions outside every condition on a version or a feature.
	Unguarded []Use
	// Defines are the names like HIP's that it declares or defines itself.
	Defines []string
}

var dialects = map[lex.Dialect][]string{
	lex.C:      {".c", ".h", ".cc", ".hh", ".cpp", ".hpp", ".cxx", ".hxx", ".c++", ".h++", ".cu", ".cuh", ".hip", ".inl", ".inc", ".ipp", ".tpp", ".tcc", ".cppm"},
	lex.CMake:  {".cmake"},
	lex.Python: {".py", ".pyx", ".pxd", ".pxi"},
	lex.Julia:  {".jl"},
	lex.Shell:  {".sh", ".bash"},
	lex.Make:   {".mk", ".mak", ".make"},
}

// DialectOf tells a file's language from its name. A template, named *.in, has that of its product.
func DialectOf(path string) (lex.Dialect, bool) {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".in")
	if name == "cmakelists.txt" {
		return lex.CMake, true
	}
	for dialect, extensions := range dialects {
		if slices.Contains(extensions, filepath.Ext(name)) {
			return dialect, true
		}
	}
	stem, _, _ := strings.Cut(name, ".")
	if stem == "makefile" || stem == "gnumakefile" || stem == "make" && stem != name {
		return lex.Make, true
	}
	return "", false
}

// MayHaveSites is a quick test that spares nearly all files the lexer.
func MayHaveSites(text string) bool {
	lower := strings.ToLower(text)
	clues := []string{
		"hip_version", "rocm_version", "_lang_hip", "hipruntimegetversion", "hip.runtime_version", "torch.version.hip",
		"hipconfig",
	}
	return slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(lower, clue) })
}

// finder collects the sites of one file.
type finder struct {
	scope  condition.Scope
	sites  []*Site
	file   File
	effort int
	// stopped is set once a limit is reached.
	stopped bool
}

// spend reports whether the file's limits allow more work, and records the place where they first do not.
func (f *finder) spend(effort, line int) bool {
	if f.effort += effort; !f.stopped && (f.effort > maxEffort || len(f.sites) >= maxSites) {
		f.stopped, f.sites = true, append(f.sites, &Site{Line: line, LastLine: line, Err: errTooMuch})
	}
	return !f.stopped
}

// Read returns what a text says, with its conditions in order.
func Read(dialect lex.Dialect, text string) File {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	f := &finder{scope: condition.Scope{Dialect: dialect, Aliases: map[string]condition.Variable{}}}
	var code, comments []lex.Token
	if dialect != lex.Shell && dialect != lex.Make {
		code, comments = lex.Scan(dialect, text)
		f.scope.Constants = constants(dialect, code)
	}
	switch dialect {
	case lex.C:
		f.statements(f.preprocess(code))
	case lex.CMake:
		f.commands(code)
	case lex.Shell, lex.Make:
		code, comments = f.scriptLines(text)
	default:
		f.statements(joinLines(f.scope, code))
	}
	slices.SortStableFunc(f.sites, func(a, b *Site) int { return a.Line - b.Line })
	attach(f.sites, comments, code)
	for _, comment := range comments {
		if strings.Contains(comment.Text, "hipmatrix: ignore") {
			f.file.Unguarded = slices.DeleteFunc(f.file.Unguarded, func(use Use) bool { return use.Line == comment.Line })
		}
	}
	f.file.Sites = f.sites
	return f.file
}

// add records tokens as a site and returns it, unless they test no version.
func (f *finder) add(tokens []lex.Token) *Site {
	kept := tokens[:min(len(tokens), condition.MaxTokens)]
	if !slices.ContainsFunc(tokens, f.scope.Mentions) || !f.spend(len(kept)*analysisCost, tokens[0].Line) {
		return nil
	}
	site := &Site{Line: tokens[0].Line, LastLine: tokens[len(tokens)-1].Line, Text: lex.Join(kept)}
	site.Root, site.Err = f.scope.Parse(tokens)
	if site.Err != nil {
		site.Root = nil
	} else if !site.Root.Has(condition.Compare) {
		return nil
	}
	f.sites = append(f.sites, site)
	return site
}

// closing returns the index of the bracket that closes the one at open, or the number of tokens.
func closing(tokens []lex.Token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		if depth += tokens[i].Nesting(); depth == 0 {
			return i
		}
	}
	return len(tokens)
}

// refuses reports whether the code after a condition starts by raising an error.
func refuses(after []lex.Token) bool {
	return slices.ContainsFunc(after[:min(len(after), 4)], func(token lex.Token) bool {
		return slices.Contains([]string{"error", "FATAL_ERROR", "SEND_ERROR", "raise", "throw"}, token.Text)
	})
}

// constants returns the names that a file sets once, and to a literal.
func constants(dialect lex.Dialect, code []lex.Token) map[string]lex.Token {
	values, sets := map[string]lex.Token{}, map[string]int{}
	for i := 2; i+2 < len(code); i++ {
		defines := dialect == lex.C && code[i-2].Text == "#" && code[i-1].Text == "define"
		if !defines && (dialect != lex.CMake || !strings.EqualFold(code[i-2].Text, "set") || code[i-1].Text != "(") {
			continue
		}
		name, value, after := code[i].Text, code[i+1], code[i+2]
		sets[name]++
		digits := strings.Trim(value.Text, `"`)
		literal := digits != "" && digits[0] >= '1' && digits[0] <= '9' && (after.Kind == lex.Newline || after.Text == ")")
		if literal && sets[name] == 1 && !condition.IsBuiltin(name) {
			values[name] = value
		} else {
			delete(values, name)
		}
	}
	return values
}

var tie = regexp.MustCompile(`(?m)^[\s/*#=!\[]*hipmatrix:[ \t]*(ignore\b|(?:symbol:\w+|[\w.+-]+/[\w./+-]*\w)(?:[ \t,]+(?:symbol:\w+|[\w.+-]+/[\w./+-]*\w))*)`)

// attach gives each comment to the condition on its lines or, if it stands on
// lines of its own, to the next one that starts soon after the block of comments.
func attach(sites []*Site, comments, code []lex.Token) {
	const reach = 4 // lines: room for the head of a function
	hasCode := map[int]bool{}
	for _, token := range code {
		hasCode[token.Line] = hasCode[token.Line] || token.Kind != lex.Newline
	}
	remarks := map[*Site][]string{}
	blockStart, blockEnd := 0, 0
	for _, comment := range slices.Backward(comments) {
		last := comment.Line + strings.Count(comment.Text, "\n")
		if last+1 < blockStart || hasCode[blockStart] || blockStart == 0 {
			blockEnd = last
		}
		blockStart = comment.Line
		i, _ := slices.BinarySearchFunc(sites, comment.Line, func(site *Site, line int) int { return site.LastLine - line })
		if i < len(sites) && (sites[i].Line <= comment.Line || !hasCode[comment.Line] && sites[i].Line <= blockEnd+reach) {
			remarks[sites[i]] = append(remarks[sites[i]], comment.Text)
		}
	}
	for site, texts := range remarks {
		slices.Reverse(texts)
		site.Remarks = strings.Join(texts, "\n")
		for _, match := range tie.FindAllStringSubmatch(site.Remarks, -1) {
			if match[1] == "ignore" {
				site.Ignored = true
			} else {
				site.Cases = append(site.Cases, strings.Fields(strings.ReplaceAll(match[1], ",", " "))...)
			}
		}
	}
}
