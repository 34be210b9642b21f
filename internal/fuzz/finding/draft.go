package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/prog"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/results"
)

// Source returns a finding's program as standalone C++.
func (f Finding) Source(program *prog.Program) string {
	var outcomes strings.Builder
	for _, result := range f.Results {
		fmt.Fprintf(&outcomes, "//   %s: %s\n", result.Label, inComment(result.Happened))
	}
	heading := fmt.Sprintf("// %s: %s\n// Found by hipmatrix fuzz on %s:\n%s",
		f.Name, f.Claim, f.Results[0].GPU, &outcomes)
	return heading + program.Instructions() + program.Source()
}

// inComment keeps a text on its line of C++, where a backslash at the end would join the next line to it.
func inComment(line string) string { return strings.ReplaceAll(text.Line(line), `\`, "/") }

// draft returns a bug report in Markdown, for a person to check and send.
func (f Finding) draft(source string) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n\n", text.Line(f.Summary))
	fmt.Fprintf(&page, "%s The program below demands that %s\n\n", f.history(), text.Line(f.Claim))
	page.WriteString("| Runtime | GPU | Driver | Reproducer | What happened |\n|---|---|---|---|---|\n")
	for _, r := range slices.Concat(f.Results, f.Replays) {
		runtime, gpu := "ROCm "+r.ROCm+" ("+r.Build+")", r.GPU
		if r.Runtime == results.CUDA {
			runtime, gpu = "CUDA", r.Arch
		}
		cells := []string{runtime, gpu, r.Driver, string(r.Outcome), r.Happened}
		for i, cell := range cells {
			cells[i] = markdown.Replace(text.Line(cell))
		}
		fmt.Fprintf(&page, "| %s |\n", strings.Join(cells, " | "))
	}
	for _, remark := range f.remarks() {
		fmt.Fprintf(&page, "\n%s\n", markdown.Replace(text.Line(remark)))
	}
	fmt.Fprintf(&page, "\n## Reproducer\n\n```cpp\n%s```\n", source)
	return page.String()
}

var markdown = strings.NewReplacer(`|`, `\|`, `<`, `\<`, "`", "\\`", `*`, `\*`, `\`, `\\`)

// history says in a sentence which releases are concerned.
func (f Finding) history() string {
	var right, wrong []string
	for _, result := range f.Results {
		if result.Right {
			right = append(right, result.Label)
		} else if result.Wrong {
			wrong = append(wrong, result.Label)
		}
	}
	good, bad := strings.Join(right, ", "), strings.Join(wrong, ", ")
	return cmp.Or(map[Kind]string{
		Regression: fmt.Sprintf("This is a regression: it works on ROCm %s and goes wrong on %s.", good, bad),
		Fixed:      fmt.Sprintf("This goes wrong on ROCm %s and works on %s, so it has been fixed.", bad, good),
		Differs:    fmt.Sprintf("ROCm %s behaves otherwise than %s, which may be intended.", bad, good),
	}[f.Kind], fmt.Sprintf("This goes wrong on every release that could be tried: ROCm %s.", bad))
}

// remarks say how far the finding can be trusted, and who knows of it already.
func (f Finding) remarks() []string {
	var remarks []string
	all := slices.Concat(f.Results, f.Replays)
	onHardware := func(r Result) bool { return r.Wrong && r.Device == results.Physical && r.Runtime == results.HIP }
	if !slices.ContainsFunc(all, onHardware) {
		remarks = append(remarks, "This was seen with each release's own HIP and ROCr on hipmatrix's virtual GPU, "+
			"which takes the place of the kernel's driver. It has not been seen on hardware.")
	}
	if slices.ContainsFunc(all, func(r Result) bool { return r.Wrong && r.Runtime == results.CUDA }) {
		remarks = append(remarks, "CUDA does not meet the claim either, so the claim itself may be wrong.")
	}
	if f.Caveat != "" {
		remarks = append(remarks, "The result is provisional: "+f.Caveat+".")
	}
	if f.Known != "" {
		remarks = append(remarks, "hipmatrix's case "+f.Known+" covers this.")
	}
	if f.Documented.Source != "" {
		remarks = append(remarks, fmt.Sprintf("AMD documents a change in %s. %s: %s",
			f.Documented.Release, f.Documented.Note, f.Documented.Source))
	}
	return remarks
}
