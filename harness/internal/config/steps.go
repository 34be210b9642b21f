package config

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
	"github.com/hipmatrix/hipmatrix/results"
)

func isSteps(path string) bool { return strings.EqualFold(filepath.Ext(path), prog.Extension) }

// readSteps reads a written program of steps as the case try/NAME. Its reproducer is the same program in C++.
func readSteps(path string, o ProgramOptions) (Program, error) {
	if len(o.Expect)+len(o.Reject)+len(o.Flags)+len(o.Args)+len(o.With) > 0 || o.Timeout > 0 {
		return Program{}, fmt.Errorf("%s is a program of steps, which makes its own checks and is not compiled: "+
			"give it no patterns, flags, arguments, other files or timeout", path)
	}
	written, err := textfile.Read(path, prog.MaxBytes)
	if err != nil {
		return Program{}, err
	}
	steps, err := prog.Read([]byte(written))
	if err != nil {
		return Program{}, fmt.Errorf("%s: %w", path, err)
	}
	file := filepath.Base(path)
	return Program{File: file, Steps: steps.Write(), Case: results.Case{
		ID:    selection.TryPrefix + notInID.ReplaceAllString(strings.TrimSuffix(file, filepath.Ext(file)), "-"),
		Claim: "every step of " + file + " holds", Source: file, Layer: results.LayerRuntime, Functions: steps.About,
		Repeats: steps.Repeats, Reproducer: steps.Source(), Hash: steps.Hash(),
	}}, nil
}
