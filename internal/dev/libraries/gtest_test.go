//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// fakeProgram answers as a GoogleTest program does. Each test ends as its name says.
const fakeProgram = `
if [ "$1" = --gtest_list_tests ]; then
	printf 'Running main() from gtest_main.cc\nA/0.  # TypeParam = int\n'
	printf '  %s\n' passes fails unmodelled crashes spins sleeps skips DISABLED_off last
	exit
fi
for test in $(echo "${1#*=}" | tr : ' '); do
	echo "[ RUN      ] $test"
	case $test in
	*fails) echo 'Expected 1'; echo "[  FAILED  ] $test, where TypeParam = int (1 ms)" ;;
	*unmodelled) echo 'hipmatrix: skip: no such instruction' >&2; exit 77 ;;
	*crashes) kill -SEGV $$ ;;
	*spins) while :; do :; done ;;
	*sleeps) exec sleep 1000 ;;
	*skips) echo "[  SKIPPED ] $test (0 ms)" ;;
	*) echo "[       OK ] $test (0 ms)" ;;
	esac
done`

func TestEachWayToEndIsCountedAndTheRestStillRun(t *testing.T) {
	p := program{argv: []string{"sh", "-c", fakeProgram, "sh"}, limit: 100 * time.Millisecond}
	ends, err := p.run(t.Context(), sample{every: 1})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range ends {
		detail, _, _ := strings.Cut(e.detail, " (core")
		got = append(got, fmt.Sprintf("%s %s: %s", e.test, e.outcome, strings.TrimSpace(detail)))
	}
	want := []string{
		"A/0.passes passed: ",
		"A/0.fails failed: Expected 1",
		"A/0.unmodelled not modelled: no such instruction",
		"A/0.crashes failed: the process ended: signal: segmentation fault",
		"A/0.spins timed out: ",
		"A/0.sleeps failed: the process ended: signal: killed",
		"A/0.skips skipped by the test: ",
		"A/0.last passed: ",
	}
	if !strings.HasPrefix(ends[1].parameters, "TypeParam = int") {
		t.Errorf("the failed test has the parameters %q", ends[1].parameters)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAKillThatComesTooLateIsBlamedOnNoTest(t *testing.T) {
	for _, after := range []string{"[  PASSED  ] 1 test.", "[ RUN      ] A.next"} {
		record := transcript{overTime: "A.slow"}
		for _, line := range []string{"[ RUN      ] A.slow", "[       OK ] A.slow (999 ms)", after} {
			record.read(line)
		}
		ends, err := record.finish([]string{"A.slow", "A.next"}, errors.New("signal: killed"))
		if err != nil || len(ends) != 1 || ends[0].outcome != passed {
			t.Errorf("before %q: %+v, %v; want only the pass", after, ends, err)
		}
	}
}
