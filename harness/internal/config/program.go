package config

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
	"github.com/hipmatrix/hipmatrix/internal/text/tomlfile"
	"github.com/hipmatrix/hipmatrix/results"
)

const maxReproducer = 256 << 10

var (
	idPattern  = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,59}/[a-z0-9][a-z0-9_.-]{0,99}$`)
	notInID    = regexp.MustCompile(`[^\pL\pN_.-]+`)
	hipCall    = regexp.MustCompile(`\b(hip[A-Z]\w*)\s*\(`)
	skipStatus = regexp.MustCompile(`hipmatrix: skip-status (\d{1,3})\b`)
	// What a copy from a web page leaves at the start of a line would make every release look as if it lacked something.
	pasted = regexp.MustCompile("(?m)^(```|[ \t]*\u00a0)")
	// Nearly every reproducer calls these to report a failure; none is about them.
	incidental = []string{"hipGetErrorString", "hipGetErrorName"}
)

// ReadProgram reads a reproducer as the case try/NAME.
func ReadProgram(path string, judge wire.Judge, timeout time.Duration) (Program, error) {
	source, err := textfile.Read(path, maxReproducer)
	if err != nil {
		return Program{}, err
	}
	switch {
	case strings.TrimSpace(source) == "":
		return Program{}, fmt.Errorf("%s is empty", path)
	case strings.ContainsRune(source, 0):
		return Program{}, fmt.Errorf("%s is not text: give the C or C++ source, which is compiled for each release", path)
	}
	if at := pasted.FindStringIndex(source); at != nil {
		return Program{}, fmt.Errorf("%s:%d: a Markdown fence or a no-break space came along with the code: remove it", path, 1+strings.Count(source[:at[0]], "\n"))
	}
	source = strings.ToValidUTF8(source, "\uFFFD")
	if match := skipStatus.FindStringSubmatch(source); match != nil {
		judge.SkipStatus, _ = strconv.Atoi(match[1])
	}
	file := filepath.Base(path)
	claim := file + " exits with status 0"
	for _, pattern := range judge.Expect {
		claim += fmt.Sprintf(", prints %q", pattern)
	}
	for _, pattern := range judge.Reject {
		claim += fmt.Sprintf(", does not print %q", pattern)
	}
	var functions []string
	for _, match := range hipCall.FindAllStringSubmatch(source, -1) {
		if !slices.Contains(functions, match[1]) && !slices.Contains(incidental, match[1]) {
			functions = append(functions, match[1])
		}
	}
	p := Program{File: file, Judge: judge, Deadline: timeout, Case: results.Case{
		ID:    selection.TryPrefix + notInID.ReplaceAllString(strings.TrimSuffix(file, filepath.Ext(file)), "-"),
		Claim: claim, Source: file, Layer: results.LayerRuntime, Functions: functions, Reproducer: source,
		Expect: judge.Expect, Reject: judge.Reject,
	}}
	if timeout > 0 {
		p.Timeout = timeout.String()
	}
	p.Hash = p.hash()
	return p, nil
}

func (p Program) hash() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %t %q %q %q %d %d",
		p.Reproducer, filepath.Ext(p.File) == ".c", p.Judge.Expect, p.Judge.Reject, p.Env, p.Deadline, p.Repeats)))
}

func (c *Config) readPrograms(tables []tomlfile.Table) {
	for _, t := range tables {
		t.Allow("id", "file", "claim", "source", "layer", "functions", "workaround", "expect", "reject", "timeout", "repeats", "exhausts", "env")
		t.Require("id", "file")
		p, err := ReadProgram(c.resolve(t.Text("file", "")), wire.Judge{Expect: t.Verbatim("expect"), Reject: t.Verbatim("reject")}, t.Duration("timeout", 0))
		t.Check("file", err)
		p.ID, p.Claim, p.Source = t.Text("id", ""), t.Text("claim", p.Claim), t.Text("source", p.Source)
		p.Layer, p.Workaround = results.Layer(t.Text("layer", string(p.Layer))), t.Text("workaround", "")
		p.Repeats, p.Exhausts, p.Env = t.Number("repeats", 0, 1, 1000), t.Flag("exhausts"), environment(t, "env")
		if t.Has("functions") {
			p.Functions = t.Texts("functions")
		}
		p.Hash, p.Place = p.hash(), t.Where("")
		switch {
		case !idPattern.MatchString(p.ID):
			t.Fail("id", fmt.Sprintf("%q cannot be a case's id: write area/name in lower case, such as myproject/pool-reuse", p.ID))
		case slices.ContainsFunc(c.Programs, func(other Program) bool { return other.ID == p.ID }):
			t.Fail("id", fmt.Sprintf("the id %q is taken", p.ID))
		case p.Layer != results.LayerRuntime && p.Layer != results.LayerBelow:
			t.Fail("layer", fmt.Sprintf("layer must be %q or %q", results.LayerRuntime, results.LayerBelow))
		}
		c.Programs = append(c.Programs, p)
	}
}
