//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/dev/synthetic"
	"github.com/hipmatrix/hipmatrix/results"
)

// releases compares the site of 300 releases with that of 30.
func (b *bench) releases() {
	few, fewBytes := b.reportOn(30)
	many, manyBytes := b.reportOn(300)
	b.atMost("report: time, 300 / 30 releases", many.wall.Seconds()/few.wall.Seconds(), 12,
		fmt.Sprintf("%.1f s against %.1f s", many.wall.Seconds(), few.wall.Seconds()))
	b.atMost("report: size, 300 / 30 releases", float64(manyBytes)/float64(fewBytes), 12,
		fmt.Sprintf("%d MB against %d MB", manyBytes/1e6, fewBytes/1e6))
	b.atMost("report: MB of memory for 300 releases", float64(many.memory)/1e6, 500,
		fmt.Sprintf("%d MB for 30", few.memory/1e6))
}

// reportOn returns the median cost of the site of an invented store, and the site's size in bytes.
func (b *bench) reportOn(releases int) (cost, int64) {
	dir := b.scratch()
	store, site := results.Store{Dir: filepath.Join(dir, "store")}, filepath.Join(dir, "site")
	check(synthetic.Write(store, synthetic.Params{Seed: 1, Nights: 1, Releases: releases, GPUs: 4, Cases: 100}))
	median := medianOf(3, func() cost {
		check(os.RemoveAll(site))
		return b.hipmatrix("report", "--store", store.Dir, "--out", site)
	})
	size := sizeOfTree(site)
	check(os.RemoveAll(dir))
	return median, size
}

// shippedGate times the slowest of three kinds of question to the shipped results.
func (b *bench) shippedGate() {
	var slowest cost
	var question string
	for _, asked := range []string{"hipMallocAsync", "async/zero-size", "--header"} {
		median := medianOf(5, func() cost { return timed(b.command("gate", "--shipped", asked), 1) })
		if median.wall > slowest.wall {
			slowest, question = median, asked
		}
	}
	start := medianOf(5, func() cost { return b.hipmatrix("--version") })
	b.atMost("gate with the shipped results: seconds", slowest.wall.Seconds(), 1,
		fmt.Sprintf("gate %s; --version takes %.3f s", question, start.wall.Seconds()))
}

func medianOf(rounds int, run func() cost) cost {
	var costs []cost
	for range rounds {
		costs = append(costs, run())
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[rounds/2]
}

func sizeOfTree(dir string) (size int64) {
	check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	return size
}
