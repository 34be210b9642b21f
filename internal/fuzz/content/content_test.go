package content

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func flat(b Bytes) (values []Value) {
	for _, run := range b {
		values = append(values, slices.Repeat([]Value{run.Value}, int(run.Length))...)
	}
	return values
}

func TestRunsAgreeWithAnArray(t *testing.T) {
	const size = 40
	random := rand.New(rand.NewPCG(1, 1))
	runs, array := Of(size, Unwritten), slices.Repeat([]Value{Unwritten}, size)
	for range 2000 {
		length := random.Int64N(size/2 + 1)
		to, from := random.Int64N(size-length+1), random.Int64N(size-length+1)
		part := runs.Read(from, length)
		if !slices.Equal(flat(part), array[from:from+length]) {
			t.Fatalf("%d bytes from %d of %v are %v", length, from, runs, part)
		}
		if random.IntN(2) == 0 {
			part = Repeat([]byte{1, byte(random.IntN(3))}, length/2)
		}
		runs = runs.Write(to, part)
		copy(array[to:], flat(part))
		if !slices.Equal(flat(runs), array) || len(runs) != len(slices.Compact(slices.Clone(array))) {
			t.Fatalf("%v is not the shortest form of %v", runs, array)
		}
	}
}
