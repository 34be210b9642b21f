package container

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/moby/moby/api/types/container"

	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/internal/rocm"
	"github.com/hipmatrix/hipmatrix/results"
)

const (
	// scratchDir is not /tmp, because a tmpfs takes the mode of the image's folder, which may shut us out.
	scratchDir     = "/hipmatrix-scratch"
	scratchOptions = "rw,exec,nosuid,nodev,mode=1777,size=1g"
	// keepGroups has crun leave a rootless container in the host's groups, which have no number inside it.
	keepGroups = "run.oci.keep_original_groups"
)

// firstWithCDI gives the version from which each engine's API honours a request for a CDI device.
var firstWithCDI = map[string]string{"docker": "25.0.0", "podman": "5.4.0"}

// user is nobody, except under a rootless engine. There, uid 0 is the
// unprivileged user who runs it, the only one that the GPU's permissions know.
func (e *Executor) user() string {
	if e.Engine.Rootless {
		return "0:0"
	}
	return "65534:65534"
}

// GroupAdvice says what a rootless engine needs before its containers can open a
// GPU that the user reaches through a group. It returns "" if nothing is needed.
func (e *Engine) GroupAdvice() string {
	switch {
	case !e.Rootless:
		return ""
	case e.Name == "podman":
		return `install crun, put annotations = ["` + keepGroups + `=1"] under [containers] in ~/.config/containers/containers.conf, and restart podman.socket`
	}
	return "sudo setfacl -m u:$USER:rw /dev/kfd /dev/dri/renderD*"
}

// confinement gives a container nothing but a scratch folder and its own GPU.
func (e *Executor) confinement(cell executor.Cell) (container.HostConfig, error) {
	c := container.HostConfig{
		AutoRemove:     true, // even if neither we nor the janitor can reach the engine
		NetworkMode:    "none",
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		Tmpfs:          map[string]string{scratchDir: scratchOptions, "/tmp": scratchOptions},
		LogConfig:      container.LogConfig{Type: "none"},
	}
	// The supervisor enforces the limits per case, and can name the culprit. These only back it up.
	if e.Engine.limitsMemory {
		c.Memory = cell.Setup.Memory*int64(e.Jobs) + 2<<30
	}
	if e.Engine.limitsPids {
		c.PidsLimit = new(int64(1024 * (e.Jobs + 1)))
	}
	if cell.GPU == nil {
		return c, nil
	}
	return c, e.passThrough(&c, *cell.GPU)
}

func (e *Executor) passThrough(c *container.HostConfig, gpu host.GPU) error {
	cdi := e.Config.CDI[gpu.NodeName()]
	for _, device := range gpu.Devices() {
		group, err := e.System.Group(device)
		if err != nil {
			return fmt.Errorf("%w; `hipmatrix doctor` gives the remedy", err)
		}
		if gid := strconv.Itoa(group); !e.Engine.Rootless && !slices.Contains(c.GroupAdd, gid) {
			c.GroupAdd = append(c.GroupAdd, gid)
		}
		if cdi == "" {
			// The runtime opens a render node by its minor, so the path stays.
			c.Devices = append(c.Devices, container.DeviceMapping{PathOnHost: filepath.Join(e.System.Root, device), PathInContainer: device, CgroupPermissions: "rw"})
		}
	}
	if cdi != "" {
		// An older Podman would drop the request without a word.
		if oldest := firstWithCDI[e.Engine.Name]; results.CompareReleases(rocm.ReleaseIn(e.Engine.Version), oldest) < 0 {
			return fmt.Errorf("%s %s takes no CDI names: upgrade to %s, or remove [cdi] from matrix.toml to pass the nodes directly", e.Engine.Name, e.Engine.Version, oldest)
		}
		c.DeviceRequests = []container.DeviceRequest{{Driver: "cdi", DeviceIDs: []string{cdi}}}
	}
	if e.Engine.Name == "podman" {
		c.SecurityOpt = append(c.SecurityOpt, "label=disable") // SELinux would refuse to map the GPU's memory
		if e.Engine.Rootless {
			c.Annotations = map[string]string{keepGroups: "1"}
		}
	}
	return nil
}
