package wire

// Shortcuts are the ways in which a supervisor may spare its jobs work. Its zero value allows none.
type Shortcuts struct {
	// Memo lets processes replay the compilation of the runtime's own kernels. The cell's first health check, which
	// runs no user's code, is the only process whose compilations are recorded.
	Memo bool `json:"memo,omitempty"`
	// Fork lets the probe's processes be forked from one that has loaded the runtime's libraries.
	Fork bool `json:"fork,omitempty"`
	// Overlap has the supervisor say when a process leaves its core idle.
	Overlap bool `json:"overlap,omitempty"`
	// BesideUsersCode says that the run has programs or commands, which can write wherever a case can.
	BesideUsersCode bool `json:"beside_users_code,omitempty"`
}

// IsUsersCode reports whether the job runs anything but the probe.
func (j Job) IsUsersCode() bool { return j.Binary != nil || j.Command != nil }

// IsHealthCheck reports whether the job is the check that opens a cell.
func (j Job) IsHealthCheck() bool { return j.Case == HealthCase && j.Steps == nil && !j.IsUsersCode() }
