package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
	"github.com/hipmatrix/hipmatrix/internal/text/tomlfile"
	"github.com/hipmatrix/hipmatrix/results"
)

// Limits on a baseline file.
const (
	maxFile   = 1 << 20
	maxCells  = 2_000
	maxPlaces = 1_000_000 // cases times cells
)

// Read reads a baseline file. Errors name the place as path:line.
func Read(path string) (*Baseline, error) {
	text, err := textfile.Read(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the baseline %s: %w; write it with `hipmatrix baseline`", path, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(name, text string) (*Baseline, error) {
	top, err := tomlfile.Decode(name, text)
	if err != nil {
		return nil, err
	}
	top.RequireFormat(Format)
	top.Allow("format", "cases", "cells", "known")
	p := parser{&Baseline{known: map[results.Key]Kind{}, notes: map[string]string{}}, map[string][]cell{}}
	p.cases = sorted(top.Texts("cases"))
	groups := top.Table("cells")
	for _, name := range groups.Keys() {
		p.readGroup(groups, name)
	}
	switch {
	case len(p.cases) == 0 || len(p.cells) == 0:
		top.Fail("", "the baseline needs both cases and cells; write it with `hipmatrix baseline`")
	case len(p.cases)*len(p.cells) > maxPlaces:
		top.Fail("", fmt.Sprintf("a baseline may expect up to %d results", maxPlaces))
	}
	slices.SortFunc(p.cells, func(a, b cell) int { return a.Compare(b.Cell) })
	known := top.Table("known")
	for _, id := range known.Keys() {
		p.readKnown(known, id)
	}
	if err := top.Err(); err != nil {
		return nil, err
	}
	return p.Baseline, nil
}

type parser struct {
	*Baseline
	named map[string][]cell
}

func (p *parser) readGroup(groups tomlfile.Table, name string) {
	fields := groups.Table(name)
	fields.Allow("gpu", "os", "driver", "variant", "build", "rocm", "unsupported", "hosts")
	c := cell{Cell: cellOn(selection.GPUName(cmp.Or(fields.Trimmed("gpu"), name)))}
	c.Driver, c.Variant, c.Build = cmp.Or(fields.Trimmed("driver"), c.Driver), fields.Trimmed("variant"), fields.Trimmed("build")
	c.hosts = hostsOf(fields)
	fields.Check("os", c.OS.UnmarshalText([]byte(fields.Trimmed("os"))))
	if p.named[groupName(name)] != nil {
		groups.Fail(name, fmt.Sprintf("a second table of cells named %.100q", name))
	}
	for _, key := range []string{"rocm", "unsupported"} {
		for _, text := range fields.Texts(key) {
			release, err := results.ParseRelease(text)
			c.ROCm, c.unsupported = release.String(), key == "unsupported"
			switch {
			case fields.Err() != nil:
				return
			case err != nil:
				fields.Fail(key, err.Error())
			case len(p.cells) == maxCells:
				fields.Fail(key, fmt.Sprintf("a baseline may have up to %d cells", maxCells))
			case slices.ContainsFunc(p.cells, func(other cell) bool { return other.Cell == c.Cell }):
				fields.Fail(key, fmt.Sprintf("the cell %.200q is listed twice", c.String()))
			}
			p.cells, p.named[groupName(name)] = append(p.cells, c), append(p.named[groupName(name)], c)
		}
	}
	if p.named[groupName(name)] == nil {
		groups.Fail(name, `these cells have no release: add rocm = ["X.Y.Z"]`)
	}
}

// hostsOf keeps an empty name, which a journal may have.
func hostsOf(fields tomlfile.Table) []string {
	hosts := fields.Verbatim("hosts")
	for i := range hosts {
		hosts[i] = strings.TrimSpace(hosts[i])
	}
	return sorted(hosts)
}

var onGroup = regexp.MustCompile(`(?i)\s+on\s+`)

func (p *parser) readKnown(known tomlfile.Table, key string) {
	id := strings.TrimSpace(key)
	if _, listed := slices.BinarySearch(p.cases, id); !listed && known.Err() == nil {
		known.Fail(key, fmt.Sprintf("the case %.100q is not in the list of cases%s", id, text.Hint(id, p.cases)))
	}
	lines := known.Table(key)
	p.notes[id] = lines.Trimmed("note")
	// A line for one group outranks a line for all, wherever it stands.
	for _, specific := range []bool{false, true} {
		said := map[results.Cell]Kind{}
		for _, where := range lines.Keys() {
			if where == "note" || onGroup.MatchString(where) != specific || lines.Err() != nil {
				continue
			}
			if hint := text.Hint(where, []string{"note"}); hint != "" {
				lines.Fail(where, fmt.Sprintf("unknown key %q%s", where, hint))
			}
			kind := readKind(lines, where)
			for _, c := range p.cellsAt(lines, where) {
				if other, twice := said[c.Cell]; twice && other != kind {
					lines.Fail(where, fmt.Sprintf("another line expects %.100q in %.200q", other, c.String()))
				}
				said[c.Cell], p.known[results.Key{Case: id, Cell: c.Cell}] = kind, kind
			}
		}
	}
}

// cellsAt returns the cells that "RELEASE, RELEASE on GROUP" names.
func (p *parser) cellsAt(lines tomlfile.Table, where string) []cell {
	parts := onGroup.Split(where, 2)
	among := slices.DeleteFunc(slices.Clone(p.cells), func(c cell) bool { return c.unsupported })
	if len(parts) == 2 {
		if among = p.named[groupName(parts[1])]; among == nil {
			among = p.named[selection.GPUName(parts[1])]
		}
		if among == nil {
			lines.Fail(where, fmt.Sprintf("no table of cells is named %.100q%s", parts[1], text.Hint(parts[1], slices.Sorted(maps.Keys(p.named)))))
		}
	}
	var releases []string
	for _, c := range among {
		releases = append(releases, c.ROCm)
	}
	releases, err := selection.Releases(sorted(strings.Split(parts[0], ",")), sorted(releases))
	if err != nil {
		lines.Fail(where, err.Error())
	}
	return slices.DeleteFunc(slices.Clone(among), func(c cell) bool { return !slices.Contains(releases, c.ROCm) })
}

var kindPattern = regexp.MustCompile(`(?is)^\s*(.*?)(?:\s+in\s+(.*?))?\s*$`)

func readKind(lines tomlfile.Table, where string) Kind {
	value, isText := lines.String(where)
	if !isText {
		lines.Fail(where, fmt.Sprintf(`%.100q must be part of a line like "7.2.4" = "fail", with both sides in quotes`, where))
	}
	match := kindPattern.FindStringSubmatch(value)
	kind := Kind{results.Outcome(strings.ToLower(match[1])), match[2]}
	words := []string{string(unknown)}
	for _, outcome := range results.Outcomes() {
		if outcome != results.Error {
			words = append(words, string(outcome))
		}
	}
	switch {
	case !slices.Contains(words, string(kind.Outcome)):
		lines.Fail(where, fmt.Sprintf("%.100q cannot be expected%s; choose from %s", kind.Outcome, text.Hint(match[1], words), strings.Join(words, ", ")))
	case kind != kindOf(kind.Outcome, kind.Call):
		lines.Fail(where, "only a crash or a hang names a call")
	}
	return kind
}
