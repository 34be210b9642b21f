// Package archive packs journals into one file, and reads such files from
// strangers. It never makes a path out of a member's name.
package archive

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"time"
)

// Format is the version of the archive format that this release writes, and the newest that it reads.
const Format = 1

const manifestName = "hipmatrix-archive.json"

type manifest struct {
	Format int `json:"format"`
}

// Writer writes an archive: a gzipped tar file that unpacks into a store. The
// same journals give the same bytes, with no owner and no time in them.
type Writer struct {
	gzip *gzip.Writer
	tar  *tar.Writer
}

// NewWriter starts an archive.
func NewWriter(w io.Writer) (*Writer, error) {
	compressor := gzip.NewWriter(w)
	writer := &Writer{compressor, tar.NewWriter(compressor)}
	text, err := json.Marshal(manifest{Format})
	if err != nil {
		return nil, err
	}
	return writer, writer.add(manifestName, append(text, '\n'))
}

// Add adds the journal with the given id.
func (w *Writer) Add(id string, journal []byte) error {
	return w.add("journals/"+id+journalSuffix, journal)
}

func (w *Writer) add(name string, content []byte) error {
	err := w.tar.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content)), ModTime: time.Unix(0, 0)})
	if err == nil {
		_, err = w.tar.Write(content)
	}
	return err
}

// Close ends the archive. It does not close the underlying writer.
func (w *Writer) Close() error { return errors.Join(w.tar.Close(), w.gzip.Close()) }
