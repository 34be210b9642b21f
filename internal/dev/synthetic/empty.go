package synthetic

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hipmatrix/hipmatrix/internal/prog"
)

// EmptyProgram is the file in which EmptyCases keeps its program.
const EmptyProgram = "empty" + prog.Extension

// EmptyCases writes a configuration into a folder, and returns its path. Its cases, from
// empty/0000 on, each send the probe a program without steps, so they cost only what the rig costs.
func EmptyCases(dir string, count int) (string, error) {
	text := []byte("format = 1\n")
	for i := range count {
		text = fmt.Appendf(text, "[[case]]\nid = 'empty/%04d'\nfile = '%s'\n", i, EmptyProgram)
	}
	path := filepath.Join(dir, "matrix.toml")
	return path, errors.Join(
		os.WriteFile(filepath.Join(dir, EmptyProgram), new(prog.Program).Write(), 0o644),
		os.WriteFile(path, text, 0o644))
}
