package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/hipmatrix/hipmatrix/internal/selection"
	"github.com/hipmatrix/hipmatrix/internal/suggest"
	"github.com/hipmatrix/hipmatrix/results"
)

// Limits on a baseline file.
const (
	maxFile   = 1 << 20
	maxCells  = 2_000
	maxPlaces = 1_000_000 // cases times cells
)

// Read reads a baseline file.
func Read(path string) (*Baseline, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the baseline %s: %w; write it with `hipmatrix baseline`", path, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads the text of a baseline. Errors name the place as name:line.
func Parse(name string, text []byte) (*Baseline, error) {
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s: a baseline may have up to %d MiB", name, maxFile>>20)
	}
	d, top, err := openDocument(name, text)
	if err != nil {
		return nil, err
	}
	switch format := read[int](d, top, "format", "a whole number"); {
	case d.err != nil:
	case format > Format:
		d.fail(top["format"], fmt.Sprintf("the baseline has format %d and this hipmatrix reads up to %d: upgrade hipmatrix", format, Format))
	case format < 1:
		return nil, fmt.Errorf("%s:1: not a baseline: it does not begin with format = %d", name, Format)
	}
	d.only(top, "format", "cases", "cells", "known")
	p := parser{d, &Baseline{known: map[results.Key]Kind{}, notes: map[string]string{}}, map[string][]cell{}}
	p.cases = sorted(d.list(top, "cases", `["async/zero-size"]`))
	groups := read[table](d, top, "cells", `tables like [cells."gfx90a"]`)
	for _, name := range groups.keys() {
		p.readGroup(groups, name)
	}
	switch {
	case d.err != nil:
		return nil, d.err
	case len(p.cases) == 0 || len(p.cells) == 0:
		return nil, fmt.Errorf("%s:1: the baseline needs both cases and cells; write it with `hipmatrix baseline`", name)
	case len(p.cases)*len(p.cells) > maxPlaces:
		return nil, fmt.Errorf("%s: a baseline may expect up to %d results", name, maxPlaces)
	}
	slices.SortFunc(p.cells, func(a, b cell) int { return a.Compare(b.Cell) })
	known := read[table](d, top, "known", `tables like [known."async/zero-size"]`)
	for _, id := range known.keys() {
		p.readKnown(known, id)
	}
	if d.err != nil {
		return nil, d.err
	}
	return p.Baseline, nil
}

type parser struct {
	*document
	*Baseline
	named map[string][]cell
}

func (p *parser) readGroup(groups table, name string) {
	fields := read[table](p.document, groups, name, "a table")
	p.only(fields, "gpu", "driver", "variant", "build", "rocm", "unsupported", "hosts")
	c := cell{Cell: cellOn(selection.GPUName(cmp.Or(p.text(fields, "gpu"), name)))}
	c.Driver, c.Variant, c.Build = cmp.Or(p.text(fields, "driver"), c.Driver), p.text(fields, "variant"), p.text(fields, "build")
	c.hosts = sorted(p.list(fields, "hosts", `["mi210"]`))
	if p.named[groupName(name)] != nil {
		p.fail(groups[name], fmt.Sprintf("a second table of cells named %.100q", name))
	}
	for _, key := range []string{"rocm", "unsupported"} {
		for _, text := range p.list(fields, key, `["7.2.4"]`) {
			release, err := results.ParseRelease(text)
			c.ROCm, c.unsupported = release.String(), key == "unsupported"
			switch {
			case p.err != nil:
				return
			case err != nil:
				p.fail(fields[key], err.Error())
			case len(p.cells) == maxCells:
				p.fail(fields[key], fmt.Sprintf("a baseline may have up to %d cells", maxCells))
			case slices.ContainsFunc(p.cells, func(other cell) bool { return other.Cell == c.Cell }):
				p.fail(fields[key], fmt.Sprintf("the cell %.200q is listed twice", c.String()))
			}
			p.cells, p.named[groupName(name)] = append(p.cells, c), append(p.named[groupName(name)], c)
		}
	}
	if p.named[groupName(name)] == nil {
		p.fail(groups[name], `these cells have no release: add rocm = ["X.Y.Z"]`)
	}
}

var onGroup = regexp.MustCompile(`(?i)\s+on\s+`)

func (p *parser) readKnown(known table, key string) {
	id := strings.TrimSpace(key)
	if _, listed := slices.BinarySearch(p.cases, id); !listed && p.err == nil {
		p.fail(known[key], fmt.Sprintf("the case %.100q is not in the list of cases%s", id, suggest.Hint(id, p.cases)))
	}
	lines := read[table](p.document, known, key, `a table of lines like "7.2.4" = "fail"`)
	p.notes[id] = p.text(lines, "note")
	delete(lines, "note")
	// A line for one group outranks a line for all, wherever it stands.
	for _, specific := range []bool{false, true} {
		said := map[results.Cell]Kind{}
		for _, where := range lines.keys() {
			if onGroup.MatchString(where) != specific || p.err != nil {
				continue
			}
			if hint := suggest.Hint(where, []string{"note"}); hint != "" {
				p.fail(lines[where], fmt.Sprintf("unknown key %q%s", where, hint))
			}
			kind := p.readKind(lines, where)
			for _, c := range p.cellsAt(lines[where], where) {
				if other, twice := said[c.Cell]; twice && other != kind {
					p.fail(lines[where], fmt.Sprintf("another line expects %.100q in %.200q", other, c.String()))
				}
				said[c.Cell], p.known[results.Key{Case: id, Cell: c.Cell}] = kind, kind
			}
		}
	}
}

// cellsAt returns the cells that "RELEASE, RELEASE on GROUP" names.
func (p *parser) cellsAt(at toml.Primitive, where string) []cell {
	parts := onGroup.Split(where, 2)
	among := slices.DeleteFunc(slices.Clone(p.cells), func(c cell) bool { return c.unsupported })
	if len(parts) == 2 {
		if among = p.named[groupName(parts[1])]; among == nil {
			among = p.named[selection.GPUName(parts[1])]
		}
		if among == nil {
			p.fail(at, fmt.Sprintf("no table of cells is named %.100q%s", parts[1], suggest.Hint(parts[1], slices.Sorted(maps.Keys(p.named)))))
		}
	}
	var releases []string
	for _, c := range among {
		releases = append(releases, c.ROCm)
	}
	releases, err := selection.Releases(sorted(strings.Split(parts[0], ",")), sorted(releases))
	if err != nil {
		p.fail(at, err.Error())
	}
	return slices.DeleteFunc(slices.Clone(among), func(c cell) bool { return !slices.Contains(releases, c.ROCm) })
}

var kindPattern = regexp.MustCompile(`(?is)^\s*(.*?)(?:\s+in\s+(.*?))?\s*$`)

func (p *parser) readKind(lines table, where string) Kind {
	match := kindPattern.FindStringSubmatch(read[string](p.document, lines, where, `part of a line like "7.2.4" = "fail", with both sides in quotes`))
	kind := Kind{results.Outcome(strings.ToLower(match[1])), match[2]}
	words := []string{string(unknown)}
	for _, outcome := range results.Outcomes() {
		if outcome != results.Error {
			words = append(words, string(outcome))
		}
	}
	switch {
	case !slices.Contains(words, string(kind.Outcome)):
		p.fail(lines[where], fmt.Sprintf("%.100q cannot be expected%s; choose from %s", kind.Outcome, suggest.Hint(match[1], words), strings.Join(words, ", ")))
	case kind != kindOf(kind.Outcome, kind.Call):
		p.fail(lines[where], "only a crash or a hang names a call")
	}
	return kind
}
