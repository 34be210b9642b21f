package finding

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text"
)

// row is a finding as `--format json` gives it.
type row struct {
	Kind       Kind              `json:"kind"`
	Call       string            `json:"call"`
	Outcomes   map[string]string `json:"outcomes"`
	Reproducer string            `json:"reproducer"`
	Known      string            `json:"known"`

	Name       string            `json:"name"`
	Sign       string            `json:"sign"`
	Summary    string            `json:"summary"`
	Report     string            `json:"report"`
	Documented string            `json:"documented,omitempty"`
	Caveat     string            `json:"caveat,omitempty"`
	Replays    map[string]string `json:"replays,omitempty"`
}

// WriteJSON prints findings of the folder as an array.
func (d Folder) WriteJSON(w io.Writer, findings []Finding) error {
	rows := []row{}
	for _, f := range findings {
		rows = append(rows, row{
			Kind: f.Kind, Call: f.Call, Outcomes: byLabel(f.Results), Reproducer: d.Reproducer(f), Known: f.Known,
			Name: f.Name, Sign: string(f.Sign), Summary: f.Summary, Report: d.Draft(f),
			Documented: f.Documented.Source, Caveat: f.Caveat, Replays: byLabel(f.Replays),
		})
	}
	return text.WriteJSON(w, rows)
}

func byLabel(all []Result) map[string]string {
	happened := map[string]string{}
	for _, result := range all {
		happened[result.Label] = result.Happened
	}
	return happened
}

// WriteText prints a paragraph for each of the folder's findings, and then counts them.
func (d Folder) WriteText(w io.Writer, findings []Finding) error {
	var page strings.Builder
	line := func(label, content string) {
		if content != "" {
			fmt.Fprintf(&page, "  %-11s %s\n", text.Inline(label), text.Inline(content))
		}
	}
	for _, f := range findings {
		fmt.Fprintf(&page, "%s\n", text.Inline(string(f.Kind)+": "+f.Summary))
		for _, result := range slices.Concat(f.Results, f.Replays) {
			line(result.Label+":", result.Happened)
		}
		line("provisional", f.Caveat)
		line("known as", f.Known)
		line("documented", f.Documented.Source)
		line("reproducer", d.Reproducer(f)+" ("+text.Count(f.Calls, "call")+")")
		page.WriteString("\n")
	}
	fmt.Fprintln(&page, tally(findings))
	_, err := io.WriteString(w, page.String())
	return err
}

func tally(findings []Finding) string {
	if len(findings) == 0 {
		return "Nothing was found."
	}
	kinds := map[Kind]int{}
	familiar := 0
	for _, f := range findings {
		kinds[f.Kind]++
		familiar += f.familiarity()
	}
	return fmt.Sprintf("%s: %d regression, %d everywhere, %d differs, %d fixed; %d known as a case or documented.",
		text.Count(len(findings), "finding"), kinds[Regression], kinds[Everywhere], kinds[Differs], kinds[Fixed], familiar)
}
