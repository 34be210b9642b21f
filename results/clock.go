package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"time"
)

// clockSlack is how far apart the clocks of healthy machines may be.
const clockSlack = 2 * time.Minute

// Clock records that the store held journals dated in the future when this one began.
// It follows the header, and keeps the order known after those dates have passed.
type Clock struct {
	// Ahead gives, by journal, the latest date that it held then.
	Ahead map[string]time.Time `json:"ahead"`
}

// sighting says that whatever a journal dates up to latest had been written by the time seen.
type sighting struct{ seen, latest time.Time }

// calendar is what is known about the true time of a journal's dates. The zero value believes them all.
type calendar struct {
	sightings []sighting
	// present is when the store was read, plus the slack.
	present time.Time
}

// moment is when something happened, as far as can be told.
type moment struct {
	written time.Time
	// bound is the latest that it can really have been: written, unless that is known to be too late.
	bound time.Time
	// doubtful says that the clock was far off, so that it may have been at any time before bound.
	doubtful bool
}

func (c calendar) moment(written time.Time) moment {
	m := moment{written: written, bound: written}
	if !c.present.IsZero() && written.After(c.present) {
		m.bound = c.present
		m.doubtful = true
	}
	for _, s := range c.sightings {
		if !written.After(s.latest) && !s.seen.After(m.bound) {
			m.bound = s.seen.Add(-time.Nanosecond)
			m.doubtful = m.doubtful || written.Sub(s.seen) > clockSlack
		}
	}
	return m
}

func (m moment) compare(n moment) int {
	return cmp.Or(m.bound.Compare(n.bound), m.written.Compare(n.written))
}

// order is compare with the doubtful moments first, so that they never pass for the newest.
func (m moment) order(n moment) int {
	switch {
	case m.doubtful == n.doubtful:
		return m.compare(n)
	case m.doubtful:
		return -1
	}
	return 1
}

// unordered reports whether a wrong clock hides which of two moments came first.
func (m moment) unordered(n moment) bool {
	if m.doubtful == n.doubtful {
		return false
	}
	if m.doubtful {
		return n.bound.Before(m.bound)
	}
	return m.bound.Before(n.bound)
}

// datedHeader is a journal's header, and what the store knows about its dates.
type datedHeader struct {
	Header
	clock    *Clock
	calendar calendar
}

func (h datedHeader) start() moment { return h.calendar.moment(h.Started) }

// sortByTrueTime fills in the calendars, and puts the journals in order.
func sortByTrueTime(journals []datedHeader, now time.Time) {
	sightings := map[string][]sighting{}
	for _, journal := range journals {
		if journal.clock == nil {
			continue
		}
		for id, latest := range journal.clock.Ahead {
			sightings[id] = addSighting(sightings[id], sighting{journal.Started, latest})
		}
	}
	present := now.Add(clockSlack)
	if !slices.ContainsFunc(journals, func(h datedHeader) bool { return h.Started.Before(present) }) {
		present = time.Time{} // with every journal against it, this machine's clock is not believed
	}
	for i := range journals {
		journals[i].calendar = calendar{sightings[journals[i].ID], present}
	}
	slices.SortFunc(journals, func(a, b datedHeader) int {
		return cmp.Or(a.start().order(b.start()), cmp.Compare(a.ID, b.ID))
	})
}

// addSighting keeps only the sightings that no other implies, which for a finished journal is the first.
func addSighting(known []sighting, next sighting) []sighting {
	implies := func(a, b sighting) bool { return !a.seen.After(b.seen) && !a.latest.Before(b.latest) }
	if slices.ContainsFunc(known, func(s sighting) bool { return implies(s, next) }) {
		return known
	}
	return append(slices.DeleteFunc(known, func(s sighting) bool { return implies(next, s) }), next)
}

// readClock returns the record for a journal that begins at started, or nil if no journal of the store is ahead.
// A journal with another date than the present, such as an import, is no witness of anything.
func (s Store) readClock(started time.Time) *Clock {
	if time.Since(started).Abs() > 24*time.Hour {
		return nil
	}
	journals, _ := s.datedHeaders() // whoever reads the store reports what is wrong with it
	latest := map[string]time.Time{}
	for _, journal := range journals {
		latest[journal.ID] = journal.Started
		if last := lastDate(s.Path(journal.ID)); last.After(journal.Started) {
			latest[journal.ID] = last
		}
	}
	now := time.Now().UTC() // after reading, so that a journal which is growing is not ahead
	maps.DeleteFunc(latest, func(_ string, date time.Time) bool { return !date.After(now) })
	if len(latest) == 0 {
		return nil
	}
	return &Clock{Ahead: latest}
}

// lastDate returns the time of the last result or end near the end of a journal, or zero if there is none.
func lastDate(path string) time.Time {
	const tailSize = 32 << 10
	file, err := os.Open(path)
	if err != nil {
		return time.Time{}
	}
	defer file.Close()
	_, _ = file.Seek(-tailSize, io.SeekEnd) // a shorter file is read from its start
	tail, _ := io.ReadAll(io.LimitReader(file, tailSize))
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		var record Record
		switch err := json.Unmarshal(line, &record); {
		case err != nil:
		case record.End != nil:
			return record.End.Time
		case record.Entry != nil:
			return record.Entry.Time
		}
	}
	return time.Time{}
}
