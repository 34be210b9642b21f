package bundle

import (
	"cmp"
	"debug/elf"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// searchedFolders are those of an installation in which a cell's loader looks, in its order.
var searchedFolders = []string{"lib", "lib/rocm_sysdeps/lib", "lib64"}

const loaderName = "ld-linux-x86-64.so.2"

// libraries finds the libraries of an installation that are really loaded, and marks them as kept.
type libraries struct {
	in installation
	// places holds the file or link for each file name.
	places map[string]string
	// headers holds what each kept file says of itself.
	headers map[string]header
	// lacking are the libraries that are needed, and that the installation does not hold.
	lacking []string
}

// header is what the dynamic loader reads of a file.
type header struct {
	soname   string
	needed   []string
	versions []elf.DynamicVersionNeed
}

// readHeader returns false for a file that the loader would refuse. Its message then reaches the user from the cell.
func readHeader(file string) (header, bool) {
	library, err := elf.Open(file)
	if err != nil {
		return header{}, false
	}
	defer library.Close()
	var h header
	if sonames, _ := library.DynString(elf.DT_SONAME); len(sonames) > 0 && !strings.ContainsAny(sonames[0], `/\`) {
		h.soname = sonames[0]
	}
	h.needed, _ = library.ImportedLibraries()
	h.versions, _ = library.DynamicVersionNeeds()
	return h, true
}

func newLibraries(in installation) *libraries {
	l := &libraries{in: in, places: map[string]string{}, headers: map[string]header{}}
	names := slices.Concat(slices.Collect(maps.Keys(in.files)), slices.Collect(maps.Keys(in.links)))
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	for _, name := range names {
		_, isFile := in.files[l.fileOf(name)]
		if isFile && isLibrary(name) && l.places[path.Base(name)] == "" {
			l.places[path.Base(name)] = name
		}
	}
	if l.places[loaderName] != "" {
		l.keepMatching(glibcLibrary())
	} else {
		maps.DeleteFunc(l.places, func(name, _ string) bool { return glibcLibrary().MatchString(name) })
	}
	return l
}

// rank puts the searched folders first, and then the shallow ones: lib/asan holds second copies of the libraries.
func rank(name string) int {
	if i := slices.Index(searchedFolders, path.Dir(name)); i >= 0 {
		return i
	}
	return len(searchedFolders) + strings.Count(name, "/")
}

func (l *libraries) fileOf(name string) string { return cmp.Or(l.in.links[name], name) }

// keepMatching keeps the libraries whose file names match, and all that they need.
func (l *libraries) keepMatching(pattern *regexp.Regexp) {
	for _, name := range slices.Sorted(maps.Keys(l.places)) {
		if pattern.MatchString(name) {
			l.keepLibrary(name)
		}
	}
}

func (l *libraries) keepLibrary(name string) {
	place := l.places[name]
	if place == "" {
		l.lacking = append(l.lacking, name)
		return
	}
	file := l.fileOf(place)
	l.keepFile(file)
	l.makeFindable(name, file)
	if soname := l.headers[file].soname; soname != "" {
		l.makeFindable(soname, file)
	}
}

// keepFile keeps a library or a program, and all that it needs.
func (l *libraries) keepFile(file string) {
	l.in.files[file] = true
	if _, seen := l.headers[file]; seen {
		return
	}
	h, isELF := readHeader(l.in.path(file))
	if !isELF {
		return
	}
	l.headers[file] = h
	for _, name := range h.needed {
		l.keepLibrary(name)
	}
}

// makeFindable gives a library a link in lib, unless the loader finds it by that name already.
// Packages leave some of these links to their installation scripts, and wheels can hold none.
func (l *libraries) makeFindable(name, file string) {
	if !slices.Contains(searchedFolders, path.Dir(l.places[name])) {
		l.places[name] = "lib/" + name
		l.in.links["lib/"+name] = file
	}
}

// addNamesForLinking lets -lamdhip64 and -lhiprtc find their libraries.
func (l *libraries) addNamesForLinking() {
	for _, file := range slices.Sorted(maps.Keys(l.headers)) {
		name, _, _ := strings.Cut(path.Base(file), ".so")
		if hipLibrary().MatchString(path.Base(file)) || name == "libhiprtc" {
			l.makeFindable(name+".so", file)
		}
	}
}

// core returns the files of HIP, ROCr and comgr.
func (l *libraries) core() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.headers)), func(file string) bool {
		return !coreLibrary().MatchString(path.Base(file))
	})
}

// systemVersions returns the versions of symbols that the kept files expect of libraries that are not among them.
func (l *libraries) systemVersions() []string {
	found := map[string]bool{}
	for _, h := range l.headers {
		for _, library := range h.versions {
			for _, version := range library.Needs {
				if l.places[library.Name] == "" {
					found[version.Dep] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
