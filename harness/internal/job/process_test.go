package job

import (
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestAClaimAboutTheProcessGetsOneOfItsOwn(t *testing.T) {
	for claim, want := range map[string]bool{
		"A process exits cleanly while a stream is busy":     true,
		"hipInit with flags gives InvalidValue":              true,
		"A first hipMemcpy works on an APU":                  true,
		"hipGetDevice initialises the runtime":               true,
		"hipDeviceReset frees all memory":                    true,
		"hipMemset that starts inside an allocation is fine": false,
	} {
		if got := needsOwnProcess(results.Case{Claim: claim}); got != want {
			t.Errorf("%q needs its own process: %t, want %t", claim, got, want)
		}
	}
}
