package reports_test

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestTheSiteMarksOnlyTheCasesThatTheFuzzerFound(t *testing.T) {
	const mark = ">found by hipmatrix<"
	found, reported := define("copy/found", "hipMemcpy works", "hipMemcpy"), define("copy/reported", "hipFree works", "hipFree")
	found.Found = true
	cells := []results.Cell{on("7.2.4", virtual90a)}
	files := readSite(t, writeSite(t, fold(journal(0, []results.Case{found, reported}, cells, always(pass)))))
	for page, want := range map[string]int{"index.html": 1, "cases/copy/found.html": 1, "cases/copy/reported.html": 0} {
		if got := strings.Count(files[page], mark); got != want || files[page] == "" {
			t.Errorf("%s has the mark %d times, not %d", page, got, want)
		}
	}
}
