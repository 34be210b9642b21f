package judge

import (
	"fmt"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/text/lazyregexp"
	"github.com/hipmatrix/hipmatrix/results"
)

var (
	// lackOfRelease matches what the loader and Python's ctypes say of a soname, a version or a function that
	// the runtime lacks.
	lackOfRelease = lazyregexp.New(`(lib(?:amdhip64|hiprtc|hsa-runtime64|amd_comgr)\.so[.\d]*): ` +
		"cannot open shared object|version `(hip_[\\d.]+)' not found|undefined symbol: ((?:__)?hip[A-Zr]\\w*)")
	loaderRefusal = lazyregexp.New("(?m)^.*(error while loading shared libraries|" +
		"version `(GLIBC|GLIBCXX|CXXABI)_[\\w.]+' not found|" +
		`cannot be loaded as audit interface|ModuleNotFoundError: No module named).*$`)
)

// commandVerdict judges a command of the host that has exited. Its processes do not announce their exits,
// so a call that never returned means a crash only if a shell passed on a signal, as a status above 128.
func (r Run) commandVerdict() results.Finding {
	status := r.Exit.Status
	if status > 128 && r.Story.current() != "" {
		return results.Finding{}
	}
	// A test that is meant to fail must not pass for never having started.
	if status != 0 && status != r.Job.Judge.SkipStatus {
		if finding, refused := r.refusedStart(); refused {
			return finding
		}
	}
	finding := r.programVerdict(status)
	if _, phrase := r.Story.inProgress(""); finding.Outcome == results.Fail && phrase != "" {
		finding.Reason += "; a process ended with HIP calls " + phrase
	}
	return finding
}

// refusedStart reads from the output whether the command lacked something that it needs to start.
func (r Run) refusedStart() (results.Finding, bool) {
	output := r.Output.String()
	if match := lackOfRelease().FindStringSubmatch(output); match != nil {
		reason := "this release has no " + strings.Join(match[1:], "")
		return results.Finding{Outcome: results.Missing, Call: match[3], Reason: reason}, true
	}
	if status := r.Exit.Status; status == 127 && absentCommand().MatchString(output) {
		return failure("exit status 127", "exit status 0"), true // doubted names the command
	}
	if line := loaderRefusal().FindString(output); line != "" {
		return rigFault(fmt.Sprintf("the machine lacks something that the command needs: %.300s", line)), true
	}
	return results.Finding{}, false
}
