package prog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Format is the version of the written form, which is JSON.
const Format = 1

// MaxBytes is the size of the largest written program that Read takes.
const MaxBytes = 4 << 20

// Extension ends the name of a file that holds a written program.
const Extension = ".steps"

type file struct {
	Format int `json:"format"`
	Program
}

// Write returns p in the form that Read takes.
func (p *Program) Write() []byte {
	data, err := json.Marshal(file{Format, *p})
	if err != nil {
		panic(err) // a Program holds only numbers, text and lists
	}
	return append(data, '\n')
}

// Read returns the program that data holds, once it has passed Validate.
func Read(data []byte) (*Program, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("a program of steps may have %d MiB, and this one has more", MaxBytes>>20)
	}
	// The version comes first, since a later format may have fields that this one lacks.
	var head struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, notAProgram(data, err)
	}
	switch {
	case head.Format > Format:
		return nil, fmt.Errorf("the program has format %d, which needs a newer hipmatrix", head.Format)
	case head.Format < 1:
		return nil, errors.New(`not a program of steps: it has no "format"`)
	}
	var whole file
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&whole); err != nil {
		return nil, notAProgram(data, err)
	}
	if err := whole.Validate(); err != nil {
		return nil, err
	}
	return &whole.Program, nil
}

func notAProgram(data []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return fmt.Errorf("not a program of steps: line %d: %w", line, err)
	}
	return fmt.Errorf("not a program of steps: %w", err)
}
