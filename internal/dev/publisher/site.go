package publisher

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/hipmatrix/hipmatrix/results"
)

var sharedLibrary = regexp.MustCompile(`\.so(\.|$)`)

// finalOf returns what an installation says of itself: a nightly gives only the release that it leads to.
func finalOf(version string) string {
	release, _ := results.ParseRelease(version)
	return release.Final().String()
}

// The folders of a site.
const (
	AptFolder     = "/rocm/apt/"
	TarballFolder = "/rocm/core/tarball/"
	IndexFolder   = "/rocm/whl-next/"
	KeyPath       = "/rocm/rocm.gpg.key"

	wheelFolder = IndexFolder + "rocm-sdk-core/"
)

// Site is a web server on loopback, which ends with its test.
type Site struct {
	*httptest.Server
	t testing.TB
	// Signer signs the apt repositories that are added.
	Signer *openpgp.Entity

	mu       sync.Mutex
	files    map[string]File
	requests []string
}

// NewSite returns a site that has only its key.
func NewSite(t testing.TB) *Site {
	t.Helper()
	s := &Site{t: t, files: map[string]File{}, Signer: NewKey(t)}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	s.Put(KeyPath, File{Start: s.publicKey()})
	return s
}

func (s *Site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Config returns the start of a matrix.toml in which each of AMD's addresses is replaced by this site's.
func (s *Site) Config() string {
	return fmt.Sprintf(`format = 1
[channels]
stable = ["%[1]s%[2]s", "%[1]s%[4]s"]
candidate = ["%[1]s%[4]s"]
nightly = ["%[1]s%[3]s"]
[apt]
key = "%[1]s%[5]s"
fingerprint = "%[6]X"
`, s.URL, AptFolder, TarballFolder, IndexFolder, KeyPath, s.Signer.PrimaryKey.Fingerprint)
}

// Put serves a file at a path, and returns its URL.
func (s *Site) Put(path string, file File) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[path] = file
	return s.URL + path
}

// Get returns what is served at a path.
func (s *Site) Get(path string) File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[path]
}

// PutTarball lists a tarball under TheRock's name for it, and returns its URL.
func (s *Site) PutTarball(version string, file File) string {
	return s.Put(TarballFolder+"therock-dist-linux-gfx110X-all-"+version+".tar.gz", file)
}

// PutWheel lists a wheel under TheRock's name for it, and returns its URL.
func (s *Site) PutWheel(version string, file File) string {
	return s.Put(wheelFolder+"rocm_sdk_core-"+version+"-py3-none-linux_x86_64.whl", file)
}

// Downloads returns the paths that have been asked for with GET and that hold part, in order.
func (s *Site) Downloads(part string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(path string) bool { return !strings.Contains(path, part) })
}

// ServeHTTP implements http.Handler.
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	if r.Method == http.MethodGet {
		s.requests = append(s.requests, r.URL.Path)
	}
	files := maps.Clone(s.files)
	s.mu.Unlock()
	file, found := files[r.URL.Path]
	switch {
	case found:
		content, done := file.open(s.t)
		defer done()
		http.ServeContent(w, r, "", time.Time{}, content)
	case strings.HasSuffix(r.URL.Path, "/"):
		writeIndex(w, r.URL.Path, namesIn(files, r.URL.Path))
	default:
		http.NotFound(w, r)
	}
}

// namesIn returns the names in a folder. Those of folders end in '/'.
func namesIn(files map[string]File, folder string) []string {
	names := map[string]bool{}
	for path := range files {
		if rest, inside := strings.CutPrefix(path, folder); inside {
			names[strings.SplitAfter(rest, "/")[0]] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// writeIndex lists tarballs in a script, as TheRock does, and all else as links, as nginx and Python indexes do.
func writeIndex(w io.Writer, folder string, names []string) {
	if folder != TarballFolder {
		fmt.Fprintf(w, "<html><head><title>Index of %s</title></head><body>\n<a href=\"../\">../</a>\n", folder)
		for _, name := range names {
			fmt.Fprintf(w, "<a href=\"%s\">%s</a><br/>\n", name, path.Base(name))
		}
		fmt.Fprintln(w, "</body></html>")
		return
	}
	type listed struct {
		Name     string  `json:"name"`
		Modified float64 `json:"mtime"`
	}
	files := []listed{}
	for _, name := range names {
		files = append(files, listed{Name: name, Modified: 1787443200.5})
	}
	array, _ := json.MarshalIndent(files, "", " ")
	fmt.Fprintf(w, "<html><head><script>const files = %s;\nconst link = `<a href=\"${href}\">`;</script></head></html>\n", array)
}

// joined reads a File at any offset.
type joined struct {
	start []byte
	rest  *os.File
}

func (j joined) ReadAt(buffer []byte, offset int64) (int, error) {
	n := copy(buffer, j.start[min(offset, int64(len(j.start))):])
	if n == len(buffer) {
		return n, nil
	}
	more, err := j.rest.ReadAt(buffer[n:], offset+int64(n-len(j.start)))
	return n + more, err
}

func (f File) open(t testing.TB) (content *io.SectionReader, done func()) {
	j, size := joined{start: f.Start}, int64(len(f.Start))
	if f.Rest != "" {
		info, err := os.Stat(f.Rest)
		if err == nil {
			size += info.Size()
			j.rest, err = os.Open(f.Rest)
		}
		if err != nil {
			t.Error(err)
		}
	}
	return io.NewSectionReader(j, 0, size), func() { j.rest.Close() }
}

// Describe returns the file's checksum, in hexadecimal, and its size.
func (f File) Describe(t testing.TB) (sum string, size int64) {
	t.Helper()
	content, done := f.open(t)
	defer done()
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), content.Size()
}
