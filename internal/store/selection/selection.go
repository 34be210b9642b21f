// Package selection matches the --case, --rocm and --gpu flags against what
// exists. A flag that matches nothing is an error that suggests the nearest.
package selection

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// TryPrefix starts the id of a case that came from `hipmatrix try`.
const TryPrefix = "try/"

// Tried reports whether a case came from `hipmatrix try`, and so is in no suite.
func Tried(id string) bool { return strings.HasPrefix(id, TryPrefix) }

// Cases returns the ids that the patterns match, in the order of known; all of
// them if there is no pattern. A pattern is an id, an area, or a glob in which
// * also matches the slash.
func Cases(patterns, known []string) ([]string, error) {
	flat := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", "\x00") }
	return matching(patterns, known, "case", func(pattern string) (func(string) bool, error) {
		glob := flat(strings.TrimSuffix(strings.TrimSpace(pattern), "/"))
		if _, err := path.Match(glob, ""); err != nil {
			return nil, fmt.Errorf("the case pattern %q is malformed: check its brackets", pattern)
		}
		return func(id string) bool {
			matched, _ := path.Match(glob, flat(id))
			return matched || strings.HasPrefix(flat(id), glob+"\x00")
		}, nil
	})
}

// Releases returns the known releases that the patterns name; all of them if there is no pattern. X.Y stands for
// every patch. A release that is not among the known ones stands for its nightlies and release candidates.
func Releases(patterns, known []string) ([]string, error) {
	return matching(patterns, known, "release", func(pattern string) (func(string) bool, error) {
		wanted, err := results.ParseRelease(pattern)
		covers := func(text string) bool {
			release, err := results.ParseRelease(text)
			return err == nil && wanted.Covers(release)
		}
		if slices.ContainsFunc(known, covers) {
			return covers, err
		}
		return func(text string) bool {
			release, err := results.ParseRelease(text)
			return err == nil && wanted.Covers(release.Final())
		}, err
	})
}

// GPUs returns the known GPU names that the patterns name; all of them if there is no pattern.
func GPUs(patterns, known []string) ([]string, error) {
	return matching(patterns, known, "GPU", func(pattern string) (func(string) bool, error) {
		wanted := GPUName(pattern)
		return func(name string) bool { return GPUName(name) == wanted }, nil
	})
}

// Systems returns the known operating systems that the patterns name; all of them if there is no pattern.
func Systems(patterns, known []string) ([]string, error) {
	return matching(patterns, known, "measured system", func(pattern string) (func(string) bool, error) {
		wanted, err := results.ParseOS(pattern)
		return func(name string) bool { return name == wanted.String() }, err
	})
}

// Plain is the name under which the cells without a variant are selected.
const Plain = "none"

// Variants returns the known variants that the patterns name; all of them if there is no pattern.
func Variants(patterns, known []string) ([]string, error) {
	return matching(patterns, known, "variant", func(pattern string) (func(string) bool, error) {
		return func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(pattern)) }, nil
	})
}

var archFeature = regexp.MustCompile(`:(sramecc|xnack)[+-]?`)

// GPUName gives a GPU's name in its one spelling: lower case, without spaces
// and features such as ":xnack-", and with its profiles sorted.
func GPUName(text string) string {
	name := strings.ToLower(strings.Join(strings.Fields(text), ""))
	parts := strings.Split(archFeature.ReplaceAllString(name, "+"), "+")
	profiles := slices.DeleteFunc(parts[1:], func(part string) bool { return part == "" })
	slices.Sort(profiles)
	return strings.Join(append(parts[:1], slices.Compact(profiles)...), "+")
}

func matching(patterns, known []string, kind string, compile func(string) (func(string) bool, error)) ([]string, error) {
	wanted := map[string]bool{}
	for _, pattern := range patterns {
		matches, err := compile(pattern)
		if err != nil {
			return nil, err
		}
		found := false
		for _, name := range known {
			if matches(name) {
				wanted[name], found = true, true
			}
		}
		if !found {
			return nil, noMatch(kind, pattern, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(known), func(name string) bool { return len(patterns) > 0 && !wanted[name] }), nil
}

func noMatch(kind, pattern string, known []string) error {
	const listable = 20
	message := fmt.Sprintf("no %s matches %q%s", kind, pattern, text.Hint(pattern, known))
	var distinct []string
	for _, name := range known {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	if len(distinct) > 0 && len(distinct) <= listable {
		message += "; there are " + strings.Join(distinct, ", ")
	}
	return fmt.Errorf("%s", message)
}
