package corpus

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/script"
)

func TestAFullCorpusTakesOnlyWhatIsNewAndDropsItsOldest(t *testing.T) {
	dir := t.TempDir()
	for number := 1; number <= Limit; number++ {
		content := fmt.Sprintf(`{"format": 1, "number": %d, "reached": ["point %[1]d"]}`, number)
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%08d.json", number)), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Open(dir, func(warning string) { t.Error(warning) })
	if err != nil {
		t.Fatal(err)
	}
	program := script.Script{Ops: []script.Op{{ID: 1, Name: "hipMalloc"}}}
	for _, point := range []string{"point 7", "a new point", "a new point"} {
		if err := c.Offer(program, []string{point}); err != nil {
			t.Fatal(err)
		}
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	if c.Len() != Limit || c.Taken() != Limit+1 || len(files) != Limit || files[0].Name() != "00000002.json" {
		t.Errorf("it holds %d of %d programs, in %d files from %s on", c.Len(), c.Taken(), len(files), files[0].Name())
	}
}

func TestAProgramIsPickedFromItsFile(t *testing.T) {
	dir := t.TempDir()
	c, err := Open(dir, func(warning string) { t.Error(warning) })
	if err != nil {
		t.Fatal(err)
	}
	program := script.Script{Ops: []script.Op{{ID: 1, Name: "hipMalloc", Picks: map[string]string{"size": "64"}}}}
	if err := c.Offer(program, []string{"a point"}); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	if got := c.Pick(random); !reflect.DeepEqual(got, program) {
		t.Errorf("it gives %+v", got)
	}
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if got := c.Pick(random); len(got.Ops) != 0 {
		t.Errorf("without the file it gives %+v", got)
	}
}
