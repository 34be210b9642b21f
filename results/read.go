package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// ErrEmptyJournal is the error for a journal whose writer died before its first line was complete.
var ErrEmptyJournal = errors.New("the journal is empty")

var errZeroBytes = errors.New("zero bytes stand where records were, as after a power cut, so results are lost")

// ScanJournal calls visit for each record, the header first, and returns
// visit's first error. A torn last line, as a crash leaves it, is passed over.
// Errors name the place as name:line.
func ScanJournal(name string, r io.Reader, visit func(Record) error) error {
	return scanLines(name, r, func(record Record, _ []byte) error { return visit(record) })
}

// scanLines is ScanJournal with each record's text, which is valid only during the call.
func scanLines(name string, r io.Reader, visit func(Record, []byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 16<<10), MaxLine)
	number, records := 0, 0
	var torn error
	for lines.Scan() {
		number++
		whole := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
		line := bytes.TrimLeft(bytes.TrimRight(whole, " \t\r\x00"), " \t\r")
		if len(line) > 0 && torn != nil {
			return torn // only the last line may be cut short
		}
		if torn == nil && bytes.IndexByte(whole, 0) >= 0 {
			torn = fmt.Errorf("%s:%d: %w", name, number, errZeroBytes) // harmless only if no record follows
		}
		if len(line) == 0 {
			continue
		}
		var record Record
		err := json.Unmarshal(line, &record)
		if record.Format > NewestFormat {
			return fmt.Errorf("%s:%d: the journal has format %d and this hipmatrix reads up to %d: upgrade hipmatrix",
				name, number, record.Format, NewestFormat)
		}
		if err != nil {
			torn = fmt.Errorf("%s:%d: %w", name, number, explainLine(whole, line, err))
			if isTorn(line, records == 0) {
				continue
			}
			return torn
		}
		if err = record.check(records == 0); err == nil {
			err = visit(record, line)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
		records++
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB", name, number+1, MaxLine>>20)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case records == 0:
		return fmt.Errorf("%s: %w", name, ErrEmptyJournal)
	}
	return nil
}

// isTorn reports whether line is the beginning of a record and nothing else.
// Any other damage may hide results, and must not pass in silence.
func isTorn(line []byte, first bool) bool {
	start := []byte("{")
	if first {
		start = []byte(`{"format":`)
	}
	shared := min(len(start), len(line))
	var value json.RawMessage
	return bytes.Equal(line[:shared], start[:shared]) && errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(&value), io.ErrUnexpectedEOF)
}

// explainLine says why line, which failed to decode with err, is no record. whole is the line before trimming.
func explainLine(whole, line []byte, err error) error {
	wrongType, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case bytes.HasPrefix(line, []byte{0xff, 0xfe}), bytes.HasPrefix(line, []byte{0xfe, 0xff}):
		return errors.New("the file is UTF-16, and a journal is UTF-8: convert it, or copy the original as it is")
	case bytes.IndexByte(whole, 0) >= 0:
		return errZeroBytes
	case bytes.Contains(line, []byte("}\r{")):
		return errors.New("the lines end in CR alone, and a journal's end in LF or CRLF")
	case string(line) == "{", line[0] == '[':
		return errors.New("not a journal record: a journal has one whole JSON object on each line")
	case wrongType != nil && wrongType.Field != "":
		return fmt.Errorf("not a journal record: %s cannot be a JSON %s", wrongType.Field, wrongType.Value)
	}
	return fmt.Errorf("not a journal record: %w", err)
}

// ReadJournal reads and checks a whole journal.
func ReadJournal(name string, r io.Reader) (*Journal, error) {
	journal, observations, err := readApart(name, r)
	if err != nil {
		return nil, err
	}
	for _, o := range observations {
		journal.Results = append(journal.Results, o.result())
	}
	return journal, nil
}

// readApart reads a journal, and returns its results apart from it, in the form that takes least memory.
func readApart(name string, r io.Reader) (*Journal, []*observation, error) {
	journal := &Journal{}
	var observations []*observation
	var introduced introductions
	origins := map[int]*origin{}
	shared := sharedWords{}
	err := ScanJournal(name, r, func(record Record) error {
		if err := introduced.add(record); err != nil {
			return err
		}
		switch {
		case record.Header != nil:
			journal.Header = *record.Header
		case record.Case != nil:
			journal.Cases = append(journal.Cases, *record.Case)
		case record.Cell != nil:
			cell := record.Cell
			if cell.Device == Virtual && cell.Model == "" {
				cell.Model = FormerModel
			}
			shared.inInventory(&cell.Inventory)
			if last := len(journal.Cells) - 1; last >= 0 && slices.Equal(journal.Cells[last].Symbols, cell.Symbols) {
				cell.Symbols = journal.Cells[last].Symbols
			}
			journal.Cells = append(journal.Cells, *cell)
			origins[cell.N] = &origin{Cell: cell.Cell, Identity: cell.Identity, Run: journal.Run, host: journal.Host}
		case record.Launch != nil:
			journal.Launches = append(journal.Launches, *record.Launch)
		case record.Entry != nil:
			entry := record.Entry
			if entry.Time.IsZero() {
				entry.Time = journal.Started
			}
			shared.inFinding(&entry.Finding)
			observations = append(observations, &observation{
				Finding: entry.Finding, origin: origins[entry.Cell],
				Case: shared.of(entry.Case), CaseHash: introduced.hashes[entry.Case],
			})
		case record.End != nil:
			journal.End = record.End
		}
		return nil
	})
	return journal, observations, err
}

// sharedWords keeps one copy of each of the words that a journal repeats in nearly every record.
type sharedWords map[string]string

func (s sharedWords) of(word string) string {
	if known, found := s[word]; found {
		return known
	}
	s[word] = word
	return word
}

func (s sharedWords) inInventory(inventory *Inventory) {
	inventory.Declared = s.of(inventory.Declared)
	inventory.Symbols = slices.Clip(slices.Clone(inventory.Symbols)) // The decoder left room to grow.
	for i, symbol := range inventory.Symbols {
		inventory.Symbols[i] = s.of(symbol)
	}
}

func (s sharedWords) inFinding(finding *Finding) {
	finding.Caveat = s.of(finding.Caveat)
	finding.Trace = slices.Clone(finding.Trace)
	for i := range finding.Trace {
		call := &finding.Trace[i]
		call.Name, call.Status = s.of(call.Name), s.of(call.Status)
	}
}

// introductions are the cells and cases that a journal has defined so far.
type introductions struct {
	cells  map[int]*CellRecord
	hashes map[string]string // by case
}

// add notes what record introduces, and checks that a result refers to nothing else.
func (in *introductions) add(record Record) error {
	switch {
	case record.Header != nil:
		*in = introductions{map[int]*CellRecord{}, map[string]string{}}
	case record.Case != nil:
		in.hashes[record.Case.ID] = record.Case.Hash
	case record.Cell != nil:
		in.cells[record.Cell.N] = record.Cell
	case record.Entry != nil:
		if _, defined := in.hashes[record.Entry.Case]; !defined || in.cells[record.Entry.Cell] == nil {
			return fmt.Errorf("a result for case %.80q in cell %d, which the journal has not introduced", record.Entry.Case, record.Entry.Cell)
		}
	}
	return nil
}
