package results

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"
)

// Format is the version of the journal format that this release writes, and the newest that it reads.
const Format = 1

// MaxLine is the size in bytes of the longest journal line that is read.
const MaxLine = 4 << 20

// Header opens a journal.
type Header struct {
	// ID names the journal and its file.
	ID string `json:"id"`
	// Run names the run. The journals of one run's jobs and resumptions share it.
	Run     string    `json:"run"`
	Started time.Time `json:"started"`
	// Host tells machines apart without naming them: a label that the owner chose, or a pseudonym.
	Host string `json:"host"`
	// Boot is a pseudonym that changes when the machine restarts.
	Boot string `json:"boot,omitempty"`
	// Plan is a hash of what the run set out to measure; a resumed run must have the same.
	Plan    string `json:"plan,omitempty"`
	Version string `json:"version,omitempty"` // of hipmatrix
}

// CellRecord introduces a cell. Later records of the journal refer to it by N.
type CellRecord struct {
	N int `json:"n"`
	// Slot names the planned piece of work that this cell fills, which is known before anything is measured.
	Slot string `json:"slot,omitempty"`
	Cell
	Identity
	Inventory
}

// Launch says that a case is about to start on a physical GPU.
type Launch struct {
	Cell int    `json:"cell"`
	Case string `json:"case"`
}

// Entry is a finding as a journal holds it.
type Entry struct {
	Cell int    `json:"cell"`
	Case string `json:"case"`
	Finding
}

// End closes a journal whose process was not killed.
type End struct {
	Time time.Time `json:"time"`
	// Complete is false if the run was interrupted or the rig failed.
	Complete bool `json:"complete"`
}

// Record is one line of a journal. One of its pointers is set; a line with
// none, as a later release may write, is passed over.
type Record struct {
	Format int         `json:"format,omitempty"` // beside Header only
	Header *Header     `json:"journal,omitempty"`
	Case   *Case       `json:"case,omitempty"`
	Cell   *CellRecord `json:"cell,omitempty"`
	Launch *Launch     `json:"launch,omitempty"`
	Entry  *Entry      `json:"result,omitempty"`
	End    *End        `json:"end,omitempty"`
}

// Journal is a journal read whole.
type Journal struct {
	Header
	Cases    []Case
	Cells    []CellRecord
	Launches []Launch
	// Results are in the order written. A rerun gives a case and cell a second one.
	Results []Result
	End     *End // nil if the writer was killed or is still running
}

var idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

// CheckID reports an error unless id can name a run or a journal, and so a file.
func CheckID(id string) error {
	if !idPattern.MatchString(id) {
		return fmt.Errorf("%.120q cannot name a run: use up to 100 letters, digits, '.', '_' and '-'", id)
	}
	return nil
}

// ErrEmptyJournal is the error for a journal whose writer died before its first line was complete.
var ErrEmptyJournal = errors.New("the journal is empty")

// ScanJournal calls visit for each record, the header first, and returns
// visit's first error. A torn last line, as a crash leaves it, is passed over.
// Errors name the place as name:line.
func ScanJournal(name string, r io.Reader, visit func(Record) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	terminated := false
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		terminated = bytes.IndexByte(data, '\n') >= 0
		return bufio.ScanLines(data, atEOF)
	})
	number, records := 0, 0
	var torn error
	for lines.Scan() {
		number++
		line := bytes.Trim(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")), " \t\r\x00")
		if len(line) == 0 {
			continue
		}
		if torn != nil {
			return torn
		}
		var record Record
		err := json.Unmarshal(line, &record)
		if record.Format > Format {
			return fmt.Errorf("%s:%d: the journal has format %d and this hipmatrix reads up to %d: upgrade hipmatrix", name, number, record.Format, Format)
		}
		if err != nil {
			torn = fmt.Errorf("%s:%d: not a journal record: %w", name, number, err)
			// Only a line cut short is torn, and only if nothing follows it.
			if line[0] == '{' && !json.Valid(line) && (records > 0 || !terminated) {
				continue
			}
			return torn
		}
		if err = record.check(records == 0); err == nil {
			err = visit(record)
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

func (r Record) check(first bool) error {
	switch {
	case first && (r.Header == nil || r.Format < 1):
		return errors.New("not a hipmatrix journal: the first line has no format and header")
	case first:
		return errors.Join(CheckID(r.Header.ID), CheckID(r.Header.Run))
	case r.Header != nil:
		return errors.New("a second header: journals are merged with `hipmatrix merge`, not joined")
	case r.Case != nil && r.Case.ID == "":
		return errors.New("a case without an id")
	case r.Entry != nil && !r.Entry.Outcome.Valid():
		return fmt.Errorf("unknown outcome %.40q", r.Entry.Outcome)
	case r.Cell != nil:
		return r.Cell.check()
	}
	return nil
}

func (c Cell) check() error {
	if c.Device != Physical && c.Device != Virtual {
		return fmt.Errorf("unknown kind of device %.40q", c.Device)
	}
	if c.Runtime == CUDA {
		return nil
	}
	if c.Runtime != HIP {
		return fmt.Errorf("unknown runtime %.40q", c.Runtime)
	}
	if release, err := ParseRelease(c.ROCm); err != nil || release.String() != c.ROCm {
		return fmt.Errorf("the cell's release %.40q is not of the form X.Y.Z", c.ROCm)
	}
	return nil
}

// ReadJournal reads and checks a whole journal.
func ReadJournal(name string, r io.Reader) (*Journal, error) {
	journal := &Journal{}
	cells := map[int]*CellRecord{}
	hashes := map[string]string{}
	err := ScanJournal(name, r, func(record Record) error {
		switch {
		case record.Header != nil:
			journal.Header = *record.Header
		case record.Case != nil:
			journal.Cases = append(journal.Cases, *record.Case)
			hashes[record.Case.ID] = record.Case.Hash
		case record.Cell != nil:
			journal.Cells = append(journal.Cells, *record.Cell)
			cells[record.Cell.N] = record.Cell
		case record.Launch != nil:
			journal.Launches = append(journal.Launches, *record.Launch)
		case record.Entry != nil:
			cell := cells[record.Entry.Cell]
			hash, defined := hashes[record.Entry.Case]
			if cell == nil || !defined {
				return fmt.Errorf("a result for case %.80q in cell %d, which the journal has not introduced", record.Entry.Case, record.Entry.Cell)
			}
			journal.Results = append(journal.Results, Result{
				Case: record.Entry.Case, Cell: cell.Cell, Identity: cell.Identity, Finding: record.Entry.Finding,
				Run: journal.Run, CaseHash: hash,
			})
		case record.End != nil:
			journal.End = record.End
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return journal, nil
}
