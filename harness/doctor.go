package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/plan"
)

// Diagnosis is what a machine offers, and what stands in the way.
type Diagnosis struct {
	GPUs   []GPU   `json:"gpus"`
	Driver string  `json:"driver"` // as results name it; empty if amdgpu is not loaded
	Checks []Check `json:"checks"`
}

// GPU is an AMD GPU, or a partition of one.
type GPU struct {
	Name       string `json:"name"` // for --gpu
	Arch       string `json:"arch"`
	RenderNode string `json:"render_node"`
	PCI        string `json:"pci"`
	DeviceID   string `json:"device_id"`
	Memory     uint64 `json:"memory,omitempty"` // bytes
	APU        bool   `json:"apu"`
	Partition  bool   `json:"partition"`
}

// Check is one thing that a run depends on.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"` // a command, where one will do
}

func (d *Diagnosis) pass(name, detail string) {
	d.Checks = append(d.Checks, Check{name, true, detail, ""})
}

func (d *Diagnosis) fail(name, detail, fix string) {
	d.Checks = append(d.Checks, Check{name, false, detail, fix})
}

// Diagnose examines this machine or, given a sysroot, only the GPUs and driver of a copy of another's /sys.
// It checks the disk against the default set.
func Diagnose(ctx context.Context, configPath, sysroot string) (*Diagnosis, error) {
	return DiagnoseFor(ctx, Selection{Config: configPath}, sysroot)
}

// DiagnoseFor is [Diagnose] for the releases that the selection's Config, Sets and ROCm name.
func DiagnoseFor(ctx context.Context, s Selection, sysroot string) (*Diagnosis, error) {
	if info, err := os.Stat(cmp.Or(sysroot, "/")); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("--sysroot %s is not a folder: name the one that holds sys/class/kfd", sysroot)
	}
	c, err := config.Load(s.Config)
	if err != nil {
		return nil, err
	}
	// A configuration need not have the default set, and its machine is examined all the same.
	if _, has := c.SetGPUs[config.DefaultSet]; !has && len(s.Sets) == 0 {
		s.Sets = []string{plan.AllSets}
	}
	runtimes, err := selectedRuntimes(ctx, c, s)
	if err != nil {
		return nil, err
	}
	system := host.System{Root: sysroot}
	if system.IsWindows() {
		return diagnoseWindows(ctx, c, s.Sets)
	}
	topology, err := system.Discover()
	if err != nil {
		return nil, err
	}
	d := &Diagnosis{GPUs: []GPU{}}
	for _, gpu := range topology.GPUs {
		d.GPUs = append(d.GPUs, GPU{gpu.Name, gpu.Arch, gpu.RenderNode, gpu.PCI, gpu.DeviceID, gpu.Memory, gpu.APU, gpu.Partition})
	}
	d.checkDriver(system, topology, c)
	if _, err := os.Stat(filepath.Join(sysroot, "/dev")); err == nil && len(topology.GPUs) > 0 {
		d.checkAccess(system, topology)
	}
	if sysroot == "" {
		d.checkRig(ctx, c, runtimes, len(topology.GPUs) > 0)
	}
	return d, nil
}

func (d *Diagnosis) checkDriver(system host.System, topology host.Topology, c *config.Config) {
	driver := system.Driver().WithRelease(c.DriverRelease)
	switch {
	case driver.Kind == "":
		d.pass("driver", "amdgpu is not loaded, so runs use virtual GPUs; with an AMD GPU fitted, `sudo modprobe amdgpu`")
		return
	case topology.Hidden > 0:
		d.pass("GPUs", fmt.Sprintf("%d more are hidden from this process by its device cgroup", topology.Hidden))
	case len(topology.GPUs) == 0:
		d.fail("GPUs", "amdgpu is loaded, but offers no GPU for compute", "sudo dmesg | grep -E 'amdgpu|kfd'")
	}
	d.Driver = driver.String()
	detail := d.Driver
	var outside []string
	for _, runtime := range c.Runtimes {
		if driver.OutsideSupport(runtime.Release) != "" {
			outside = append(outside, runtime.Release)
		}
	}
	if len(outside) > 0 {
		detail += fmt.Sprintf("; results for %v will be marked as outside AMD's supported window", slices.Compact(outside))
	} else if driver.Kind == "amdgpu-dkms" && driver.Release == "" {
		detail += "; set `driver_release` in matrix.toml to have unsupported pairs marked"
	}
	d.pass("driver", detail)
	for _, gpu := range topology.GPUs {
		if gpu.Arch == "" {
			d.fail("GPUs", fmt.Sprintf("the kernel is too old to say the arch of %s (PCI id %s), which is left out", gpu.RenderNode, gpu.DeviceID), "upgrade the kernel or amdgpu-dkms")
		}
	}
}

func (d *Diagnosis) checkAccess(system host.System, topology host.Topology) {
	granted := system.Assigned(topology.GPUs, os.LookupEnv)
	devices := []string{"/dev/kfd"}
	for _, gpu := range granted {
		devices = append(devices, gpu.RenderNode)
	}
	if len(granted) == 0 {
		d.fail("permissions", "no GPU is granted to this process: its render node is absent, or a *_VISIBLE_DEVICES variable hides it",
			"unset ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES; in a container, add --device /dev/kfd --device /dev/dri")
		return
	}
	for _, device := range devices {
		if err := system.Open(device); err != nil {
			d.fail("permissions", err.Error(), accessFix(system, device, err))
			return
		}
	}
	d.pass("permissions", fmt.Sprintf("this user can open /dev/kfd and %d of %d render nodes", len(granted), len(topology.GPUs)))
	if _, err := os.Stat("/dev/kmsg"); err == nil && system.Root == "" && !system.CanReadKernelLog() {
		d.fail("kernel log", "not readable, so hangs and crashes come without the driver's messages",
			"sudo sysctl kernel.dmesg_restrict=0")
	}
}

func accessFix(system host.System, device string, err error) string {
	gid, statErr := system.Group(device)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EPERM) || statErr != nil {
		return "sudo modprobe amdgpu; in a container, add --device " + device
	}
	if gid == 0 {
		return "sudo chgrp render " + device + " && sudo chmod g+rw " + device
	}
	name := strconv.Itoa(gid)
	if group, err := user.LookupGroupId(name); err == nil {
		name = group.Name
	}
	return "sudo usermod -aG " + name + " $USER, then log in again"
}
