//go:build linux

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// runInstalled is the end of a script that has put the commands in $work/bin.
// It runs them in an empty folder, as nobody if it can, with only the tools named in $tools.
const runInstalled = `
	mkdir -m 777 "$work/empty" "$work/cache"
	mkdir "$work/tools" "$work/cache/debian"
	for tool in $tools; do ln -s "$(command -v "$tool")" "$work/tools/"; done
	cp -al "$runtime" "$work/cache/debian/" 2>/dev/null || cp -au "$runtime" "$work/cache/debian/"
	user=()
	((EUID)) || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	cd "$work/empty"
	"${user[@]}" env -i PATH="$work/tools" HIPMATRIX_CACHE="$work/cache" "$work/bin/hipmatrix" run --rocm 5.7 --gpu virtual:gfx90a --case async/zero-size --format csv`

func install(t *testing.T, script string) {
	t.Helper()
	testrig.Need(t, "git")
	command := exec.CommandContext(t.Context(), "bash", "-euc", `work=$(mktemp -d); trap 'rm -rf "$work"' EXIT; chmod 755 "$work"`+"\n"+script+runInstalled)
	command.Dir = testrig.Repository()
	command.Env = append(os.Environ(), "runtime="+strings.TrimSuffix(testrig.Runtimes(t)[1].Dir, "/root"))
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "async/zero-size,5.7.1,") || !strings.Contains(string(output), ",pass,") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTheReleaseArchiveNeedsNoGoAndNoCompiler(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	install(t, `
		GOFLAGS=-trimpath=false VERSION=v9.9.9 scripts/package "$work/dist" # trimmed paths would compile everything anew
		(cd "$work/dist" && sha256sum --check SHA256SUMS)
		mkdir "$work/bin"
		tar -xzf "$work"/dist/*.tar.gz -C "$work/bin" --strip-components 1
		"$work/bin/hipmatrix" --version | grep v9.9.9
		tools=`)
}

func TestGoInstallNeedsTheCloneNoLonger(t *testing.T) {
	t.Parallel()
	testrig.Slow(t)
	if _, err := os.Stat(testrig.Repository() + "/.git"); err != nil {
		t.Skip("the source is not a git repository")
	}
	install(t, `
		git clone --quiet "file://$PWD" "$work/clone"
		(cd "$work/clone" && GOBIN="$work/bin" go install ./cmd/...)
		rm -rf "$work/clone"
		tools="cc as ld"`)
}
