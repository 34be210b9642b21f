package wine

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/harness"
)

// radeon is what AMD's installer leaves in the registry for a GPU where the virtual one is on the bus.
const radeon = `REGEDIT4

[HKEY_LOCAL_MACHINE\System\CurrentControlSet\Enum\PCI\VEN_1002&DEV_7480&SUBSYS_00000000&REV_C0\0]
"ClassGUID"="{4D36E968-E325-11CE-BFC1-08002BE10318}"
"Driver"="{4D36E968-E325-11CE-BFC1-08002BE10318}\\0007"

[HKEY_LOCAL_MACHINE\System\CurrentControlSet\Enum\PCI\VEN_1002&DEV_7480&SUBSYS_00000000&REV_C0\0\Control]
"Linked"=dword:00000001

[HKEY_LOCAL_MACHINE\System\CurrentControlSet\Control\Class\{4D36E968-E325-11CE-BFC1-08002BE10318}\0007]
"DriverDesc"="AMD Radeon RX 7600 XT"
"DriverVersion"="32.0.12011.1036"
"RadeonSoftwareVersion"="24.9.1"
`

func (p pc) doctor() (harness.Diagnosis, string) {
	p.t.Helper()
	printed := p.hipmatrix("doctor", "--format", "json")
	var diagnosis harness.Diagnosis
	if err := json.Unmarshal([]byte(printed.stdout), &diagnosis); err != nil {
		p.t.Fatalf("%v: %+v", err, printed)
	}
	var lines []string
	for _, check := range diagnosis.Checks {
		lines = append(lines, map[bool]string{true: "ok ", false: "PROBLEM "}[check.OK]+check.Detail)
	}
	return diagnosis, strings.Join(lines, "\n")
}

func mustContain(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestWineDoctorFindsWhatIsInstalled(t *testing.T) {
	t.Parallel()
	p := newPC(t)
	_, checks := p.doctor()
	mustContain(t, checks, "PROBLEM no HIP runtime was found", "ok Wine 10.")
	for command, message := range map[string]string{
		"run":                      "install AMD's Adrenalin driver",
		"run --gpu virtual:gfx90a": "virtual GPUs and CUDA need Linux",
		"run --executor container": "needs Linux",
		"shell":                    "needs Linux",
		"fuzz":                     "only with --allow-physical",
	} {
		refused := p.hipmatrix(strings.Fields(command)...)
		if mustContain(t, refused.stderr, message); refused.status != 3 {
			t.Errorf("%s ended with %d", command, refused.status)
		}
	}

	p.Write(`C:\work\radeon.reg`, radeon)
	p.must(run(p.Command("reg", "import", "radeon.reg")))
	p.Bridge(release(t, "6.4.3"), sdk6+`\bin\amdhip64_6.dll`)
	p.Bridge(release(t, "7.2.4"), `C:\TheRock\build\bin\amdhip64_7.dll`)
	p.Write(`C:\TheRock\build\.info\version`, "7.9.0\r\n")
	p.Write(driver5, "This is no library.")
	diagnosis, checks := p.doctor()
	mustContain(t, checks,
		"ok adrenalin 32.0.12011.1036 (24.9.1) for AMD Radeon RX 7600 XT",
		`ok 6.4.3 (amd): path `+sdk6, `ok 7.9.0 (amd): path C:\TheRock`, `amdhip64.dll is left out: the runtime did not list`)
	isVirtualGPU := func(gpu harness.GPU) bool { return gpu.Arch == "gfx90a" && gpu.DeviceID == "7480" }
	if len(diagnosis.GPUs) != 1 || !slices.ContainsFunc(diagnosis.GPUs, isVirtualGPU) {
		t.Errorf("the GPUs are %+v", diagnosis.GPUs)
	}
}
