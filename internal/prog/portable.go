package prog

import (
	"slices"
	"strings"
)

// NeedsLinux says why p can run only on Linux, or returns "".
func (p *Program) NeedsLinux() string {
	switch {
	case p.has(InChild):
		return "needs Linux: it shares a handle with a forked process"
	case p.has(CaptureOutput):
		return "needs Linux: it captures what the runtime prints through a file descriptor"
	case slices.ContainsFunc(p.Env, func(setting string) bool { return strings.HasPrefix(setting, "HSA_") }):
		return "needs Linux: it sets a variable of ROCr, which HIP for Windows does not run on"
	}
	return ""
}
