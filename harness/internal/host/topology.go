// Package host learns what the machine has, without ROCm: its AMD GPUs, their driver, and who
// else is using them. On Linux it reads sysfs, and on Windows the list of devices.
package host

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	nodesDir = "sys/class/kfd/kfd/topology/nodes"
	amd      = 0x1002
	// maxSysfsFile is far above the page that sysfs gives; it bounds what a damaged capture can cost.
	maxSysfsFile = 64 << 10
)

// System is a machine, or a capture of one, by the root of its file system.
type System struct {
	Root string
}

func (s System) path(parts ...string) string {
	return filepath.Join(append([]string{s.Root, "/"}, parts...)...)
}

// GPU is one KFD node: a whole GPU, or a partition of one.
type GPU struct {
	// Name is the column that the GPU fills: its arch, followed by its PCI id if the host has two models of that arch.
	Name       string `json:"name"`
	Arch       string `json:"arch"` // empty if an old kernel does not say and the PCI id is not known
	RenderNode string `json:"render_node"`
	Node       int    `json:"node"`
	PCI        string `json:"pci"`
	DeviceID   string `json:"device_id"`
	Memory     uint64 `json:"memory,omitempty"`
	APU        bool   `json:"apu"`
	Partition  bool   `json:"partition"`

	uniqueID uint64
	kfdID    string
	// index is the GPU's number for a runtime that sees all that this process may.
	index int
}

// Topology is what KFD lists.
type Topology struct {
	GPUs []GPU
	// Hidden counts the nodes that a device cgroup keeps from this process.
	Hidden int
}

// Discover reads the KFD topology. A machine without the driver has no GPUs, which is no error.
func (s System) Discover() (Topology, error) {
	entries, err := os.ReadDir(s.path(nodesDir))
	if errors.Is(err, fs.ErrNotExist) {
		return Topology{}, nil
	}
	if err != nil {
		return Topology{}, err
	}
	var nodes []int
	for _, entry := range entries {
		if node, err := strconv.Atoi(entry.Name()); err == nil {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	var topology Topology
	for _, node := range nodes {
		properties, err := readProperties(s.nodePath(node, "properties"))
		switch {
		case errors.Is(err, fs.ErrPermission):
			topology.Hidden++
		case err != nil:
			return Topology{}, err
		case properties["simd_count"] > 0 && (properties["vendor_id"] == amd || properties["vendor_id"] == 0):
			if properties["drm_render_minor"] == 0 {
				return Topology{}, fmt.Errorf("%s: a GPU without drm_render_minor", s.nodePath(node, "properties"))
			}
			topology.GPUs = append(topology.GPUs, s.describe(node, properties))
		}
	}
	relate(topology.GPUs)
	return topology, nil
}

func (s System) nodePath(node int, name string) string {
	return s.path(nodesDir, strconv.Itoa(node), name)
}

func (s System) describe(node int, properties map[string]uint64) GPU {
	location, device := properties["location_id"], properties["device_id"]
	gpu := GPU{
		Arch:       archName(properties["gfx_target_version"], device),
		RenderNode: fmt.Sprintf("/dev/dri/renderD%d", properties["drm_render_minor"]),
		Node:       node,
		// A partition's number stands in place of the PCI function.
		PCI:      fmt.Sprintf("%04x:%02x:%02x.0", properties["domain"], location>>8&0xff, location>>3&0x1f),
		DeviceID: fmt.Sprintf("%04x", device),
		uniqueID: properties["unique_id"],
		kfdID:    readText(s.nodePath(node, "gpu_id")),
	}
	gpu.Partition = location&7 != 0
	gpu.APU = properties["cpu_cores_count"] > 0 || isAPU(gpu.Arch, device)
	banks, _ := os.ReadDir(s.nodePath(node, "mem_banks"))
	for _, bank := range banks {
		if memory, err := readProperties(filepath.Join(s.nodePath(node, "mem_banks"), bank.Name(), "properties")); err == nil {
			gpu.Memory += memory["size_in_bytes"]
		}
	}
	return gpu
}

// relate fills in what depends on the other GPUs.
func relate(gpus []GPU) {
	for i := range gpus {
		gpu := &gpus[i]
		gpu.Name = gpu.Arch
		for _, other := range gpus {
			gpu.Partition = gpu.Partition || other.Partition && other.PCI == gpu.PCI
			if other.Arch == gpu.Arch && other.DeviceID != gpu.DeviceID {
				gpu.Name = gpu.Arch + "-" + gpu.DeviceID
			}
		}
	}
}

func readProperties(path string) (map[string]uint64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSysfsFile+1))
	if err != nil {
		return nil, err
	}
	return parseProperties(path, string(text))
}

// parseProperties reads lines of "key decimal". It passes over keys that it has no use for, whatever their value.
func parseProperties(path, text string) (map[string]uint64, error) {
	if len(text) > maxSysfsFile {
		return nil, fmt.Errorf("%s is larger than %d KiB, which no sysfs file is", path, maxSysfsFile>>10)
	}
	used := []string{"simd_count", "cpu_cores_count", "gfx_target_version", "vendor_id", "device_id", "location_id", "domain", "drm_render_minor", "unique_id", "size_in_bytes"}
	properties := map[string]uint64{}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || !slices.Contains(used, fields[0]) {
			continue
		}
		value, err := strconv.ParseUint(strings.Join(fields[1:], " "), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %s is not followed by a number", path, i+1, fields[0])
		}
		properties[fields[0]] = value
	}
	return properties, nil
}

func readText(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// NodeName returns the render node's name, such as "renderD128".
func (g GPU) NodeName() string { return filepath.Base(g.RenderNode) }

// Devices returns the device nodes that a process needs to use the GPU, as it knows them.
func (g GPU) Devices() []string { return []string{"/dev/kfd", g.RenderNode} }

// Open reports why this process cannot open a device node, or nil if it can.
func (s System) Open(device string) error {
	node, err := os.OpenFile(s.path(device), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	return node.Close()
}

// hides reports whether ROCr passes over a GPU whose render node fails to open so.
func hides(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EPERM) }
