//go:build unix

package folder

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

func TestAMirrorAndTheDigestFollowTheProject(t *testing.T) {
	dir, mirror := t.TempDir(), t.TempDir()
	project := Folder{Dir: dir, Skip: []string{filepath.Join(dir, "results")}, SkipBuilds: true}
	last := ""
	for _, step := range []struct {
		script, copied string
		changes        bool
	}{
		{"mkdir src; echo 1 >src/a; echo 1 >b", "./b ./src ./src/a", true},
		{"touch b; mkdir .git results build hipmatrix-store; touch build/CMakeCache.txt baseline.toml; mkfifo pipe", "", false},
		{"echo 2 >src/a", "./src/a", true},
		{"chmod +x b", "./b", true},
		{"rm -r src; ln -s b src", "./src", true},
	} {
		shell(t, dir, step.script)
		shell(t, mirror, "find . -exec touch -h -t 200001010000 {} +")
		digest, err := project.Digest()
		if err == nil {
			err = project.Mirror(mirror)
		}
		if err != nil {
			t.Fatal(err)
		}
		copied := shell(t, mirror, "find . -mindepth 1 -mtime -1 | sort")
		if step.copied == "./src/a" {
			copied = strings.TrimPrefix(copied, "./src ") // its folder has changed with it
		}
		ofMirror, _ := Folder{Dir: mirror}.Digest()
		if copied != step.copied || (digest != last) != step.changes || ofMirror != digest {
			t.Errorf("after %q, it copied %q and the digest went from %s to %s (the mirror's is %s)",
				step.script, copied, last, digest, ofMirror)
		}
		last = digest
	}
}

func TestAProjectPastTheLimitIsRefusedUnread(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "touch large")
	if err := os.Truncate(filepath.Join(dir, "large"), 1000*MaxBytes); err != nil {
		t.Fatal(err)
	}
	if _, err := (Folder{Dir: dir}).Digest(); err == nil || !strings.Contains(err.Error(), "1024 MiB") {
		t.Errorf("got %v", err)
	}
}
