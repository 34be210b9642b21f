// Package content is the model of what every byte of a buffer must hold.
package content

import "slices"

// Value is a byte, or one of the two values that stand for a byte which cannot be predicted.
type Value int

const (
	// Unwritten is a byte that nothing has written. A program must not read it.
	Unwritten Value = -1
	// Unknown is a byte that a call may or may not have written. A program may read it, but not check it.
	Unknown Value = -2
)

// Run is a stretch of equal values.
type Run struct {
	Length int64
	Value  Value
}

// Bytes lists runs, of which neighbours differ in their value. No method changes its receiver.
type Bytes []Run

// Of returns length bytes of one value.
func Of(length int64, value Value) Bytes { return Bytes{}.Then(Run{length, value}) }

// Repeat returns a pattern a number of times.
func Repeat(pattern []byte, times int64) Bytes {
	if len(slices.Compact(slices.Clone(pattern))) == 1 {
		return Of(int64(len(pattern))*times, Value(pattern[0]))
	}
	var runs []Run
	for range times {
		for _, value := range pattern {
			runs = append(runs, Run{1, Value(value)})
		}
	}
	return Bytes{}.Then(runs...)
}

// Then returns b followed by more runs.
func (b Bytes) Then(runs ...Run) Bytes {
	joined := slices.Clone(b)
	for _, run := range runs {
		last := len(joined) - 1
		switch {
		case run.Length == 0:
		case last >= 0 && joined[last].Value == run.Value:
			joined[last].Length += run.Length
		default:
			joined = append(joined, run)
		}
	}
	return joined
}

// Len returns the number of bytes.
func (b Bytes) Len() int64 {
	var length int64
	for _, run := range b {
		length += run.Length
	}
	return length
}

// Has reports whether any byte has a value.
func (b Bytes) Has(value Value) bool {
	return slices.ContainsFunc(b, func(run Run) bool { return run.Value == value })
}

// Read returns the bytes from an offset on. It panics if they are not all inside b.
func (b Bytes) Read(offset, length int64) Bytes {
	var part Bytes
	var start int64
	for _, run := range b {
		if shared := min(start+run.Length, offset+length) - max(start, offset); shared > 0 {
			part = append(part, Run{shared, run.Value})
		}
		start += run.Length
	}
	if offset < 0 || length < 0 || offset+length > start {
		panic("an access outside the buffer")
	}
	return part
}

// Write returns b with other bytes from an offset on. It panics if they are not all inside b.
func (b Bytes) Write(offset int64, other Bytes) Bytes {
	end := offset + other.Len()
	return b.Read(0, offset).Then(other...).Then(b.Read(end, b.Len()-end)...)
}
