package results

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
)

// journalCopy is a checked copy of a journal, as text, so that fields which a
// later release has added pass through a merge.
type journalCopy struct {
	id    string
	lines [][]byte
}

func readCopy(name string, size int64, r io.Reader) (journalCopy, error) {
	if size > maxJournal {
		return journalCopy{}, fmt.Errorf("%s: the journal is larger than %d MiB", name, maxJournal>>20)
	}
	var read journalCopy
	var introduced introductions
	// A journal that is still growing is taken as it was when its size was read.
	err := scanLines(name, io.LimitReader(r, size), func(record Record, line []byte) error {
		if record.Header != nil {
			read.id = record.Header.ID
		}
		if len(read.lines) == maxRecords {
			return fmt.Errorf("the journal has more than %d records", maxRecords)
		}
		read.lines = append(read.lines, bytes.Clone(line))
		return introduced.add(record)
	})
	return read, err
}

func (c journalCopy) text() []byte { return append(bytes.Join(c.lines, []byte("\n")), '\n') }

// join returns the copy that has the best of each line of c and d, and whether
// it differs from c. Copies of one journal differ only in how far it had grown
// and in which lines were exported, so joins commute and can be repeated.
func (c journalCopy) join(d journalCopy) (joined journalCopy, changed bool, err error) {
	joined = journalCopy{d.id, slices.Clone(c.lines)}
	for i, line := range d.lines {
		if i >= len(c.lines) {
			joined.lines, changed = append(joined.lines, line), true
			continue
		}
		better, compatible := improves(line, c.lines[i])
		if !compatible {
			return journalCopy{}, false, fmt.Errorf("record %d differs", i+1)
		}
		if better {
			joined.lines[i], changed = line, true
		}
	}
	return joined, changed, nil
}

// improves reports whether the line next should replace current, and whether the two are one record at all.
func improves(next, current []byte) (better, compatible bool) {
	if bytes.Equal(next, current) {
		return false, true
	}
	var a, b Record
	if json.Unmarshal(next, &a) != nil || json.Unmarshal(current, &b) != nil {
		return false, false
	}
	switch {
	case !a.Exported && !b.Exported:
		return false, reflect.DeepEqual(a, b)
	case a.Exported && b.Exported:
		better = bytes.Compare(next, current) < 0 // any rule will do that ignores the order of arrival
	default:
		better = b.Exported
	}
	return better, a.essence() == b.essence()
}

// essence gives the part of a record that an export never alters.
func (r Record) essence() string {
	switch {
	case r.Header != nil:
		return fmt.Sprintln("journal", r.Header.ID, r.Header.Run, r.Header.Started.UTC())
	case r.Case != nil:
		return fmt.Sprintln("case", r.Case.ID, r.Case.Hash)
	case r.Cell != nil:
		return fmt.Sprintln("cell", r.Cell.N, r.Cell.ROCm, r.Cell.GPU, r.Cell.Device, r.Cell.OS, r.Cell.HIPVersion)
	case r.Launch != nil:
		return fmt.Sprintln("launch", r.Launch.Cell, r.Launch.Case)
	case r.Entry != nil:
		return fmt.Sprintln("result", r.Entry.Cell, r.Entry.Case, r.Entry.Outcome, r.Entry.Provisional, r.Entry.Time.UTC())
	case r.End != nil:
		return fmt.Sprintln("end", r.End.Time.UTC(), r.End.Complete)
	}
	return ""
}
