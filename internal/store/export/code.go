package export

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/results"
)

// definition keeps a case's code and the address of its source only if they are hipmatrix's own, or if the case says that
// they are public. No address shows that: a private repository has one like any other.
func (r *redactor) definition(in results.Case) *results.Case {
	r.learnPath(in.Source)
	r.notice(in.ID, in.Workaround)
	out := &results.Case{
		ID: in.ID, Hash: in.Hash, Workaround: in.Workaround, Repeats: in.Repeats, Exhausts: in.Exhausts,
		Public: in.Public, Found: in.Found,
		Env: r.variables(in.Env), Layer: results.Layer(r.text(string(in.Layer))),
		Claim: r.text(in.Claim), Source: r.text(in.Source), Functions: r.texts(in.Functions), CUDA: r.text(in.CUDA),
		Expect: r.texts(in.Expect), Reject: r.texts(in.Reject), Timeout: r.text(in.Timeout),
	}
	var own results.Case
	if i := slices.IndexFunc(r.BuiltIn, func(c results.Case) bool { return c.ID == in.ID }); i >= 0 {
		own = r.BuiltIn[i]
	}
	if (in.Public || in.Source == own.Source) && isPlainAddress(in.Source) {
		out.Source = r.asked.remove(in.Source)
	}
	texts := slices.Concat([]string{in.Reproducer}, in.Flags, in.Args, in.Targets, in.Packages)
	for _, file := range in.With {
		texts = append(texts, file.Name, file.Text, file.Base64, string(file.Content()))
	}
	public := in.Public || own.ID != "" && in.Reproducer == own.Reproducer && len(texts) == 1
	// Code is never sent altered or in part.
	if public && !slices.ContainsFunc(texts, func(text string) bool { return r.words(text) != text }) {
		out.Reproducer, out.With, out.Flags, out.Args = in.Reproducer, in.With, in.Flags, in.Args
		out.Targets, out.Packages = in.Targets, in.Packages
	}
	delete(r.privateCode, in.ID)
	if !public {
		r.privateCode[in.ID] = linesOf(texts)
	}
	return out
}

// isPlainAddress reports whether text is a web address without a password or a token.
func isPlainAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Scheme == "https" && address.User == nil && address.RawQuery == "" &&
		!strings.ContainsAny(text, " \t")
}

// code is the set of a program's lines, each with single spaces between its words.
type code map[string]bool

func linesOf(texts []string) code {
	lines := code{}
	for _, text := range texts {
		for line := range strings.Lines(text) {
			lines[strings.Join(strings.Fields(line), " ")] = true
		}
	}
	delete(lines, "")
	return lines
}

// quotedLine is how compilers show a line of source, as in "   12 | int x;".
var quotedLine = regexp.MustCompile(`^\s*\d+ \|`)

// caretLine is what a compiler puts under a line of source, which older ones show without its number.
var caretLine = regexp.MustCompile(`^[ ~]*\^[ ~]*$`)

// removeFrom takes the lines of private code out of a compiler's messages. The code of a project is not known, and
// its lines are told by how they are shown. For a case that is not private, it changes nothing.
func (c code) removeFrom(text string) string {
	if c == nil {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		isPointedAt := i+1 < len(lines) && caretLine.MatchString(lines[i+1])
		if isPointedAt || quotedLine.MatchString(line) || c[strings.Join(strings.Fields(line), " ")] {
			lines[i] = removed
		}
	}
	return strings.Join(lines, "\n")
}
