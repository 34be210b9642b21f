package cases

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var repin = flag.String("repin", "", "comma-separated `ids` of cases that are new, or were changed on purpose")

// pinFile holds each released case's hash, and a digest of its reproducer. Users' stores file results
// under the hash, so a hash that moves makes their results outdated.
const pinFile = "testdata/pins.txt"

func TestReleasedCasesDoNotMove(t *testing.T) {
	pins := map[string]string{}
	for _, c := range All() {
		pins[c.ID] = fmt.Sprintf("%-42s %s %.16x\n", c.ID, c.Hash, sha256.Sum256([]byte(c.Reproducer)))
	}
	text, err := os.ReadFile(pinFile)
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(text)))
	for id := range strings.SplitSeq(*repin, ",") {
		isPin := func(line string) bool { return strings.HasPrefix(line, id+" ") }
		if pins[id] != "" && !slices.ContainsFunc(lines, isPin) {
			lines = append(lines, pins[id])
			slices.Sort(lines) // the comment sorts before every id
		}
	}
	var kept strings.Builder
	for _, line := range lines {
		id, _, _ := strings.Cut(line, " ")
		switch {
		case id == "#":
		case strings.Contains(","+*repin+",", ","+id+","):
			line = pins[id]
		case line != pins[id]:
			t.Errorf("%s has changed or is gone; if that is meant, give -repin %[1]s\n was %s now %s", id, line, pins[id])
		}
		kept.WriteString(line)
	}
	if *repin == "" {
		return
	}
	if err := os.WriteFile(pinFile, []byte(kept.String()), 0o644); err != nil {
		t.Fatal(err)
	}
}
