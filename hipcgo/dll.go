package hipcgo

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

func isDLL(path string) bool { return strings.EqualFold(filepath.Ext(path), ".dll") }

var (
	// runtimeDLL and compilerDLL give the major version in a name. The compiler of HIP 6.2 is hiprtc0602.dll.
	runtimeDLL  = lazyregexp.New(`(?i)^amdhip64_(\d+)\.dll$`)
	compilerDLL = lazyregexp.New(`(?i)^hiprtc0?(\d+)\d\d\.dll$`)
)

// compilerBesideDLL is compilerBeside for Windows. A folder with several candidates, such as one that
// applications have copied theirs into, does not tell which one belongs to the runtime.
func compilerBesideDLL(runtime string) string {
	major := runtimeDLL().FindStringSubmatch(filepath.Base(runtime))
	entries, _ := os.ReadDir(filepath.Dir(runtime))
	var candidates []string
	for _, entry := range entries {
		match := compilerDLL().FindStringSubmatch(entry.Name())
		if match != nil && (major == nil && match[1] == "5" || major != nil && match[1] == major[1]) {
			candidates = append(candidates, filepath.Join(filepath.Dir(runtime), entry.Name()))
		}
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}

// dllSymbols is Symbols for a Windows library.
func dllSymbols(path string) ([]string, error) {
	exported, err := exportedNames(path)
	if err != nil {
		return nil, fmt.Errorf("reading the symbols of %s: %w", path, err)
	}
	var names []string
	for _, symbol := range exported {
		// Microsoft's compiler spells a C++ function like "?hipFree@@YA?AW4hipError_t@@PEAX@Z".
		name, _, _ := strings.Cut(strings.TrimPrefix(symbol, "?"), "@@")
		if strings.HasPrefix(name, "hip") && !strings.Contains(name, "@") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

var errExports = errors.New("its table of exports is damaged")

// exportedNames reads a library's table of exports, which package pe does not.
func exportedNames(path string) ([]string, error) {
	file, err := pe.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header, is64Bit := file.OptionalHeader.(*pe.OptionalHeader64)
	if !is64Bit {
		return nil, errors.New("it is not a 64-bit library")
	}
	table := header.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress
	if table == 0 {
		return nil, nil
	}
	from, err := sectionAround(file, table)
	if err != nil {
		return nil, err
	}
	const countOffset, namesOffset, directorySize = 24, 32, 40
	directory := from(table)
	if len(directory) < directorySize {
		return nil, errExports
	}
	count := int(binary.LittleEndian.Uint32(directory[countOffset:]))
	addresses := from(binary.LittleEndian.Uint32(directory[namesOffset:]))
	if len(addresses) < 4*count {
		return nil, errExports
	}
	var names []string
	for address := range slices.Chunk(addresses[:4*count], 4) {
		name, _, terminated := bytes.Cut(from(binary.LittleEndian.Uint32(address)), []byte{0})
		if !terminated {
			return nil, errExports
		}
		names = append(names, string(name))
	}
	return names, nil
}

// sectionAround reads the section that holds an address. It returns a function that gives
// the section's bytes from any address on, or none for an address outside it.
func sectionAround(file *pe.File, address uint32) (func(uint32) []byte, error) {
	for _, section := range file.Sections {
		if address-section.VirtualAddress >= section.Size {
			continue
		}
		data, err := section.Data()
		return func(start uint32) []byte { return data[min(int(start-section.VirtualAddress), len(data)):] }, err
	}
	return nil, errExports
}
