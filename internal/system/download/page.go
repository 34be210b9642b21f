package download

import (
	"bytes"
	"fmt"

	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
)

var pageTitle = lazyregexp.New(`(?is)<(?:title|h1|message)[^>]*>([^<]+)`)

// Unexpected returns the error for content that is not what was wanted, such as "an archive". start is its beginning.
// Proxies and storage services send their error pages with the status of a success, so it quotes a page's title.
func Unexpected(start []byte, wanted string) error {
	switch {
	case len(start) == 0:
		return fmt.Errorf("it is empty, and not %s", wanted)
	case !isPage(start):
		return fmt.Errorf("it is not %s: it starts with %.40q", wanted, start)
	}
	return fmt.Errorf("it is a web page (HTML or XML)%s and not %s: the server or a proxy may have sent an error page",
		titleIn(start), wanted)
}

func isPage(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("<"))
}

func titleIn(page []byte) string {
	if match := pageTitle().FindSubmatch(page); match != nil {
		return fmt.Sprintf(" that says %.100q,", text.Line(string(match[1])))
	}
	return ""
}
