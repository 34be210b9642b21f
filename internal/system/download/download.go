// Package download reads files from web servers and from this machine alike. A transfer that breaks is tried again
// after a pause, and goes on where it stopped. Proxies are taken from HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
package download

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/text"
)

// Client says how patient a download is, and whom it tells. Its zero value is ready to use.
type Client struct {
	// Attempts is how often a transfer may fail in a row without a new byte. The default is 5.
	Attempts int
	// Pause comes before the second attempt, and doubles with each further one. The default is a second.
	Pause time.Duration
	// Stall ends an attempt in which nothing has arrived for so long. The default is a minute.
	Stall time.Duration
	// Progress, if set, is told the bytes that have been read. total is 0 if the server does not say.
	Progress func(done, total int64)
	// Notify, if set, is told of each failure that will be tried again.
	Notify func(string)

	headOnly bool
}

// File is something to read.
type File struct {
	// Address is an http or https URL, or a path.
	Address string
	// SHA256, if set, is the checksum that the content must have, in lower-case hexadecimal.
	SHA256 string
	// Limit is the most bytes that it may have.
	Limit int64
}

var (
	// ErrNotFound means that the server has no such file.
	ErrNotFound = errors.New("the server has no such file")
	// ErrUnreachable means that every attempt failed.
	ErrUnreachable = errors.New("the download failed")
)

// IsURL reports whether an address is on a web server.
func IsURL(address string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(address), "://")
	return strings.Contains(address, "://") && (scheme == "http" || scheme == "https")
}

// Shown returns an address without its password and its query, which may hold a token.
func Shown(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !IsURL(address) {
		return address
	}
	parsed.User = nil
	parsed.RawQuery = ""
	return parsed.String()
}

// Name returns the last part of an address.
func Name(address string) string {
	if parsed, err := url.Parse(address); err == nil && IsURL(address) {
		return path.Base(parsed.Path)
	}
	return filepath.Base(address)
}

// Stream is a file that is being read. Its errors do not name the file.
type Stream struct {
	file     File
	content  io.ReadCloser
	progress func(done, total int64)
	hash     hash.Hash
	done     int64
	total    int64
	failure  error
}

// Open starts to read a file. The caller calls Finish before it trusts what it has read, and closes the stream.
func (c Client) Open(ctx context.Context, file File) (*Stream, error) {
	s := &Stream{file: file, progress: c.Progress, hash: sha256.New()}
	var err error
	if IsURL(file.Address) {
		err = s.openURL(ctx, c)
	} else {
		err = s.openPath()
	}
	if err != nil {
		return nil, err
	}
	if s.total > file.Limit {
		s.Close()
		return nil, s.tooLarge()
	}
	return s, nil
}

func (s *Stream) openURL(ctx context.Context, c Client) error {
	t := &transfer{ctx: ctx, client: c, address: s.file.Address}
	if err := t.retry(t.connect); err != nil {
		return err
	}
	s.content = t
	s.total = max(t.size, 0)
	return nil
}

func (s *Stream) openPath() error {
	info, err := os.Stat(s.file.Address)
	if err != nil {
		return errors.Unwrap(err) // The caller names the file.
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a file")
	}
	s.total = info.Size()
	s.content, err = os.Open(s.file.Address)
	return err
}

func (s *Stream) tooLarge() error {
	return fmt.Errorf("it is larger than the limit of %s", text.Size(s.file.Limit))
}

// Read implements io.Reader.
func (s *Stream) Read(buffer []byte) (int, error) {
	if s.failure != nil {
		return 0, s.failure
	}
	n, err := s.content.Read(buffer)
	s.hash.Write(buffer[:n])
	s.done += int64(n)
	if s.done > s.file.Limit {
		err = s.tooLarge()
	}
	if s.progress != nil {
		s.progress(s.done, s.total)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

// Err returns why the transfer failed, if it did. It is the cause of whatever a reader of the stream then complains of.
func (s *Stream) Err() error { return s.failure }

// Finish reads what is left, and returns the content's checksum if that is the wanted one.
func (s *Stream) Finish() (string, error) {
	if _, err := io.Copy(io.Discard, s); err != nil {
		return "", err
	}
	sum := fmt.Sprintf("%x", s.hash.Sum(nil))
	if s.file.SHA256 != "" && sum != s.file.SHA256 {
		return "", fmt.Errorf("wrong checksum: its %d bytes have the sha256 %s, and %s is expected",
			s.done, sum, s.file.SHA256)
	}
	return sum, nil
}

// Close ends the transfer.
func (s *Stream) Close() { s.content.Close() }

// Read returns the whole of a small file. Its errors name the file.
func (c Client) Read(ctx context.Context, file File) ([]byte, error) {
	stream, err := c.Open(ctx, file)
	if err != nil {
		return nil, file.Blame(err)
	}
	defer stream.Close()
	content, err := io.ReadAll(stream)
	if err != nil {
		return nil, file.Blame(err)
	}
	_, err = stream.Finish()
	if err != nil && isPage(content) {
		err = Unexpected(content, "the file that has the expected checksum")
	}
	return content, file.Blame(err)
}

// Blame puts the file's address before an error, if there is one.
func (f File) Blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", Shown(f.Address), err)
}

// Size returns the bytes that a file has, or 0 if its server does not say. It reads none of them.
func (c Client) Size(ctx context.Context, address string) (int64, error) {
	c.headOnly = true
	file := File{Address: address, Limit: math.MaxInt64}
	stream, err := c.Open(ctx, file)
	if err != nil {
		return 0, file.Blame(err)
	}
	stream.Close()
	return stream.total, nil
}
