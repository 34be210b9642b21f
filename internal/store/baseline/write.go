package baseline

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/hipmatrix/hipmatrix/results"
)

const preamble = `# The results that hipmatrix expects. Each case passes in each cell, unless
# [known] says otherwise. "hipmatrix baseline" rewrites this file; it keeps a
# known case's note = "...", and no comments.
`

// group is the cells that differ only in their release: one table of the file.
type group struct {
	name  string
	cells []cell
}

// groups names each group after its GPU, and after whatever else sets it apart.
func (b *Baseline) groups() []group {
	var groups []group
	for _, c := range b.cells {
		i := slices.IndexFunc(groups, func(g group) bool {
			return anyRuntime(g.cells[0].Cell) == anyRuntime(c.Cell) && g.cells[0].Build == c.Build && slices.Equal(g.cells[0].hosts, c.hosts)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, group{})
		}
		groups[i].cells = append(groups[i].cells, c)
	}
	taken := map[string]bool{}
	for i, g := range groups {
		own := g.cells[0]
		name := own.GPU + " " + own.Variant
		if own.OS != results.Linux {
			name += " " + own.OS.String()
		}
		for _, part := range []func(cell) string{func(c cell) string { return c.Build }, func(c cell) string { return c.Driver }} {
			differs := func(c cell) bool { return c.GPU == own.GPU && c.OS == own.OS && part(c) != part(own) }
			if slices.ContainsFunc(b.cells, differs) {
				name += " " + part(own)
			}
		}
		groups[i].name = groupName(name)
		for n := 2; taken[groups[i].name]; n++ {
			groups[i].name = groupName(fmt.Sprintf("%s #%d", name, n))
		}
		taken[groups[i].name] = true
	}
	return groups
}

// groupName gives the one spelling of a group's name.
func groupName(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// Text gives the baseline as a file. It holds no time or run, so the same results give the same text.
func (b *Baseline) Text() []byte {
	text := bytes.NewBufferString(preamble)
	fmt.Fprintf(text, "format = %d\n\ncases = [\n", b.format())
	for _, id := range b.cases {
		fmt.Fprintf(text, "  %s,\n", quote(id))
	}
	text.WriteString("]\n")
	groups := b.groups()
	for _, g := range groups {
		g.write(text)
	}
	for _, id := range b.cases {
		lines := b.knownLines(id, groups)
		if note := b.notes[id]; note != "" && len(lines) > 0 {
			lines = slices.Insert(lines, 0, "note = "+quote(note))
		}
		if len(lines) > 0 {
			fmt.Fprintf(text, "\n[known.%s]\n%s\n", quote(id), strings.Join(lines, "\n"))
		}
	}
	return text.Bytes()
}

// format returns the oldest format that can hold the baseline.
func (b *Baseline) format() int {
	if slices.ContainsFunc(b.cells, func(c cell) bool { return c.OS != results.Linux || results.IsPrerelease(c.ROCm) }) {
		return Format
	}
	return 1
}

func (g group) write(text *bytes.Buffer) {
	fmt.Fprintf(text, "\n[cells.%s]\n", quote(g.name))
	first := g.cells[0]
	for _, field := range []struct{ key, value, implied string }{
		{"gpu", first.GPU, g.name},
		{"os", first.OS.String(), results.Linux.String()},
		{"driver", first.Driver, cellOn(first.GPU).Driver},
		{"variant", first.Variant, ""},
		{"build", first.Build, ""},
	} {
		if field.value != field.implied {
			fmt.Fprintf(text, "%s = %s\n", field.key, quote(field.value))
		}
	}
	releases := map[bool][]string{}
	for _, c := range g.cells {
		releases[c.unsupported] = append(releases[c.unsupported], c.ROCm)
	}
	list := func(key string, words []string) {
		var quoted []string
		for _, word := range words {
			quoted = append(quoted, quote(word))
		}
		if len(quoted) > 0 {
			fmt.Fprintf(text, "%s = [%s]\n", key, strings.Join(quoted, ", "))
		}
	}
	list("rocm", releases[false])
	list("unsupported", releases[true])
	list("hosts", first.hosts)
}

// knownLines gives a line for what most of a release's cells show, and then the exceptions.
func (b *Baseline) knownLines(id string, groups []group) []string {
	votes := map[string]map[Kind]int{}
	general := map[string]Kind{}
	var releases []string
	for _, c := range b.cells {
		if c.unsupported {
			continue
		}
		if votes[c.ROCm] == nil {
			votes[c.ROCm], general[c.ROCm], releases = map[Kind]int{}, c.usual(), append(releases, c.ROCm)
		}
		votes[c.ROCm][b.expected(id, c)]++
	}
	slices.SortFunc(releases, results.CompareReleases)
	var rules []rule
	for _, release := range releases {
		total := 0
		for _, count := range votes[release] {
			total += count
		}
		for kind, count := range votes[release] {
			if 2*count > total && kind.Outcome != results.Pass {
				general[release], rules = kind, extend(rules, release, "", kind)
			}
		}
	}
	for _, g := range groups {
		for _, c := range g.cells {
			implied := c.usual()
			if !c.unsupported {
				implied = cmp.Or(general[c.ROCm], implied)
			}
			if kind := b.expected(id, c); kind != implied {
				rules = extend(rules, c.ROCm, g.name, kind)
			}
		}
	}
	var lines []string
	for _, r := range rules {
		where := strings.Join(r.releases, ", ")
		if r.group != "" {
			where += " on " + r.group
		}
		lines = append(lines, quote(where)+" = "+quote(r.kind.String()))
	}
	return lines
}

// rule is one line of a known case. Without a group, it is for all cells of its releases that are supported.
type rule struct {
	releases []string
	group    string
	kind     Kind
}

func extend(rules []rule, release, group string, kind Kind) []rule {
	i := slices.IndexFunc(rules, func(r rule) bool { return r.group == group && r.kind == kind })
	if i < 0 {
		return append(rules, rule{[]string{release}, group, kind})
	}
	rules[i].releases = append(rules[i].releases, release)
	return rules
}

func quote(text string) string {
	quoted, _ := toml.Marshal(text) // every string has a TOML form
	return strings.TrimSpace(string(quoted))
}
