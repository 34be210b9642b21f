package rerun

import (
	"testing"

	"github.com/hipmatrix/hipmatrix/results"
)

func TestTheCommandHasEveryFlag(t *testing.T) {
	for want, c := range map[string]results.Case{
		"hipmatrix try a.cpp --with lib/b.c --flag '-O0' --arg 'x y' --expect ok --reject bad --timeout 5s --rocm 6.4": {
			Source: "a.cpp", With: []results.File{{Name: "lib/b.c"}}, Flags: []string{"-O0"}, Args: []string{"x y"},
			Expect: []string{"ok"}, Reject: []string{"bad"}, Timeout: "5s",
		},
		"hipmatrix exec --name check --package python3 --timeout 5s --rocm 6.4 -- sh '-c' 'make; ls'": {
			Source: ExecSource("check"), Packages: []string{"python3"}, Args: []string{"sh", "-c", "make; ls"}, Timeout: "5s",
		},
		"hipmatrix try lib --flag '-DX=1' --target unit --package libboost-dev --rocm 6.4": {
			Source: "lib", Flags: []string{"-DX=1"}, Targets: []string{"unit"}, Packages: []string{"libboost-dev"},
		},
	} {
		if got := Command(c, " --rocm 6.4"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
