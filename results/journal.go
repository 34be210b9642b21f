package results

import (
	"errors"
	"fmt"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

// Format is the version of the journal format that stands on a journal's first line.
const Format = 1

// NewestFormat is the newest format that this release reads. It stands on the line of each cell that is for Windows or
// a prerelease. A reader of format 1 would take that cell for a Linux release, and refuses the journal instead.
const NewestFormat = 2

// MaxLine is the size in bytes of the longest journal line that is read.
const MaxLine = 4 << 20

// Limits on a journal that is merged.
const (
	maxJournal = 256 << 20 // bytes
	maxRecords = 1_000_000
)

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
	Format int         `json:"format,omitempty"` // beside Header, and beside a Cell that needs a newer one
	Header *Header     `json:"journal,omitempty"`
	Clock  *Clock      `json:"clock,omitempty"` // the second record, if there is one
	Case   *Case       `json:"case,omitempty"`
	Cell   *CellRecord `json:"cell,omitempty"`
	Launch *Launch     `json:"launch,omitempty"`
	Entry  *Entry      `json:"result,omitempty"`
	End    *End        `json:"end,omitempty"`
	// Exported marks a copy from which names and secrets were removed. A merge prefers the original.
	Exported bool `json:"exported,omitempty"`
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

var idPattern = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// CheckID reports an error unless id can name a run or a journal, and so a file.
func CheckID(id string) error {
	if len(id) > 100 || !idPattern().MatchString(id) {
		return fmt.Errorf("%.120q cannot name a run: use up to 100 letters, digits, '.', '_' and '-'", id)
	}
	return nil
}

// Versioned returns the record with the format that a reader needs for it, as it must be written.
func (r Record) Versioned() Record {
	if r.Cell != nil && (r.Cell.OS != Linux || IsPrerelease(r.Cell.ROCm)) {
		r.Format = NewestFormat
	}
	return r
}

func (r Record) check(first bool) error {
	parts := 0
	for _, set := range []bool{
		r.Header != nil, r.Clock != nil, r.Case != nil, r.Cell != nil, r.Launch != nil, r.Entry != nil, r.End != nil,
	} {
		if set {
			parts++
		}
	}
	switch {
	case parts > 1:
		return errors.New("more than one record on a line")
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
	case r.Cell != nil && r.Cell.Wine != "" && r.Cell.Device != Virtual:
		return errors.New("a cell that was measured under Wine cannot be a physical GPU")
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
		return fmt.Errorf("the cell's release %.40q is not of the form X.Y.Z, X.Y.ZrcN or X.Y.ZaYYYYMMDD", c.ROCm)
	}
	return nil
}
