package export

import (
	"bufio"
	"bytes"
	"os"
	"regexp"

	"github.com/hipmatrix/hipmatrix/results"
)

// This file knows what is private on Windows, whose user names and folders may hold spaces and apostrophes.

const (
	windowsProfiles = `(?:Users|Documents and Settings)`
	// windowsName is the name of a folder or user. It has only characters that Windows allows, and no last space.
	windowsName = `[^\\/\r\n"<>|:*?]*[^\\/\s"<>|:*?]`
	// windowsRest is a path after its root. Only its last part ends at a space.
	windowsRest = `[\\/]*(?:` + windowsName + `[\\/]+)*[^\s"'<>|(),;:\\/]*`
)

// windowsSystemPath matches the files of Windows and of the HIP SDK, which tell nothing about a user.
var windowsSystemPath = regexp.MustCompile(
	`(?i)^C:\\(Windows\\System32|Program Files\\AMD\\ROCm\\[\d.]+\\(bin|include|lib))\\[\w.+-]+:?$`)

var windowsMasks = []mask{
	{pattern: regexp.MustCompile(`(?i)((?:\\|\b[A-Z]:/)` + windowsProfiles + `[\\/]+)` + windowsName)},
	// A drive letter may follow a compiler's flag, as in /FoC:\work.
	{regexp.MustCompile(`(?i)(^|[^\pL\d]|\s[-/]\pL{1,8}?)[A-Z]:[\\/]` + windowsRest), windowsSystemPath.MatchString},
	{pattern: regexp.MustCompile(
		`(?i)(^|[^\w\\.])(?:\\+(?:Device|\?\\+UNC|` + windowsProfiles + `)|%\w+%|~|\.\.?|\\\\[\w.$-]+)\\` + windowsRest)},
	// A security identifier names an account, and Windows gives a new machine a name of this form.
	{pattern: regexp.MustCompile(`()\b(?:S-1-5-21(?:-\d+){3,4}|(?:DESKTOP|LAPTOP|WIN)-[A-Z0-9]{7,11})\b`)},
}

var (
	windowsProfile = regexp.MustCompile(`(?i)\b[A-Z]:[\\/]+` + windowsProfiles + `[\\/]+(` + windowsName + `)[\\/]`)
	sharedProfile  = regexp.MustCompile(`(?i)^(Public|Default|All Users)$`)
)

// learnWindowsUsers finds the users whose folders a journal names anywhere, so that
// their names go from every text, also from one that comes before the path.
func (s *scrubber) learnWindowsUsers(journal string) error {
	file, err := os.Open(journal)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, results.MaxLine)
	for lines.Scan() {
		line := lines.Bytes()
		if !bytes.Contains(line, []byte(`:\\`)) && !bytes.Contains(line, []byte(`:/`)) {
			continue
		}
		for _, match := range windowsProfile.FindAllSubmatch(line, -1) {
			if !sharedProfile.Match(match[1]) {
				s.learnName(string(match[1]))
			}
		}
	}
	return nil // A line that cannot be read is reported, with its number, when the journal is exported.
}
