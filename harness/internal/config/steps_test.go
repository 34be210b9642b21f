package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadingSteps(t *testing.T) {
	const free = `{"format": 1, "repeats": 3, "steps": [{"do": "call", "name": "hipFree", "args": [{"op": "null"}]}]}`
	read := func(name, text string, options ProgramOptions) (Program, error) {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return ReadProgram(path, options)
	}
	clean, err := read("free.steps", free, ProgramOptions{})
	if err != nil || clean.ID != "try/free" || clean.Repeats != 3 || !strings.Contains(clean.Reproducer, "OK(hipFree(nullptr));") {
		t.Fatalf("got %+v, %v", clean, err)
	}
	saved, err := read("free.STEPS", "\ufeff"+free+"\r\n", ProgramOptions{})
	if err != nil || saved.Hash != clean.Hash || string(saved.Steps) != string(clean.Steps) {
		t.Errorf("as an editor on Windows saves it: got %+v, %v", saved, err)
	}
	_, err = read("free.steps", free, ProgramOptions{Reject: []string{"wrong"}})
	if err == nil || !strings.Contains(err.Error(), "give it no patterns") {
		t.Errorf("with a pattern: got %v", err)
	}
	_, err = read("bad.steps", `{"format": 1, "steps": [{"do": "dance"}]}`, ProgramOptions{})
	if err == nil || !strings.Contains(err.Error(), `bad.steps: step 1: "dance" is no action`) {
		t.Errorf("with a bad step: got %v", err)
	}
}
