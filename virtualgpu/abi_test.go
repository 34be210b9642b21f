//go:build linux

package virtualgpu

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

var (
	constantPattern  = regexp.MustCompile(`(?m)^  (\w+) = `)
	structurePattern = regexp.MustCompile(`(?ms)^struct (\w+) \{$(.*?)^\};`)
	memberPattern    = regexp.MustCompile(`(?m)^( +)(?:\}|[\w ]+) \*?(\w+)(\[\d*\])?;`)
	innerPattern     = regexp.MustCompile(`(?m)^  \} (\w+);`)
	numberPattern    = regexp.MustCompile(`NUMBER_OF_(\w+)`)
)

// declaredFacts returns a C expression for each constant, and each member's offset and size, that a header declares.
func declaredFacts(t *testing.T, header string) []string {
	t.Helper()
	text := readFile(t, filepath.Join(sourceDir, header))
	var facts []string
	for _, match := range constantPattern.FindAllStringSubmatch(text, -1) {
		facts = append(facts, match[1])
	}
	for _, structure := range structurePattern.FindAllStringSubmatch(text, -1) {
		name, body := "struct "+structure[1], structure[2]
		if structure[1] != "drm_amdgpu_info_device" && structure[1] != "amd_signal_s" { // Only their starts are declared.
			facts = append(facts, "sizeof("+name+")")
		}
		for _, match := range memberPattern.FindAllStringSubmatch(body, -1) {
			indent, member, length := match[1], match[2], match[3]
			if member == "unused" {
				continue
			}
			if inner := innerPattern.FindStringSubmatch(body); inner != nil && len(indent) > 2 {
				member = inner[1] + "." + member
			}
			facts = append(facts, fmt.Sprintf("__builtin_offsetof(%s, %s)", name, member))
			if length != "[]" {
				facts = append(facts, fmt.Sprintf("sizeof(((%s *)0)->%s)", name, member))
			}
		}
	}
	return facts
}

// evaluate returns the value of each expression under the given headers, as 32 bits.
func evaluate(t *testing.T, headers string, flags, facts []string) []string {
	t.Helper()
	source := headers + "\nint printf(const char *, ...);\nint main(void) {\n"
	for _, fact := range facts {
		source += fmt.Sprintf("printf(\"%%#x\\n\", (unsigned)(%s));\n", fact)
	}
	program := filepath.Join(t.TempDir(), "facts")
	if err := os.WriteFile(program+".c", []byte(source+"}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	cc(t, ".", flags, []string{"-o", program, program + ".c"})
	output, err := exec.CommandContext(t.Context(), program).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(output))
}

// compareHeader checks all that one of the model's headers declares against its owners' headers.
func compareHeader(t *testing.T, header string, leastFacts int, owners string, flags ...string) {
	t.Helper()
	facts := declaredFacts(t, header)
	if len(facts) < leastFacts {
		t.Errorf("found only %d facts in %s", len(facts), header)
	}
	declared := evaluate(t, fmt.Sprintf("#include %q", header), []string{"-iquote", sourceDir}, facts)
	var inOwnersTerms []string
	for _, fact := range facts {
		inOwnersTerms = append(inOwnersTerms, numberPattern.ReplaceAllString(fact, "_IOC_NR($1)"))
	}
	for i, value := range evaluate(t, owners, flags, inOwnersTerms) {
		if declared[i] != value {
			t.Errorf("%s is %s in %s, and should be %s", facts[i], declared[i], header, value)
		}
	}
}

// Debian 13 has Linux 6.12, whose interface is the default.
func TestDeclarationsMatchLinuxsHeaders(t *testing.T) {
	t.Parallel()
	include := filepath.Join(testrig.Unpacked(t, "trixie", "linux-libc-dev"), "usr", "include")
	const kfd = "#include <linux/kfd_ioctl.h>\n#include <linux/kfd_sysfs.h>"
	compareHeader(t, "driver/kfd_abi.h", 280, kfd, "-isystem", include)
	compareHeader(t, "driver/drm_abi.h", 130, "#include <drm/amdgpu_drm.h>", "-isystem", include)
}

func TestPacketsAndSignalsMatchEveryReleasesHeaders(t *testing.T) {
	t.Parallel()
	for _, release := range testrig.Runtimes(t) {
		const hsa = "#include <hsa/hsa.h>\n#include <hsa/amd_hsa_signal.h>"
		compareHeader(t, "queue/signal.h", 14, hsa, "-isystem", release.Include())
		compareHeader(t, "queue/dispatch.h", 30, hsa, "-isystem", release.Include())
	}
}
