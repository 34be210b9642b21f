// Package shortcut says which ways of saving time a run may take on virtual GPUs. docs/performance.md describes them.
package shortcut

import (
	"fmt"
	"os"
	"strings"
)

// Variable names the shortcuts that are allowed: "all", which is the default, "none", or some of them with commas.
const Variable = "HIPMATRIX_SHORTCUTS"

// Allowed says which shortcuts a run may take.
type Allowed struct {
	// Memo replays the compilation of the runtime's own kernels.
	Memo bool
	// Fork starts a case from a process that has loaded the runtime's libraries already.
	Fork bool
	// Overlap starts another case while one waits out a hang.
	Overlap bool
}

// FromEnvironment reads Variable.
func FromEnvironment() (Allowed, error) {
	var allowed Allowed
	setting := os.Getenv(Variable)
	for name := range strings.SplitSeq(strings.ToLower(setting), ",") {
		switch strings.TrimSpace(name) {
		case "all":
			allowed = all
		case "memo":
			allowed.Memo = true
		case "fork":
			allowed.Fork = true
		case "overlap":
			allowed.Overlap = true
		case "none", "off":
		case "":
			if strings.TrimSpace(setting) == "" {
				return all, nil
			}
		default:
			return Allowed{}, fmt.Errorf("%s=%.100q: give all, none, or some of memo, fork and overlap with commas",
				Variable, setting)
		}
	}
	return allowed, nil
}

var all = Allowed{Memo: true, Fork: true, Overlap: true}

// Run holds the shortcuts of one run. Its zero value allows none.
type Run struct {
	Allowed
	// BesideUsersCode says that the run has programs, scripts, projects or commands.
	BesideUsersCode bool
}
