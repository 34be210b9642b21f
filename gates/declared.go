package gates

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/rocm/headers"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// This file answers "symbol:NAME" from the names in each release's headers.

const unreadHeaders = "the names in its headers are not known; `hipmatrix run` reads them"

// fieldSeparators turns the other ways to write a field into the one that the lists use.
var fieldSeparators = strings.NewReplacer("::", ".", "->", ".")

// lookUp states as results which builds have a name, and words that as a claim. The library decides about a
// function, since a prototype alone does not link. The headers decide about everything else.
func lookUp(m *results.Matrix, name string) (claim string, all []results.Result, err error) {
	all, err = exports(m, name)
	if err == nil {
		return "The runtime exports " + name, all, nil
	}
	name = fieldSeparators.Replace(name)
	all = declarations(m, name)
	if slices.ContainsFunc(all, func(r results.Result) bool { return r.Outcome == results.Pass }) {
		return "The headers declare " + name, all, nil
	}
	return "", nil, err
}

// declarations states as results which builds declare a name.
// Headers are the same for any GPU, so the results name none.
func declarations(m *results.Matrix, name string) []results.Result {
	var all []results.Result
	listed := map[results.Key]bool{}
	for _, cell := range m.Cells {
		if !showsBuild(cell.Cell) {
			continue
		}
		result := results.Result{
			Cell:     results.Cell{ROCm: cell.ROCm, Build: cell.Build, Runtime: results.HIP, OS: cell.OS},
			Identity: results.Identity{HIPVersion: cell.HIPVersion},
		}
		result.Outcome, result.Reason = declaration(cell.Declared, name)
		result.Time = cell.Time
		if key := (results.Key{Case: string(result.Outcome), Cell: result.Cell}); !listed[key] {
			listed[key] = true
			all = append(all, result)
		}
	}
	return all
}

// declaration says what one packed list of names knows of a name.
func declaration(packed, name string) (outcome results.Outcome, reason string) {
	names, err := headers.Unpack(packed)
	switch declared, known := names.Has(name); {
	case err != nil:
		return results.Skip, err.Error()
	case len(names) == 0:
		return results.Skip, unreadHeaders
	case !known:
		return results.Skip, "the fields that come from a template or a base class are not known"
	case names[name] == headers.Function:
		return results.Skip, "it is a function there, and not among the exported ones"
	case declared:
		return results.Pass, ""
	default:
		return results.Missing, ""
	}
}

// unknownName returns the error for a name that no build was seen to have, with the nearest names that some do.
func unknownName(m *results.Matrix, name string, exported []string) error {
	declared := headers.Names{}
	read, merged := map[string]bool{}, map[string]bool{}
	for _, cell := range m.Cells {
		if cell.Runtime != results.HIP {
			continue
		}
		names, _ := headers.Unpack(cell.Declared) // A damaged list counts as none.
		read[cell.ROCm] = read[cell.ROCm] || len(names) > 0
		if !merged[cell.Declared] {
			merged[cell.Declared] = true
			maps.Copy(declared, names)
		}
	}
	if declared[name] == headers.Function {
		return fmt.Errorf("no measured release exports %q, although headers declare it", name)
	}
	if _, known := declared.Has(fieldSeparators.Replace(name)); !known && len(declared) > 0 {
		return fmt.Errorf(
			"it is not known which releases have %q: the fields of templates and derived classes are not read", name)
	}
	candidates := slices.Sorted(maps.Keys(declared))
	hint := text.Hint(name, slices.Concat(exported, candidates))
	if fields := fieldsCalled(name, candidates); len(fields) > 0 {
		hint = "; write a field with its type, as in " + strings.Join(fields, " or ")
	}
	maps.DeleteFunc(read, func(_ string, known bool) bool { return known })
	if unread := slices.SortedFunc(maps.Keys(read), results.CompareReleases); len(unread) > 0 {
		return fmt.Errorf("no measured release exports %q%s, and it is not known "+
			"whether the headers of %s declare it: `hipmatrix run` reads them", name, hint, list(unread))
	}
	return fmt.Errorf("no measured release exports %q, or declares it in the headers of its host API%s", name, hint)
}

// fieldsCalled returns the first few fields of that name.
func fieldsCalled(field string, names []string) []string {
	const most = 3
	var found []string
	for _, name := range names {
		if _, path, _ := strings.Cut(name, "."); path == field && path != "" && len(found) < most {
			found = append(found, name)
		}
	}
	return found
}
