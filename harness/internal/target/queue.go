package target

import (
	"fmt"

	"github.com/hipmatrix/hipmatrix/results"
)

// NoQueue returns the finding for every case of a release that accepts the GPU and
// cannot create a queue on its driver. evidence says how that is known.
func NoQueue(health results.Finding, evidence string) results.Finding {
	finding := health
	finding.Outcome = results.Unsupported
	finding.Verdict = ""
	finding.Reason = fmt.Sprintf("the release accepts the GPU, but cannot create a queue on this driver (%s): %s",
		health.Summary(), evidence)
	return finding
}
