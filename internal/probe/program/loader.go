package program

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
)

// LibraryVariable tells a built program which libamdhip64 to load.
const LibraryVariable = "HIPMATRIX_LIBRARY"

// systemLink is the folder beside a built program in which it looks for the C and C++ libraries first.
const systemLink = ".system"

// UseLoader prepares a built program, which will be written into dir, to start under the dynamic loader and the
// libraries of another system's root. It returns the program with that loader as its own. Running the loader by
// hand would not do: /proc/self/exe would be the loader, and the program could not start itself again.
func UseLoader(program []byte, loader, dir string) ([]byte, error) {
	file, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return nil, fmt.Errorf("reading the built program: %w", err)
	}
	index := slices.IndexFunc(file.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP })
	if index < 0 {
		return nil, errors.New("the program is linked statically, so it cannot load the runtime")
	}
	var header elf.Header64
	if _, err := binary.Decode(program, file.ByteOrder, &header); err != nil {
		return nil, err
	}
	// Linux reads the loader's name from the file, so it can follow the program's last byte.
	changed := slices.Concat(program, []byte(loader), []byte{0})
	entry := changed[header.Phoff+uint64(index)*uint64(header.Phentsize):]
	const offsetField, sizeField = 8, 32
	file.ByteOrder.PutUint64(entry[offsetField:], uint64(len(program)))
	file.ByteOrder.PutUint64(entry[sizeField:], uint64(len(loader)+1))
	return changed, os.Symlink(filepath.Dir(loader), filepath.Join(dir, systemLink))
}

// LoaderVariables go with UseLoader. They tell the tracer to keep LD_LIBRARY_PATH and LD_PRELOAD, which must have
// these values, from the host's own programs that it starts.
func LoaderVariables(libraryPath, preload string) []string {
	return []string{"HIPMATRIX_LOADED=1", "HIPMATRIX_LIBRARY_PATH=" + libraryPath, "HIPMATRIX_PRELOAD=" + preload}
}

// addLibraries adds to a program's files those of the libraries that it needs. They are given as paths, by soname.
func addLibraries(built wire.Built, libraries map[string]string) error {
	file, err := elf.NewFile(bytes.NewReader(built.Binary))
	if err != nil {
		return fmt.Errorf("reading the built program: %w", err)
	}
	needed, err := file.ImportedLibraries()
	for _, soname := range needed {
		if path := libraries[soname]; path != "" && err == nil {
			built.Files[soname], err = os.ReadFile(path)
		}
	}
	return err
}

// WriteFiles writes files, by their paths below dir.
func WriteFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("a file is named %q, which is outside its folder", name)
		}
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}
