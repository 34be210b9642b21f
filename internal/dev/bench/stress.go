//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

// stress compares runs on an oversubscribed machine with a quiet one, and kills runs at random.
func (b *bench) stress() {
	const runs, oversubscription, kills = 5, 4, 50
	quietRun, quiet := b.runArch()
	ctx, stop := context.WithCancel(context.Background())
	for range oversubscription * runtime.GOMAXPROCS(0) {
		check(child.Command(ctx, "sh", "-c", "while :; do :; done").Start())
	}
	for i := range runs {
		run, loaded := b.runArch()
		differing := 0
		for j, r := range loaded { // both are sorted, and have a row for every case and cell
			if !r.SameAs(quiet[j].Finding) {
				differing++
				fmt.Printf("  %s (%s), and %s when quiet\n", r, r.Reason, quiet[j].Summary())
			}
		}
		b.atMost(fmt.Sprintf("outcomes that differ under load, run %d", i+1), float64(differing), 0,
			fmt.Sprintf("%d results in %.0f s, against %.0f s when quiet", len(loaded), run.wall.Seconds(), quietRun.wall.Seconds()))
	}
	stop()

	test := exec.Command("go", "test", "-count=1", "-run", "TestKillsLoseNoFinishedResult", "./harness")
	test.Env = append(os.Environ(), fmt.Sprint("HIPMATRIX_TEST_KILLS=", kills), "CI=true")
	timed(test)
	fmt.Printf("%d kills at random moments lost no finished result\n", kills)
}
