//go:build linux

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor/container"
	"github.com/hipmatrix/hipmatrix/internal/dev/testrig"
)

// rootlessUser has subordinate ids; scripts/setup makes it.
const rootlessUser = "hipmatrix-test"

// startPodman starts a Podman service with storage of its own, as root or as
// the given user. launcher, if any, is a command that runs Podman's.
func startPodman(t *testing.T, as *user.User, launcher ...string) *container.Engine {
	t.Helper()
	testrig.Slow(t)
	testrig.Need(t, "podman")
	testrig.Need(t, "crun")
	if os.Geteuid() != 0 {
		testrig.Lacking(t, "root, to start Podman")
	}
	dir, err := os.MkdirTemp("", "podman") // short, for the socket, and open to the user
	must(t, err)
	// Podman's default limits are above what a small CI machine allows.
	settings := "[containers]\ndefault_ulimits = ['nofile=4096:4096', 'nproc=4096:4096']\n"
	if as != nil {
		settings += "annotations = ['run.oci.keep_original_groups=1']\n" // as `hipmatrix doctor` advises
		shell(t, dir, `chown "$1" .`, as.Username)
		launcher = append(launcher, "setpriv", "--reuid", as.Uid, "--regid", as.Gid, "--groups", fmt.Sprint(passthroughGroup))
	}
	// crun refuses a machine with both versions of cgroups, so the service's own mount namespace has the first alone.
	launcher = append([]string{"unshare", "--mount", "sh", "-c", `umount -q /sys/fs/cgroup/unified; exec "$@"`, "sh"}, launcher...)
	settings = write(t, filepath.Join(dir, "containers.conf"), settings)
	podman := func(args ...string) *exec.Cmd {
		argv := slices.Concat(launcher, []string{
			"podman", "--root", dir + "/storage", "--runroot", dir + "/run", "--tmpdir", dir + "/tmp", "--cgroup-manager", "cgroupfs", "--events-backend", "file",
		}, args)
		command := exec.Command(argv[0], argv[1:]...)
		command.Dir, command.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "CONTAINERS_CONF=" + settings}
		return command
	}
	address := "unix://" + dir + "/podman.sock"
	service := podman("system", "service", "--time", "0", address)
	service.Stderr = t.Output()
	must(t, service.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-service.Process.Pid, syscall.SIGTERM)
		_ = service.Wait()
		_ = podman("system", "migrate").Run() // it ends the process that holds a rootless namespace
		_ = os.RemoveAll(dir)
	})
	var engine *container.Engine
	eventually(t, "Podman answers", func() bool {
		engine, err = container.ConnectTo(t.Context(), address)
		return err == nil
	})
	if engine.Name != "podman" || engine.Rootless != (as != nil) {
		t.Fatalf("the engine is taken for %+v", engine)
	}
	return engine
}

const cdiConfig = "[cdi]\nrenderD129 = 'hipmatrix.test/gpu=1'"

func TestPassthroughOnPodman(t *testing.T) {
	t.Parallel()
	engine := startPodman(t, nil)
	expect(t, openGPUs(t, engine, standInImage(t, engine), standInNodes(t), ""), "pass", "")
}

// Podman's API takes CDI names from 5.4, which Debian has in trixie. That runs in a root of its own.
func TestPassthroughByCDIName(t *testing.T) {
	t.Parallel()
	machine, specs := standInNodes(t), t.TempDir()
	node := func(path string) string {
		return fmt.Sprintf(`{"path": %q, "hostPath": %q, "type": "c", "major": 1, "minor": 3, "fileMode": 432, "uid": 0, "gid": %d}`,
			path, filepath.Join(machine.Root, path), passthroughGroup)
	}
	write(t, filepath.Join(specs, "gpu.json"), fmt.Sprintf(
		`{"cdiVersion": "0.5.0", "kind": "hipmatrix.test/gpu", "devices": [{"name": "1", "containerEdits": {"deviceNodes": [%s, %s]}}]}`,
		node("/dev/kfd"), node("/dev/dri/renderD129")))
	const enter = `
		mount --bind "$1" "$1"; cd "$1"
		mkdir -p dev proc sys tmp run var/tmp var/lib etc/cdi old; touch etc/passwd etc/group etc/hosts etc/resolv.conf
		for dir in dev proc sys tmp; do mount --rbind /$dir $dir; done
		mount -t tmpfs none run; mount -t tmpfs none var/lib; mount --bind "$2" etc/cdi
		pivot_root . old; shift 2; exec "$@"`
	engine := startPodman(t, nil, "bash", "-euc", enter, "bash", testrig.Unpacked(t, "trixie", "podman", "crun"), specs)
	expect(t, openGPUs(t, engine, standInImage(t, engine), machine, cdiConfig), "pass", "")
}

func TestPassthroughOnRootlessPodman(t *testing.T) {
	t.Parallel()
	account, err := user.Lookup(rootlessUser)
	if err != nil {
		testrig.Lacking(t, "the user "+rootlessUser+", which `scripts/setup --all` makes")
	}
	engine := startPodman(t, account)
	expect(t, openGPUs(t, engine, standInImage(t, engine), standInNodes(t), ""), "pass", "")
}
