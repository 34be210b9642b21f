package audit_test

import (
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/gates/audit"
)

// The patterns are for 5.2.3, 5.7.1, 6.0.0, 6.4.1, 6.4.3, 7.2.4 and 10.0.0.
func TestVersionsInBuildFiles(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"a.cmake", "set(mm \"${hip_VERSION_MAJOR}.${hip_VERSION_MINOR}\")\nif(${mm} VERSION_LESS 6.0)", "1100000"},
		{"a.cmake", "set(a ${ROCM_VERSION} CACHE STRING \"\")\nSET(b \"${a}\")\nif(b VERSION_GREATER 6.4.1)", "0000111"},
		{"a.cmake", "set(m ${hip_VERSION_MAJOR})\nif(\"${m}.${hip_VERSION_MINOR}.${hip_VERSION_PATCH}\" VERSION_LESS 6.4.43484)", "1111000"},
		{"a.cmake", "math(EXPR n \"${hip_VERSION_MAJOR} * 100 + ${hip_VERSION_MINOR}\")\nif(n GREATER_EQUAL 604)", "0001111"},
		{"a.cmake", "math(EXPR n \"${hip_VERSION_MAJOR} * 10 + ${hip_VERSION_MINOR}\")\nif(n GREATER 64)", "unparsed"},
		{"a.cmake", "string(REGEX MATCH \"^[0-9]+\" n ${hip_VERSION})\nif(n GREATER 5)", "unparsed"},
		{"a.cmake", "set(v ${hip_VERSION})\nset(v ${CUDA_VERSION})\nif(v VERSION_LESS 12)", "none"},
		{"a.cmake", "set(dir /opt/rocm-${ROCM_VERSION})\nif(EXISTS ${dir} AND NOT dir STREQUAL \"\")", "none"},

		{"a.sh", `if [ "$ROCM_VERSION" -ge 60000 ]; then echo new; fi`, "0011111"},
		{"a.sh", `if test 604 -le ${ROCM_VERSION:-0}; then # it's new`, "0001111"},
		{"a.sh", "if [[ -n $CI && ( $HIP_VERSION_MAJOR -lt 6 ||\\\n $HIP_VERSION_MAJOR == 7 ) ]]\nthen", "1100011"},
		{"a.sh", `elif ! [ $ROCM_VERSION_MAJOR = 6 -a $ROCM_VERSION_MINOR -ge 4 ]; then`, "1110011"},
		{"a.sh", `[ $HIP_VERSION_MAJOR -eq 5 ] || [ $HIP_VERSION_MAJOR -eq 6 ] && [ $HIP_VERSION_MINOR -gt 2 ] && make`, "0101100"},
		{"a.bash", `if (( ROCM_VERSION >= 60402 )); then`, "0000111"},
		{"a.sh", "major=$(hipconfig --version | cut -d. -f1)\nif [ \"$major\" -ge 7 ]; then", "0000011"},
		{"a.sh", "export m=\"${ROCM_VERSION%%.*}\"; n=$(echo \"$ROCM_VERSION\" | cut -f2 -d'.')\nv=$((m * 100 + n))\n[ $v -lt 604 ]", "1110000"},
		{"a.sh", `if [ "$ROCM_VERSION" = 6.2 ]; then`, "unparsed"},
		{"a.sh", `if [[ $ROCM_VERSION > 6 ]]; then`, "unparsed"},
		{"a.sh", `if dpkg --compare-versions "$ROCM_VERSION" ge 6.2; then`, "unparsed"},
		{"a.sh", "v=$(echo $ROCM_VERSION | tr -d .)\nif [ $v -ge 620 ]; then", "unparsed"},
		{"a.sh", "# [ $ROCM_VERSION -ge 60000 ]\n[ -z \"$ROCM_VERSION\" ] && exit 1\nif [ \"$ROCM_VERSION\" = \"\" ]; then", "none"},
		{"a.sh", "d=/opt/rocm-$ROCM_VERSION\nif [ -d $d ] || [ $d = /opt ]; then echo $ROCM_VERSION; fi", "none"},

		{"Makefile", "ifeq ($(shell test $(HIP_VERSION_MAJOR) -ge 6; echo $$?),0)", "0011111"},
		{"GNUmakefile", "ifneq ($(HIP_VERSION_MAJOR), 6)", "1100011"},
		{"Make.defs", "else ifeq \"$(shell [ $(ROCM_VERSION) -ge 60402 ] && echo yes)\" \"\"", "1111000"},
		{"a.mk", "ifeq (1,$(shell expr ${ROCM_VERSION} \\>= 604))", "0001111"},
		{"Makefile.in", "M := $(word 1,$(subst ., ,$(shell hipconfig --version)))\nifeq ($(strip $(M)),5)", "1100000"},
		{"a.mak", "NEW := $(shell test $(HIP_VERSION_MAJOR) -gt 6 && echo 1)\nifeq ($(NEW),1)", "0000011"},
		{"Makefile", "all:\n\t@if [ $$ROCM_VERSION -lt 60000 ]; then \\\n\t exit 1; fi", "1100000"},
		{"Makefile", "ifneq ($(filter 5 6,$(HIP_VERSION_MAJOR)),)", "unparsed"},
		{"Makefile", "ifeq ($(HIP_VERSION),)\nifdef ROCM_VERSION\nCFLAGS += -DV=$(ROCM_VERSION)", "none"},
	} {
		conditions := examine(t, test.name, test.text+"\n", audit.Params{})
		var got []string
		for _, c := range conditions {
			switch {
			case c.Unparsed != "":
				got = append(got, "unparsed")
			case len(c.Findings) > 0:
				got = append(got, "a finding")
			default:
				got = append(got, pattern(c))
			}
		}
		if strings.Join(got, " ") != strings.TrimSuffix(test.want, "none") {
			t.Errorf("%s\n\tgot %s, want %s: %+v", test.text, got, test.want, conditions)
		}
	}
}

func TestAFindingInAScriptGivesItsRemedyInC(t *testing.T) {
	const test = `[ "$HIP_VERSION" -ge 60400001 ]`
	c := expect(t, "a.sh", "#!/bin/sh\nif "+test+"; then", audit.Params{}, "wrong-encoding: ")
	if c.Line != 2 || c.Text != test || !strings.HasSuffix(c.Findings[0].Message, "write `HIP_VERSION >= 60443483`") {
		t.Errorf("got %+v", c)
	}
	expect(t, "a.sh", "if "+test+"; then # hipmatrix: ignore", audit.Params{})

	recent := audit.Params{Oldest: "6.2"}
	expect(t, "Makefile", "ifeq ($(HIP_VERSION_MAJOR),5)\nOLD = 1", recent, "dead: ")
	expect(t, "Makefile", "ifeq ($(HIP_VERSION_MAJOR),5)\n$(error too old)", recent)
	expect(t, "a.sh", "[ $ROCM_VERSION -ge 60000 ] || exit 1", recent)
}

func TestAPatchNumberInAnyPositionOfTheBuildNumber(t *testing.T) {
	const mended = "wrong-encoding: VER >= 60443483"
	expectAll(t, audit.Params{}, map[string]string{
		"VER >= 60400001": mended, "VER >= 60400010": mended, "VER >= 60400100": mended, "VER >= 60401000": mended,
		"VER >= 60410000": mended, "VER >= 6041000": mended, "VER >= 6040001": mended, "VER >= 60401": mended,
		"VER < 70110000":  "wrong-encoding: VER < 70152802",
		"VER >= 50530000": "", // There is no 5.5.3, and the builds of 5.5 start with 3.
		"VER < 60490000":  "",
	})
}
