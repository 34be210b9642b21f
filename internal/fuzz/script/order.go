package script

import "slices"

// clock says how many pieces of work of each stream are meant. It is a vector clock.
type clock map[*stream]int

func (c clock) join(other clock) {
	for s, count := range other {
		c[s] = max(c[s], count)
	}
}

func (c clock) covers(other clock) bool {
	for s, count := range other {
		if c[s] < count {
			return false
		}
	}
	return true
}

// settle has the host wait until some work is done. It cannot during a capture, which forbids waiting.
func (w *world) settle(work clock) {
	var busy []*stream
	for s, count := range work {
		if w.finished[s] < count {
			busy = append(busy, s)
		}
	}
	if len(busy) == 0 {
		return
	}
	require(w.capture == nil)
	if len(busy) == 1 && !busy[0].dead {
		w.help("hipStreamSynchronize", success, busy[0].handle)
		w.finished.join(busy[0].after)
		return
	}
	w.help("hipDeviceSynchronize", success)
	w.finished.join(w.issued)
}

// precedes returns the work that the next piece on a stream is sure to follow.
func (w *world) precedes(s *stream) clock {
	earlier := clock{}
	earlier.join(s.after)
	earlier.join(w.finished)
	return earlier
}

// precedesImplicitly adds the order between the null stream and the blocking ones. It is not passed on through
// the stream, since a runtime need not order a piece that has nothing to do.
func (w *world) precedesImplicitly(s *stream) clock {
	earlier := w.precedes(s)
	if s.blocking {
		earlier[w.null] = w.issued[w.null]
	}
	for _, other := range w.streams {
		if s == w.null && other.blocking && !other.dead {
			earlier[other] = w.issued[other]
		}
	}
	return earlier
}

// enqueue adds a piece of work to a stream. uses are the clocks of what it touches; the host first waits for
// those that earlier does not cover.
func (w *world) enqueue(s *stream, earlier clock, uses ...clock) {
	racing := clock{}
	for _, use := range slices.DeleteFunc(slices.Clone(uses), earlier.covers) {
		racing.join(use)
	}
	w.settle(racing)
	w.issued[s]++
	s.after[s] = w.issued[s]
	for _, use := range uses {
		use[s] = w.issued[s]
	}
}
