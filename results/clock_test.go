package results_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hipmatrix/hipmatrix/results"
)

const year = 365 * 24 * time.Hour

// measure writes a run of one result into the store, an hour after the last. Its header is dated by a clock that is
// startSkew ahead, and the rest by one that is skew ahead. It must be called on the clock of a synctest bubble.
func measure(t *testing.T, store results.Store, run string, outcome results.Outcome, startSkew, skew time.Duration) {
	time.Sleep(time.Hour)
	writer, err := store.Create(results.Header{ID: run, Run: run, Started: time.Now().Add(startSkew), Host: "host"})
	check(t, err)
	time.Sleep(time.Second)
	ended := time.Now().Add(skew)
	for _, record := range []results.Record{
		{Case: &results.Case{ID: "a/b", Hash: run}},
		{Cell: &results.CellRecord{Cell: virtualCell("7.2.4")}},
		{Entry: &results.Entry{Case: "a/b", Finding: results.Finding{Outcome: outcome, Time: ended}}},
		{End: &results.End{Time: ended, Complete: true}},
	} {
		check(t, writer.Append(record))
	}
	check(t, writer.Close())
}

func standing(t *testing.T, store results.Store) string {
	m := load(t, store)
	result := m.Results[0]
	return fmt.Sprintf("%s of %s, misdated %v; newest run %s", result.Outcome, result.Run, result.Misdated, m.Runs[len(m.Runs)-1].ID)
}

func TestALaterRunOutranksAClockThatRanAheadForGood(t *testing.T) {
	for name, skews := range map[string][2]time.Duration{
		"a year":                {year, year},
		"two hours":             {2 * time.Hour, 2 * time.Hour},
		"just past the next":    {time.Hour + time.Minute, time.Hour + time.Minute},
		"a jump in the run":     {0, year},
		"set right in a run":    {year, 0},
		"a clock that is right": {0, 0},
	} {
		for _, outcomes := range [][2]results.Outcome{{results.Pass, results.Fail}, {results.Fail, results.Pass}} {
			t.Run(name+" "+string(outcomes[0]), func(t *testing.T) {
				store, copied := results.Store{Dir: t.TempDir()}, results.Store{Dir: t.TempDir()}
				synctest.Test(t, func(t *testing.T) {
					measure(t, store, "skewed", outcomes[0], skews[0], skews[1])
					measure(t, store, "later", outcomes[1], 0, 0)
					want := string(outcomes[1]) + " of later, misdated false; newest run later"
					equal(t, want, standing(t, store))
					equal(t, false, load(t, store).Results[0].Outdated)

					time.Sleep(2 * year)
					merge(t, copied, store.Path("later"), store.Path("skewed"))
					equal(t, want, standing(t, copied))
				})
			})
		}
	}
}

func TestAResultOfUnknownAgeMendsNoFailureAndHidesNone(t *testing.T) {
	for _, test := range []struct {
		dated, skewed results.Outcome
		want          string
	}{
		{results.Fail, results.Pass, "fail of dated, misdated false; newest run dated"},
		{results.Pass, results.Fail, "fail of skewed, misdated true; newest run dated"},
		{results.Pass, results.Pass, "pass of dated, misdated false; newest run dated"},
	} {
		store, other := results.Store{Dir: t.TempDir()}, results.Store{Dir: t.TempDir()}
		synctest.Test(t, func(t *testing.T) {
			measure(t, other, "skewed", test.skewed, year, year)
			measure(t, store, "dated", test.dated, 0, 0)
			merge(t, store, other.Dir)
			equal(t, test.want, standing(t, store))
			equal(t, test.skewed == results.Pass, load(t, store).Results[0].Settled())

			measure(t, store, "again", results.Pass, 0, 0)
			equal(t, "pass of again, misdated false; newest run again", standing(t, store))
		})
	}
}

func TestRunsOfOneWrongClockKeepTheirOrder(t *testing.T) {
	store := results.Store{Dir: t.TempDir()}
	synctest.Test(t, func(t *testing.T) {
		measure(t, store, "z-first", results.Fail, year, year)
		measure(t, store, "a-second", results.Pass, year, year)
		equal(t, "pass of a-second, misdated false; newest run a-second", standing(t, store))
	})
}
