package plan

import (
	"fmt"
	"strconv"
	"strings"
)

// Shard is the Index-th of Count parts of a plan, counted from 1. The zero value is the whole.
type Shard struct {
	Index, Count int
}

// ParseShard reads "I/N", or "" for the whole.
func ParseShard(text string) (Shard, error) {
	if text == "" {
		return Shard{}, nil
	}
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(first))
	count, countErr := strconv.Atoi(strings.TrimSpace(second))
	if indexErr != nil || countErr != nil || index < 1 || index > count {
		return Shard{}, fmt.Errorf("--shard %q: write I/N with I from 1 to N, such as 2/4", text)
	}
	return Shard{index, count}, nil
}

// of returns a run of neighbouring cells, so that a runner downloads few releases.
func (s Shard) of(cells []Cell) []Cell {
	if s.Count == 0 {
		return cells
	}
	var part []Cell
	for i, cell := range cells {
		if i*s.Count/len(cells) == s.Index-1 {
			part = append(part, cell)
		}
	}
	return part
}
