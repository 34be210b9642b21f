package unpack

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Links holds the targets of an archive's links, by their names. One that starts with '/' counts from the folder's top.
type Links map[string]string

// maxHops is how many links a path may pass through, as in Linux.
const maxHops = 40

func (f *Folder) addLink(name string, m member) error {
	target := withSlashes(m.target)
	if isAbsolute(target) && (m.isHard || !f.IsRoot) {
		return leavingLink(name, m.target)
	}
	if m.isHard {
		target = "/" + target
	}
	if f.Links == nil {
		f.Links = Links{}
	}
	f.Links[name] = target
	if f.Links.leaves(name) {
		return leavingLink(name, m.target)
	}
	return nil
}

// leaves reports whether a link leads out of the folder. The folder that it lies in may itself be a link.
func (l Links) leaves(name string) bool {
	way := l[name]
	if !path.IsAbs(way) {
		way = path.Dir(name) + "/" + way
	}
	_, inside := l.Resolve(way)
	return !inside
}

func leavingLink(name, target string) error {
	return refusal{fmt.Errorf("the link %.200q leaves the folder: it leads to %.200q", name, target)}
}

// Check refuses links that leave the folder only through others that came later.
func (l Links) Check() error {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if l.leaves(name) {
			return leavingLink(name, l[name])
		}
	}
	return nil
}

// Resolve returns the name that a path has once every link in it is followed, and whether it stays inside the folder.
// Links that go round in a circle lead to "".
func (l Links) Resolve(name string) (resolved string, inside bool) {
	resolved = "."
	rest := strings.Split(name, "/")
	for hops := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		target, isLink := l[next]
		switch {
		case next == "..":
			return "", false
		case !isLink:
			resolved = next
			continue
		case hops == maxHops:
			return "", true
		case path.IsAbs(target):
			resolved = "."
		}
		hops++
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, true
}
