package prog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog/process"
	"github.com/hipmatrix/hipmatrix/internal/prog/wrongbytes"
	"github.com/hipmatrix/hipmatrix/results"
)

// touch records an access of the host to memory like a call: it crashes if the runtime gave a bad pointer.
func (m *machine) touch(function, arguments string, access func()) {
	call := results.Call{Name: function, Args: arguments}
	m.Record(call)
	access()
	call.Status = "done"
	m.Record(call)
}

func (m *machine) checkBytes(s Step, address int64) error {
	place := m.code(s.Args[0])
	var size int64
	var expected []Span
	for _, span := range s.Spans {
		size += span.Length
		expected = extend(expected, span)
	}
	var data []byte
	m.touch("memcmp", place+", "+literal(size), func() { data = process.Read(address, size) })
	if observed := spans(data); !slices.Equal(observed, expected) {
		return m.failure(wrongbytes.Reason(place), describeSpans(observed), describeSpans(expected))
	}
	return nil
}

// extend appends a span to a list in which neighbours differ in their byte.
func extend(list []Span, span Span) []Span {
	if last := len(list) - 1; last >= 0 && list[last].Byte == span.Byte {
		list[last].Length += span.Length
		return list
	}
	return append(list, span)
}

func spans(data []byte) []Span {
	var found []Span
	for _, value := range data {
		found = extend(found, Span{1, value})
	}
	return found
}

func describeSpans(list []Span) string {
	const most = 8
	var texts []string
	for _, span := range list[:min(len(list), most)] {
		texts = append(texts, fmt.Sprintf("%d × 0x%02x", span.Length, span.Byte))
	}
	if len(list) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}
