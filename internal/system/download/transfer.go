package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/hipmatrix/hipmatrix/internal/text"
)

// longestWait is the longest Retry-After that is waited for.
const longestWait = 10 * time.Minute

// transfer reads a URL over as many connections as it takes.
type transfer struct {
	ctx     context.Context
	client  Client
	address string

	// These come from the first answer. size is -1 if it states none, and edition is the file's ETag or date.
	size    int64
	edition string

	offset int64
	// connection is nil between attempts.
	connection *connection
}

// connection is the body of one answer.
type connection struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  time.Duration
	body   io.ReadCloser
}

// watch ends the connection unless stop is called in time.
func (c *connection) watch() (stop func() bool) {
	return time.AfterFunc(c.stall, func() { c.cancel(fmt.Errorf("nothing arrived for %s", c.stall)) }).Stop
}

func (c *connection) Read(buffer []byte) (int, error) {
	defer c.watch()()
	n, err := c.body.Read(buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the file is truncated: the connection ended before its last byte")
	}
	return n, err
}

// refusal is a failure that another attempt would not mend.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// delay is a failure after which the server has asked for a pause.
type delay struct {
	error
	pause time.Duration
}

func (d delay) Unwrap() error { return &backoff.RetryAfterError{Duration: d.pause} }

// retry calls attempt until it succeeds, is refused, or has failed too often.
func (t *transfer) retry(attempt func() error) error {
	attempts := cmp.Or(t.client.Attempts, 5)
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: cmp.Or(t.client.Pause, time.Second), Multiplier: 2, MaxInterval: time.Minute,
	}
	var last error
	try := func() (struct{}, error) {
		last = attempt()
		if last != nil {
			t.Close()
		}
		if _, refused := errors.AsType[refusal](last); refused {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}
	_, err := backoff.Retry(t.ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxTries(uint(attempts)),
		backoff.WithMaxElapsedTime(0), backoff.WithNotify(t.announce))
	_, refused := errors.AsType[refusal](last)
	switch {
	case err == nil || refused:
		return last
	case t.ctx.Err() != nil:
		return t.ctx.Err()
	}
	return fmt.Errorf("%w after %s: %w", ErrUnreachable, text.Count(attempts, "attempt"), last)
}

func (t *transfer) announce(cause error, pause time.Duration) {
	if t.client.Notify != nil {
		t.client.Notify(fmt.Sprintf("%s: %v; trying again in %s", Name(t.address), cause, pause.Round(time.Second/10)))
	}
}

// Read implements io.Reader. Each call that gets a byte starts the count of attempts afresh.
func (t *transfer) Read(buffer []byte) (n int, err error) {
	ended := false
	err = t.retry(func() (err error) {
		if t.size >= 0 && t.offset == t.size {
			ended = true
			return nil
		}
		if t.connection == nil {
			if err := t.connect(); err != nil {
				return err
			}
		}
		n, err = t.connection.Read(buffer)
		t.offset += int64(n)
		ended = errors.Is(err, io.EOF)
		if n > 0 || ended {
			return nil // A connection that has failed says so again at the next call.
		}
		return err
	})
	if ended {
		return n, io.EOF
	}
	return n, err
}

// Close implements io.Closer.
func (t *transfer) Close() error {
	if t.connection != nil {
		t.connection.cancel(nil)
		if t.connection.body != nil {
			t.connection.body.Close()
		}
		t.connection = nil
	}
	return nil
}

// connect opens a connection whose next byte is the one at the offset.
func (t *transfer) connect() error {
	answer, err := t.ask()
	if err != nil {
		return err
	}
	if answer.StatusCode != http.StatusOK && answer.StatusCode != http.StatusPartialContent {
		return statusError(answer)
	}
	edition := cmp.Or(answer.Header.Get("ETag"), answer.Header.Get("Last-Modified"))
	partial := answer.StatusCode == http.StatusPartialContent
	switch {
	case partial && !strings.HasPrefix(answer.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", t.offset)):
		return refusal{errors.New("the server sent another part of the file than was asked for")}
	case t.offset == 0:
		t.size = answer.ContentLength
		t.edition = edition
		return nil
	case edition != "" && t.edition != "" && edition != t.edition:
		return refusal{errors.New("the file changed on the server while it was being downloaded")}
	case partial:
		return nil
	case answer.ContentLength >= 0 && t.size >= 0 && answer.ContentLength != t.size:
		return errors.New("the server sent something of another size in place of the rest of the file")
	}
	// This server cannot resume, and has started again.
	_, err = io.CopyN(io.Discard, t.connection, t.offset)
	return err
}

func (t *transfer) ask() (*http.Response, error) {
	t.connection = &connection{stall: cmp.Or(t.client.Stall, time.Minute)}
	t.connection.ctx, t.connection.cancel = context.WithCancelCause(t.ctx)
	defer t.connection.watch()()
	request, err := http.NewRequestWithContext(t.connection.ctx, http.MethodGet, t.address, nil)
	if err != nil {
		return nil, refusal{err}
	}
	if t.client.headOnly {
		request.Method = http.MethodHead
	}
	request.Header.Set("User-Agent", "hipmatrix")
	request.Header.Set("Accept-Encoding", "identity") // Offsets and checksums are of the file's own bytes.
	if t.offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.offset))
	}
	answer, err := http.DefaultClient.Do(request)
	if untrusted, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return nil, refusal{untrusted}
	}
	if failure, is := errors.AsType[*url.Error](err); is {
		return nil, failure.Err // The caller names the address, and without its secrets.
	}
	t.connection.body = answer.Body
	return answer, nil
}

func statusError(answer *http.Response) error {
	status := fmt.Sprint(answer.StatusCode, " ", http.StatusText(answer.StatusCode))
	err := errors.New("the server answers " + status)
	switch code := answer.StatusCode; {
	case code == http.StatusNotFound || code == http.StatusGone:
		return refusal{fmt.Errorf("%w (%s)", ErrNotFound, status)}
	case code < 500 && code != http.StatusTooManyRequests && code != http.StatusRequestTimeout:
		return refusal{err}
	}
	switch pause := retryAfter(answer.Header.Get("Retry-After")); {
	case pause > longestWait:
		return refusal{fmt.Errorf("%w, and asks to be left alone for %s (Retry-After)", err, pause.Round(time.Second))}
	case pause > 0:
		return delay{err, pause}
	}
	return err
}

// retryAfter reads the header of that name, which holds seconds or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}
