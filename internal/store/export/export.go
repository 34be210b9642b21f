// Package export writes a store as one archive that can be sent to strangers.
package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/hipmatrix/hipmatrix/internal/store/archive"
	"github.com/hipmatrix/hipmatrix/results"
)

// Params says what to export and what to hide.
type Params struct {
	Store results.Store
	Runs  []string // all if empty
	// BuiltIn are hipmatrix's own cases, whose code and sources are public.
	BuiltIn []results.Case
	// Redact lists the words that must not be in the archive. If one cannot be removed, the export fails.
	Redact []string
	// Private lists names and secrets to remove where that is possible, beside those that the journals give away.
	Private []string
	// KeepHosts keeps the hosts' labels, which otherwise become pseudonyms.
	KeepHosts bool
	// KeepLogs keeps outputs, kernel logs and the rig's messages, less what is recognized as private.
	KeepLogs bool
}

// Report describes an archive.
type Report struct {
	Journals, Results int
	// Exposed lists the ids and cell names that hold a word of Params.Private. They stay,
	// because results are matched by them.
	Exposed []string
}

// Write writes the archive. Each journal keeps its id and the order of its
// records, so that a merge knows it for a copy of the original.
func Write(w io.Writer, p Params) (Report, error) {
	headers, err := p.Store.Headers()
	if err != nil {
		return Report{}, err
	}
	r := newRedactor(p)
	for _, header := range headers {
		if err := r.learnWindowsUsers(p.Store.Path(header.ID)); err != nil {
			return Report{}, err
		}
		if _, named := r.hosts[header.Host]; !named {
			r.hosts[header.Host] = pseudonym(header)
			if !p.KeepHosts && !isPseudonym.MatchString(header.Host) {
				r.learnName(header.Host)
			}
		}
	}
	packed, err := archive.NewWriter(w)
	if err != nil {
		return Report{}, err
	}
	var report Report
	for _, header := range headers {
		if len(p.Runs) > 0 && !slices.Contains(p.Runs, header.Run) {
			continue
		}
		text, count, err := r.journal(p.Store.Path(header.ID))
		if err == nil {
			err = packed.Add(header.ID, text)
		}
		if err != nil {
			return Report{}, err
		}
		report.Journals++
		report.Results += count
	}
	report.Exposed = slices.Sorted(maps.Keys(r.exposed))
	return report, packed.Close()
}

var isPseudonym = regexp.MustCompile(`^anon-[0-9a-f]{8}$`)

// pseudonym names a host after its first journal. That is the same in each
// export, and unlike a hash of the label it cannot be checked against guesses.
func pseudonym(first results.Header) string {
	if isPseudonym.MatchString(first.Host) {
		return first.Host
	}
	return fmt.Sprintf("anon-%.4x", sha256.Sum256([]byte(first.ID)))
}

func (r *redactor) journal(path string) (text []byte, count int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	err = results.ScanJournal(path, file, func(record results.Record) error {
		if record.Entry != nil {
			count++
		}
		start := buffer.Len()
		if err := encoder.Encode(r.record(record)); err != nil {
			return err
		}
		return r.verify(buffer.Bytes()[start:])
	})
	return buffer.Bytes(), count, err
}
