package cases

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
	"github.com/hipmatrix/hipmatrix/internal/prog"
)

var sizes = flag.Bool("sizes", false, "also run the cases at other sizes, which takes minutes")

// written puts a case's program into a file, and returns its path and its id under `hipmatrix try`.
func written(t *testing.T, folder, name string, program *prog.Program) (path, id string) {
	t.Helper()
	name = strings.ReplaceAll(name, "/", "-")
	path = filepath.Join(folder, name+prog.Extension)
	if err := os.WriteFile(path, program.Write(), 0o644); err != nil {
		t.Fatal(err)
	}
	return path, "try/" + name
}

func TestSentProgramsGiveTheirCasesOutcomes(t *testing.T) {
	testrig.Slow(t)
	folder, known := t.TempDir(), expected(t)
	args, want := []string{"try", "--rocm", "7.2"}, table{}
	for _, d := range definitions() {
		if isSelected(d.id) {
			path, id := written(t, folder, d.id, d.program())
			args, want[id] = append(args, path), known[d.id][3:]
		}
	}
	compare(t, want, measure(t, "virtual:gfx90a", args...))
}

// sizeArguments holds, for each function, which of its arguments count bytes or elements.
var sizeArguments = map[string][]int{
	"hipMalloc": {1}, "hipHostMalloc": {1}, "hipMallocManaged": {1}, "hipMallocAsync": {1}, "hipMallocFromPoolAsync": {1},
	"hipHostRegister": {1}, "hipMemAdvise": {1}, "hipMemPrefetchAsync": {1},
	"hipMemcpy": {2}, "hipMemcpyAsync": {2}, "hipMemcpy2D": {1, 3, 4}, "hipMemcpyPeer": {4},
	"hipMemset": {2}, "hipMemsetAsync": {2}, "hipMemset2D": {1, 3}, "hipMemsetD2D32": {1, 3},
	"hipMemAddressReserve": {1}, "hipMemAddressFree": {1}, "hipMemCreate": {1}, "hipMemMap": {1}, "hipMemUnmap": {1},
	"hipMemSetAccess": {1}, "hipGraphAddMemcpyNode1D": {6}, "hipMemcpy2DAsync": {1, 3, 4},
}

// sizeField matches the fields of structs that count bytes or elements along a row.
var sizeField = regexp.MustCompile(`(pitch|width|xsize)$`)

// resize changes every size in a program, with the offsets and the amounts that it checks.
func resize(program *prog.Program, change func(int64) int64) {
	number := func(e *prog.Expr) {
		if e.Op == prog.Number {
			e.N = change(e.N)
		}
	}
	for step := range program.All() {
		for i := range step.Spans {
			step.Spans[i].Length = change(step.Spans[i].Length)
		}
		for i := range step.Args {
			switch e := &step.Args[i]; {
			case e.Op == prog.Heap || e.Op == prog.Offset:
				number(&e.Args[len(e.Args)-1])
			case step.Action == prog.Call && slices.Contains(sizeArguments[step.Name], i),
				sizeField.MatchString(step.Field), step.Note == "the width",
				step.Relation != "" && e.N >= 1<<20,
				step.Name == "setting" && e.N >= 1<<20:
				number(e)
			}
		}
	}
}

// largestSize returns the largest size in a program, or 0 if it has none.
func largestSize(program *prog.Program) (largest int64) {
	if !slices.ContainsFunc(program.Functions(), func(name string) bool { return sizeArguments[name] != nil }) {
		return 0 // an amount that it checks is then the runtime's own
	}
	resize(program, func(size int64) int64 {
		largest = max(largest, size)
		return size
	})
	return largest
}

// factors returns by what a program's sizes are multiplied; a negative factor divides them. Small sizes grow by
// odd factors, past a page, the runtimes' thresholds for copies and the pools' chunks.
func factors(largest int64) []int64 {
	switch {
	case largest == 0:
		return nil
	case largest <= 16<<10:
		return []int64{7, 1031, (48<<20)/largest | 1}
	case largest <= 32<<20:
		return []int64{7}
	}
	return []int64{-4, 3}
}

// A case that passes must not owe that to its sizes. Cases that exhaust the device or run kernels have no free ones.
func TestPassesDoNotDependOnSizes(t *testing.T) {
	if !*sizes {
		t.Skip("give -sizes")
	}
	folder, known := t.TempDir(), expected(t)
	args, origin := []string{"try"}, map[string]string{}
	for _, d := range definitions() {
		hasKernel := slices.Contains(d.program().Functions(), "hiprtcCreateProgram")
		if !isSelected(d.id) || d.exhausts || hasKernel || !slices.Contains(known[d.id], "pass") {
			continue
		}
		for _, factor := range factors(largestSize(d.program())) {
			program := d.program()
			program.Repeats = 0
			resize(program, func(size int64) int64 { return max(size*factor, size/-factor) })
			path, id := written(t, folder, fmt.Sprintf("%s-x%d", d.id, factor), program)
			args, origin[id] = append(args, path), d.id
		}
	}
	for id, row := range measure(t, "virtual:gfx90a", args...) {
		for release, outcome := range row {
			if known[origin[id]][release] == "pass" && failed(outcome) {
				t.Errorf("%s: %q, but %q at the case's own sizes", id, row, known[origin[id]])
				break
			}
		}
	}
	t.Logf("%d programs", len(origin))
}
