// Package headers lists the names that HIP's headers declare, without a compiler.
//
// It reads the headers of the host API as a C++17 compiler for Linux and the AMD platform does. Comments,
// NVIDIA's branches and what only device compilers see therefore do not count.
package headers

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Kind says what a name stands for.
type Kind string

// The kinds. A name that is a macro and something else besides has the other kind.
const (
	Macro      Kind = "macro"
	Enumerator Kind = "enumerator"
	Type       Kind = "type"
	// Class is a type that gets fields from a template or a base class. Its fields are not listed.
	Class    Kind = "class"
	Field    Kind = "field"
	Variable Kind = "variable"
	// Inline is a function with its body, and Function one that needs a library to export it.
	Inline   Kind = "inline"
	Function Kind = "function"
)

// Names holds what headers declare at file scope, and fields as "hipMemPoolProps.location.id".
// A type's fields are listed under each of its names: its tag, its typedefs, and the macros that stand for it.
type Names map[string]Kind

// maxNames is far above the few thousand names of a release.
const maxNames = 200_000

var (
	requiredFiles = []string{"hip/hip_runtime.h", "hip/hip_runtime_api.h", "hip/hip_ext.h", "hip/hiprtc.h"}
	// Earlier releases declare the contents of these in the required files.
	optionalFiles = []string{"hip/hip_gl_interop.h"}
)

// Read lists the names in the folder that holds hip/. It fails on anything that it cannot follow,
// because a list with a gap would say that the release lacks a name.
func Read(include fs.FS) (Names, error) {
	p := newPreprocessor(include)
	for _, file := range slices.Concat(requiredFiles, optionalFiles) {
		if slices.Contains(optionalFiles, file) && !p.exists(file) {
			continue
		}
		if err := p.readFile(file); err != nil {
			return nil, err
		}
	}
	found, err := parse(p.output)
	if err != nil {
		return nil, err
	}
	for name, definition := range p.macros {
		if definition.predefined || found.names[name] != "" {
			continue
		}
		found.names[name] = Macro
		if meaning, err := p.expand([]string{name}, nil); err == nil && len(meaning) == 1 {
			found.addFields(name, found.records[meaning[0]])
		}
	}
	if len(found.names) > maxNames {
		return nil, fmt.Errorf("the headers declare more than %d names", maxNames)
	}
	return found.names, nil
}

// Has reports whether the headers declare a name. The answer is not known if there
// are no names at all, or if the name would be a field of a [Class].
func (n Names) Has(name string) (declared, known bool) {
	if n[name] != "" {
		return true, true
	}
	for i, letter := range name {
		if letter == '.' && n[name[:i]] == Class {
			return false, false
		}
	}
	return false, len(n) > 0
}

// formatLine starts a packed list. Its number changes with the choice of headers or of what
// counts as a name, since lists that were made by different rules cannot be compared.
const formatLine = "names 1\n"

// maxUnpacked bounds what a journal from elsewhere can make a reader hold.
const maxUnpacked = 16 << 20

// Pack returns the names as a journal stores them: sorted lines of "NAME KIND", in gzip and base64.
func (n Names) Pack() string {
	if len(n) == 0 {
		return ""
	}
	lines := []byte(formatLine)
	for _, name := range slices.Sorted(maps.Keys(n)) {
		lines = fmt.Appendf(lines, "%s %s\n", name, n[name])
	}
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	_, _ = zipped.Write(lines) // A buffer takes everything.
	_ = zipped.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

// unpacked maps packed lists to their Names. All cells of a runtime hold the same list.
var unpacked sync.Map

// Unpack is the reverse of [Names.Pack]. The result is shared, and must not be changed.
func Unpack(packed string) (Names, error) {
	if packed == "" {
		return nil, nil
	}
	if names, seen := unpacked.Load(packed); seen {
		return names.(Names), nil
	}
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return nil, fmt.Errorf("the list of names is damaged: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(zipped, maxUnpacked))
	if err != nil {
		return nil, fmt.Errorf("the list of names is damaged: %w", err)
	}
	if len(data) == maxUnpacked {
		return nil, fmt.Errorf("the list of names is longer than %d MiB", maxUnpacked>>20)
	}
	lines, current := strings.CutPrefix(string(data), formatLine)
	if !current {
		return nil, errors.New("the list of names is in the format of another release of hipmatrix")
	}
	names := Names{}
	for line := range strings.Lines(lines) {
		name, kind, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		names[name] = Kind(kind)
	}
	unpacked.Store(packed, names)
	return names, nil
}
