package finding

import (
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/fuzz/oracle"
	"github.com/hipmatrix/hipmatrix/results"
)

// resultsOf turns words such as "6.4.3:right" into results. Another word after the colon is the status that is wrong.
func resultsOf(words string) []Result {
	var all []Result
	for word := range strings.FieldsSeq(words) {
		release, happened, _ := strings.Cut(word, ":")
		all = append(all, Result{
			Label: release, Cell: results.Cell{ROCm: release}, Happened: happened,
			Right: happened == "right", Wrong: happened != "right" && happened != "missing",
		})
	}
	return all
}

func TestKindOf(t *testing.T) {
	for words, want := range map[string]Kind{
		"6.4.3:right 7.2.4:wrong":               Regression,
		"5.7.1:wrong 6.4.3:right 7.2.4:wrong":   Regression,
		"5.7.1:right 6.4.3:wrong 7.2.4:missing": Regression,
		"5.7.1:right 6.4.3:wrong 7.2.4:right":   Fixed,
		"6.4.3:missing 7.2.4:wrong":             Everywhere,
		"7.2.4:wrong":                           Everywhere,
		"7.2.4:right 7.2.4:wrong":               Differs,
	} {
		if got := KindOf(resultsOf(words), false); got != want {
			t.Errorf("%s: %s, want %s", words, got, want)
		}
	}
	if got := KindOf(resultsOf("6.4.3:right 7.2.4:wrong"), true); got != Differs {
		t.Errorf("an undecided difference is of the kind %s", got)
	}
}

func TestCrashesAndWrongBytesRankFirst(t *testing.T) {
	findings := []Finding{
		{Name: "e", Sign: oracle.Value, Kind: Differs},
		{Name: "d", Sign: oracle.Status, Kind: Regression},
		{Name: "c", Sign: oracle.Bytes, Kind: Everywhere},
		{Name: "b", Sign: oracle.Crash, Kind: Regression, Known: "some/case"},
		{Name: "a", Sign: oracle.Crash, Kind: Fixed},
	}
	slices.SortFunc(findings, Compare)
	order := ""
	for _, f := range findings {
		order += f.Name
	}
	if order != "abcde" {
		t.Errorf("the order is %s", order)
	}
}

func TestAnAnnouncementCoversOnlyItsOwnChange(t *testing.T) {
	const refused = "hipErrorStreamCaptureUnsupported"
	for _, c := range []struct {
		sign          oracle.Sign
		call, results string
		want          string
	}{
		{oracle.Status, "hipMemAdvise", "6.4.3:right 7.2.4:" + refused, "7.0.0"},
		{oracle.Status, "hipMemAdvise", "5.7.1:right 6.4.3:" + refused + " 7.2.4:" + refused, ""},
		{oracle.Status, "hipMemAdvise", "6.4.3:right 7.2.4:hipErrorInvalidValue", ""},
		{oracle.Status, "hipMemset", "6.4.3:right 7.2.4:" + refused, ""},
		{oracle.Status, "hipMemAdvise", "6.4.3:" + refused + " 7.2.4:right", ""},
		{oracle.Status, "hipModuleLaunchKernel", "6.4.3:right 7.2.4:hipErrorInvalidValue", ""},
		{oracle.Crash, "hipGetLastError", "6.4.3:right 7.2.4:crash", ""},
	} {
		f := Finding{Sign: c.sign, Call: c.call, Results: resultsOf(c.results)}
		if got := f.Announced().Release; got != c.want {
			t.Errorf("%+v: announced for %q", c, got)
		}
	}
}

func TestAStatusThatCUDADoesNotGiveIsNoRegression(t *testing.T) {
	kinds := map[results.Outcome]Kind{results.Pass: Regression, results.Skip: Regression, results.Fail: Differs}
	for outcome, want := range kinds {
		f := Finding{Kind: Regression, Sign: oracle.Status}
		f.AddReplay(results.Result{Cell: results.Cell{Runtime: results.CUDA}, Finding: results.Finding{Outcome: outcome}})
		if f.Kind != want {
			t.Errorf("with %s on CUDA the kind is %s, want %s", outcome, f.Kind, want)
		}
	}
}

func TestADraftKeepsARuntimesWordsInTheirCell(t *testing.T) {
	f := Finding{Kind: Regression, Results: resultsOf("6.4.3:right 7.2.4:wrong")}
	f.Results[1].Happened = "a | b\n<script>"
	cuda := results.Cell{Runtime: results.CUDA, Arch: "sm_90"}
	f.AddReplay(results.Result{Cell: cuda, Finding: results.Finding{Outcome: results.Fail}})
	draft := f.draft("int main() {}\n")
	for _, want := range []string{
		"works on ROCm 6.4.3 and goes wrong on 7.2.4", `| a \| b \<script> |`, "| CUDA | sm_90 |",
		"CUDA does not meet the claim either", "has not been seen on hardware", "```cpp\nint main() {}\n```",
	} {
		if !strings.Contains(draft, want) {
			t.Errorf("the draft lacks %q:\n%s", want, draft)
		}
	}
}
