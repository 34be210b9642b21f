package site

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/store/rerun"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/reports/internal/view"
	"github.com/hipmatrix/hipmatrix/results"
)

var (
	portableID  = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}/[a-z0-9][a-z0-9_-]{0,79}$`)
	windowsName = regexp.MustCompile(`(^|/)(con|prn|aux|nul|com\d|lpt\d)(/|$)`)
	unportable  = regexp.MustCompile(`[^a-z0-9]+`)
)

// slugOf returns "area/name" for a case's files: its id if that is a safe path
// on every system, and otherwise a name that no such id has.
func slugOf(id string) string {
	if portableID.MatchString(id) && !windowsName.MatchString(id) {
		return id
	}
	return "other/" + letters("case "+id) + "." + digest(id, 8)
}

func letters(text string) string {
	return fmt.Sprintf("%.48s", strings.Trim(unportable.ReplaceAllString(strings.ToLower(text), "-"), "-"))
}

func digest(text string, size int) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:size])
}

// kind is the kind of evidence that a row gives.
type kind string

const (
	physical kind = "physical"
	virtual  kind = "virtual"
	profile  kind = "profile"
)

type row struct {
	view.Row
	Kind kind
	// Anchor names the row in links. It depends on nothing but the row, so links outlive a new run.
	Anchor string
}

// UnderWine reports whether the row's Windows programs ran under Wine.
func (r row) UnderWine() bool { return r.Key.Driver == results.DriverWine }

func kindOfCell(cell results.Cell) kind {
	if cell.Profiled() {
		return profile
	}
	return kind(cell.Device)
}

func rowFor(r view.Row) row {
	key := r.Key
	identity := []string{key.Build, key.GPU, key.Arch, string(key.Device), key.Driver, string(key.Runtime), key.Variant}
	if key.OS != results.Linux {
		identity = append(identity, key.OS.String())
	}
	return row{r, kindOfCell(key), letters(r.Name) + "-" + digest(fmt.Sprintf("%q", identity), 4)}
}

// anchorOf returns the fragment that opens a cell on its case's page.
func (s *site) anchorOf(cell results.Cell) string {
	column := cell.ROCm
	if cell.Runtime == results.CUDA {
		column = string(results.CUDA)
	}
	return column + "_" + s.rowOf[view.RowKey(cell)].Anchor
}

// shortRelease splits "6.4.3" into "6.4" and ".3", for a narrow column. A prerelease has a third part: "rc2".
func shortRelease(text string) [3]string {
	release, _ := results.ParseRelease(text)
	number := release.Final().String()
	at := strings.LastIndex(number, ".")
	return [3]string{number[:at], number[at:], strings.TrimPrefix(text, number)}
}

// reference is a piece of a case's source, and a link if it is a web address.
type reference struct {
	Text string
	Link bool
}

func referencesIn(source string) []reference {
	var pieces []reference
	for word := range strings.FieldsSeq(text.Line(source)) {
		address, err := url.Parse(word)
		pieces = append(pieces, reference{word, err == nil && (address.Scheme == "https" || address.Scheme == "http") && address.Host != "" && address.User == nil})
	}
	return pieces
}

// rerunCommand returns the shell command that measures a result again.
func rerunCommand(r *results.Result, c results.Case) string {
	words := []string{""} // so that each of the others follows a space
	// A prerelease is found by its name alone, and Windows has its installed SDKs.
	switch {
	case r.Build != results.BuildAMD || r.OS != results.Linux || results.IsPrerelease(r.ROCm):
	case r.SHA256 != "":
		words = append(words, "--set", "stable")
	default:
		words = append(words, "--set", "nightly")
	}
	if r.Runtime == results.HIP {
		words = append(words, "--rocm", text.Word(r.ROCm))
	}
	if r.GPU != "" {
		words = append(words, "--gpu", text.Word(r.GPU))
	}
	if r.Devices > 1 {
		words = append(words, "--devices", strconv.Itoa(r.Devices))
	}
	if r.Variant != "" {
		words = append(words, "--variant", text.Word(r.Variant))
	}
	if selection.Tried(c.ID) {
		return rerun.Command(c, strings.Join(words, " "))
	}
	return "hipmatrix run --case " + text.Word(c.ID) + strings.Join(words, " ")
}
