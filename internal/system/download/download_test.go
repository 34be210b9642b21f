package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var content = bytes.Repeat([]byte("0123456789"), 1000)

// serve starts a server whose handler is told which request it answers, from 1.
func serve(t *testing.T, handle func(n int, w http.ResponseWriter, r *http.Request)) (File, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(int(requests.Add(1)), w, r)
	}))
	t.Cleanup(server.Close)
	return File{Address: server.URL + "/file", SHA256: fmt.Sprintf("%x", sha256.Sum256(content)), Limit: 1e6}, &requests
}

func whole(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

// breakAfter promises the whole content, and sends only its first bytes.
func breakAfter(w http.ResponseWriter, bytes int) {
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content[:bytes])
}

// shortWriter ends an answer early.
type shortWriter struct {
	http.ResponseWriter
	limit int
}

func (w shortWriter) Write(body []byte) (int, error) {
	return w.ResponseWriter.Write(body[:min(len(body), w.limit)])
}

var quick = Client{Pause: time.Millisecond}

func TestTransferGoesOnWhereItStopped(t *testing.T) {
	var ranges []string
	file, _ := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		ranges = append(ranges, r.Header.Get("Range"))
		whole(shortWriter{w, 1000}, r)
	})
	client := quick
	var done, total int64
	client.Progress = func(d, t int64) { done, total = d, t }
	got, err := client.Read(t.Context(), file)
	if err != nil || !bytes.Equal(got, content) || done != 10000 || total != 10000 {
		t.Fatalf("%d bytes, reported as %d of %d: %v", len(got), done, total, err)
	}
	// It breaks more often than it may in a row, and gets on each time.
	if len(ranges) != 10 || ranges[0] != "" || ranges[9] != "bytes=9000-" {
		t.Errorf("the ranges were %q", ranges)
	}
}

func TestFailuresThatAnotherAttemptMends(t *testing.T) {
	for name, first := range map[string]http.HandlerFunc{
		"a server's fault":    func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"a broken connection": func(w http.ResponseWriter, _ *http.Request) { breakAfter(w, 4000) },
		"no answer":           func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"a stall": func(w http.ResponseWriter, r *http.Request) {
			breakAfter(w, 4000)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, _ := serve(t, func(n int, w http.ResponseWriter, r *http.Request) {
				if n == 1 {
					first(w, r)
					return
				}
				r.Header.Del("Range") // This server cannot resume.
				whole(w, r)
			})
			notices := 0
			client := Client{Pause: time.Millisecond, Stall: time.Second, Notify: func(string) { notices++ }}
			if got, err := client.Read(t.Context(), file); err != nil || !bytes.Equal(got, content) || notices == 0 {
				t.Errorf("%d bytes after %d notices: %v", len(got), notices, err)
			}
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for name, header := range map[string]func() string{
		"seconds": func() string { return "1" },
		"a date":  func() string { return time.Now().Add(2 * time.Second).UTC().Format(http.TimeFormat) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, requests := serve(t, func(n int, w http.ResponseWriter, r *http.Request) {
				if n > 1 {
					whole(w, r)
					return
				}
				w.Header().Set("Retry-After", header())
				w.WriteHeader(http.StatusTooManyRequests)
			})
			start := time.Now()
			_, err := quick.Read(t.Context(), file)
			if waited := time.Since(start); err != nil || waited < time.Second || requests.Load() != 2 {
				t.Errorf("%d requests in %s: %v", requests.Load(), waited, err)
			}
		})
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	status := func(code int, retryAfter string) func(int, http.ResponseWriter, *http.Request) {
		return func(_ int, w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(code)
		}
	}
	for _, test := range []struct {
		want     string
		requests int32
		handle   func(int, http.ResponseWriter, *http.Request)
	}{
		{"no such file (404 Not Found)", 1, status(http.StatusNotFound, "")},
		{"403 Forbidden", 1, status(http.StatusForbidden, "")},
		{"after 5 attempts: the server answers 503", 5, status(http.StatusServiceUnavailable, "")},
		{"left alone for 24h", 1, status(http.StatusServiceUnavailable, "86400")},
		{"truncated", 5, func(_ int, w http.ResponseWriter, _ *http.Request) { breakAfter(w, 4000) }},
		{"wrong checksum", 1, func(_ int, w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content[1:]) }},
		{"limit of 1 MB", 1, func(_ int, w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 2e6)) }},
		{"changed on the server", 2, func(n int, w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", fmt.Sprintf(`"%d"`, n))
			whole(shortWriter{w, 1000}, r)
		}},
	} {
		file, requests := serve(t, test.handle)
		shown := file.Address
		file.Address = strings.Replace(shown, "//", "//user:secret@", 1) + "?token=secret"
		_, err := quick.Read(t.Context(), file)
		message := fmt.Sprint(err)
		if !strings.Contains(message, test.want) || !strings.HasPrefix(message, shown+": ") || requests.Load() != test.requests {
			t.Errorf("%q after %d requests, want %q after %d", message, requests.Load(), test.want, test.requests)
		}
	}
}

func TestInterruptionEndsThePause(t *testing.T) {
	file, _ := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	ctx, cancel := context.WithCancel(t.Context())
	client := Client{Pause: time.Hour, Notify: func(string) { cancel() }}
	if _, err := client.Read(ctx, file); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestSizeDownloadsNothing(t *testing.T) {
	file, _ := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			whole(w, r)
		}
	})
	if size, err := quick.Size(t.Context(), file.Address); size != 10000 || err != nil {
		t.Error(size, err)
	}
}
