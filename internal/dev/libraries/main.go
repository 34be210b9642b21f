//go:build linux

// Command libraries runs the tests of Debian's rocRAND and rocPRIM on virtual GPUs. They were written for real GPUs by
// people who never saw this one, so they are an outside check of its interpreter. It exits with 1 if a test fails.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hipmatrix/hipmatrix/internal/rocm/debianroot"
	"github.com/hipmatrix/hipmatrix/internal/system/cache"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// library is a Debian package of test programs. It brings its suite's HIP and ROCr with it.
type library struct {
	name, suite, tests string
	programs           *regexp.Regexp
}

var libraries = []library{
	{"rocRAND", "trixie", "librocrand1-tests", regexp.MustCompile(`^test_rocrand_`)},
	{"rocPRIM", "forky", "librocprim-tests", regexp.MustCompile(`^test_(warp|block)_`)},
}

var (
	archs    = flag.String("archs", "gfx90a,gfx1100", "the virtual GPUs' archs")
	programs = flag.String("programs", "", "run only the programs that match this expression")
	every    = flag.Int("every", 1, "run only every Nth test of each program")
	first    = flag.Int("first", 0, "with -every, begin at the test with this number, from 0 to N-1")
	limit    = flag.Duration("limit", 20*time.Second, "the processor time after which a test is a time-out")
	jobs     = flag.Int("jobs", runtime.GOMAXPROCS(0), "how many programs run at a time")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal("libraries: ", err)
	}
}

func run(ctx context.Context) error {
	if *first < 0 || *first >= *every {
		return errors.New("-first must be at least 0, and less than -every")
	}
	wanted, err := regexp.Compile(*programs)
	if err != nil {
		return err
	}
	dir, err := cache.Dir()
	if err != nil {
		return err
	}
	preload, err := virtualgpu.Library(ctx, dir)
	if err != nil {
		return err
	}
	var summary []string
	passes, failures := 0, 0
	for _, l := range libraries {
		root, paths, err := l.unpack(ctx, dir)
		if err != nil {
			return err
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return !wanted.MatchString(filepath.Base(path)) })
		for arch := range strings.SplitSeq(*archs, ",") {
			start := []string{root.Loader(), "--library-path", root.Libraries(), "--preload", preload}
			total, err := runAll(ctx, paths, start, arch)
			if err != nil {
				return err
			}
			summary = append(summary, fmt.Sprintf("%s (%s) on %s, %d programs: %s",
				l.name, l.suite, arch, len(paths), total))
			passes += total.counts[passed]
			failures += total.counts[failed]
			summary = append(summary, total.reasonLines()...)
		}
	}
	fmt.Println("\n" + strings.Join(summary, "\n"))
	if failures > 0 || passes == 0 {
		return fmt.Errorf("%d tests failed, and %d passed", failures, passes)
	}
	return nil
}

// unpack returns the library's root in the cache, and the programs to run.
func (l library) unpack(ctx context.Context, dir string) (debianroot.Root, []string, error) {
	root := debianroot.Root{Dir: filepath.Join(dir, "test", l.suite+"-"+l.tests)}
	err := cache.Fill(ctx, root.Dir, func(scratch string) error {
		log.Printf("downloading %s of Debian %s", l.tests, l.suite)
		return debianroot.Extract(ctx, debianroot.Params{Suites: []string{l.suite}}, []string{l.tests}, scratch)
	})
	if err != nil {
		return root, nil, err
	}
	folder := filepath.Join(root.Dir, "usr/libexec/rocm", l.tests)
	entries, err := os.ReadDir(folder)
	var paths []string
	for _, entry := range entries {
		if l.programs.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return root, paths, err
}

// runAll runs programs on one arch. It prints a line for each, and each failure and time-out.
func runAll(ctx context.Context, paths, start []string, arch string) (*tally, error) {
	memo, err := os.CreateTemp("", "hipmatrix-memo-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(memo.Name())
	defer memo.Close()
	env := virtualgpu.Spec{Arch: arch}.Env()
	total := newTally()
	var printing sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(*jobs, 1))
	for _, path := range paths {
		group.Go(func() error {
			p := program{argv: append(slices.Clone(start), path), env: env, limit: *limit, memo: memo.Name()}
			ends, err := p.run(ctx, sample{every: *every, first: *first})
			if err != nil {
				return fmt.Errorf("%s on %s: %w", filepath.Base(path), arch, err)
			}
			printing.Lock()
			defer printing.Unlock()
			own := newTally()
			for _, e := range ends {
				if isMiscompiled(arch, filepath.Base(path), e) {
					e.outcome = miscompiled
				}
				own.add(e)
				total.add(e)
				if e.outcome == failed || e.outcome == timedOut {
					fmt.Printf("  %s: %s %s\n%s", e.outcome, filepath.Base(path), e.test, e.detail)
				}
			}
			fmt.Printf("%s %s: %s\n", arch, filepath.Base(path), own)
			return nil
		})
	}
	return total, group.Wait()
}

// isMiscompiled reports whether a failure is of the kind that was traced to the machine code in Debian's package: for
// gfx1100, clang 21 reads a hip_bfloat16 in the upper half of a register from the lower half.
func isMiscompiled(arch, program string, e end) bool {
	comparesNeighbours := program == "test_block_adjacent_difference" || program == "test_block_discontinuity"
	hasBFloat := strings.Contains(e.parameters, "hip_bfloat16")
	return e.outcome == failed && arch == "gfx1100" && comparesNeighbours && hasBFloat
}

// tally counts tests by their outcome, and the virtual GPU's skips by their reason.
type tally struct {
	counts  map[outcome]int
	reasons map[string]int
}

func newTally() *tally { return &tally{map[outcome]int{}, map[string]int{}} }

func (t *tally) add(e end) {
	t.counts[e.outcome]++
	if e.outcome == notModelled {
		t.reasons[e.detail]++
	}
}

func (t *tally) String() string {
	var parts []string
	for _, o := range []outcome{passed, failed, miscompiled, notModelled, skipped, timedOut} {
		parts = append(parts, fmt.Sprintf("%d %s", t.counts[o], o))
	}
	return strings.Join(parts, ", ")
}

func (t *tally) reasonLines() (lines []string) {
	byCount := func(a, b string) int { return cmp.Or(t.reasons[b]-t.reasons[a], cmp.Compare(a, b)) }
	for _, reason := range slices.SortedFunc(maps.Keys(t.reasons), byCount) {
		lines = append(lines, fmt.Sprintf("  %d × %.200s", t.reasons[reason], reason))
	}
	return lines
}
