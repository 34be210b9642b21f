package shortcut

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTheVariableChoosesShortcuts(t *testing.T) {
	for setting, want := range map[string]Allowed{
		"": all, "ALL": all, "none": {}, "off": {}, "memo,": {Memo: true}, "fork, Overlap": {Fork: true, Overlap: true},
	} {
		t.Setenv(Variable, setting)
		if got, err := FromEnvironment(); got != want || err != nil {
			t.Errorf("%q allows %+v (%v), want %+v", setting, got, err, want)
		}
	}
	t.Setenv(Variable, "memo,frok")
	if _, err := FromEnvironment(); err == nil || !strings.Contains(err.Error(), Variable+`="memo,frok"`) {
		t.Errorf("a misspelt name gives %v", err)
	}
}

func TestADamagedMemoIsNotLoadedAndCanBeReplaced(t *testing.T) {
	dir, memo := t.TempDir(), []byte("some\noutput")
	memos := OpenMemos(dir, MaxBytes, false)
	memos.Save(t.Context(), "a", memo)
	path := filepath.Join(dir, memoKind, "a", memoFile)
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			if err := os.WriteFile(path, damaged, 0o644); err != nil {
				t.Fatal(err)
			}
			if got := memos.Load("a"); got != nil {
				t.Fatalf("%q was loaded as %q", damaged, got)
			}
		}
	}
	memos.Save(t.Context(), "a", memo)
	if got := memos.Load("a"); !bytes.Equal(got, memo) {
		t.Errorf("the replaced memo is %q", got)
	}
}

func TestAMemoThatChangesBesideUsersCodeIsNeverReplayed(t *testing.T) {
	dir := t.TempDir()
	other := OpenMemos(dir, MaxBytes, false)
	other.Save(t.Context(), "untouched", []byte("true"))
	other.Save(t.Context(), "changed", []byte("true"))

	run := OpenMemos(dir, MaxBytes, true)
	run.Save(t.Context(), "own", []byte("true"))
	other.Save(t.Context(), "changed", []byte("false"))
	other.Save(t.Context(), "added", []byte("false"))
	expect := func(when string, memos *Memos) {
		for name, want := range map[string]string{"untouched": "true", "own": "true", "changed": "", "added": ""} {
			if got := string(memos.Load(name)); got != want {
				t.Errorf("%s, %s is %q, want %q", when, name, got, want)
			}
		}
	}
	expect("during the run", run)
	run.Close()
	expect("in the next run", OpenMemos(dir, MaxBytes, false))
}

func TestTheLongestUnusedMemoMakesRoom(t *testing.T) {
	dir, memo := t.TempDir(), make([]byte, 1000)
	memos := OpenMemos(dir, 2500, false)
	for i, name := range []string{"used", "unused"} {
		memos.Save(t.Context(), name, memo)
		saved := time.Now().Add(time.Duration(i-2) * time.Hour)
		if err := os.Chtimes(filepath.Join(dir, memoKind, name), saved, saved); err != nil {
			t.Fatal(err)
		}
	}
	memos.Load("used")
	memos.Save(t.Context(), "new", memo)
	for name, want := range map[string]bool{"used": true, "unused": false, "new": true} {
		if kept := memos.Load(name) != nil; kept != want {
			t.Errorf("%s is kept: %t, want %t", name, kept, want)
		}
	}
}
