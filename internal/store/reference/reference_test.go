package reference

import (
	"testing"

	"github.com/hipmatrix/hipmatrix/cases"
	"github.com/hipmatrix/hipmatrix/results"
)

func TestReferenceCoversTheSuite(t *testing.T) {
	run, err := Journal()
	if err != nil {
		t.Fatal(err)
	}
	if run.End == nil || !run.End.Complete {
		t.Error("the run is not complete")
	}
	measured := map[string]results.Result{}
	for _, result := range run.Results {
		if result.Runtime != results.CUDA || result.Device != results.Physical {
			t.Fatalf("%v is not from CUDA on a physical GPU", result)
		}
		measured[result.Case] = result
	}
	for _, c := range cases.All() {
		result, found := measured[c.ID]
		delete(measured, c.ID)
		explained := c.CUDA != "" || result.Outcome == results.Skip && result.Reason != ""
		switch {
		case !found || result.CaseHash != c.Hash:
			t.Errorf("%s is new or has changed: refresh the reference as docs/cases.md says", c.ID)
		case result.Outcome == results.Pass && c.CUDA != "":
			t.Errorf("%s passes on CUDA, but says: %s", c.ID, c.CUDA)
		case result.Outcome == results.Error, result.Outcome != results.Pass && !explained:
			t.Errorf("%s on CUDA: %s (%s); mend the case, or say in it why HIP is held to something else", c.ID, result.Summary(), result.Reason)
		}
	}
	for id := range measured {
		t.Errorf("%s is no longer a case: refresh the reference as docs/cases.md says", id)
	}
}
