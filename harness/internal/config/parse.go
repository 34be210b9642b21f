package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/store/selection"
	"github.com/hipmatrix/hipmatrix/internal/text"
	"github.com/hipmatrix/hipmatrix/internal/text/tomlfile"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// parse reads a file over the defaults in c. A file without [[rocm]] keeps the default releases.
func parse(name, text string, c Config) (*Config, error) {
	root, err := tomlfile.Decode(name, text)
	if err != nil {
		return nil, err
	}
	root.RequireFormat(Format)
	root.Allow("format", "mirror", "driver_release", "limits", "rocm", "set", "gpu", "cdi", "variant", "host", "case", "suite", "slurm", "cuda",
		"builtin_cases", "channels", "apt")
	c.OwnCasesOnly = root.Has("builtin_cases") && !root.Flag("builtin_cases")
	c.Mirror = root.Text("mirror", "")
	if strings.HasPrefix(c.Mirror, "-") {
		root.Fail("mirror", "mirror must be the URL of a Debian archive")
	}
	if root.Has("driver_release") {
		c.DriverRelease = root.Release("driver_release")
	}
	c.readLimits(root.Table("limits"))
	c.readChannels(root.Table("channels"))
	c.readApt(root.Table("apt"))
	if root.Has("rocm") {
		c.readRuntimes(root.Tables("rocm"))
	}
	c.readSets(root.Table("set"))
	c.readGPUs(root.Tables("gpu"), root.Table("cdi"))
	c.readVariants(root.Tables("variant"))
	c.readHosts(root.Tables("host"))
	c.readPrograms(root.Tables("case"))
	c.readSuites(root.Tables("suite"))
	c.readSlurm(root.Table("slurm"))
	cuda := root.Table("cuda")
	cuda.Allow("library")
	c.CUDALibrary = cuda.Text("library", "")
	return &c, root.Err()
}

func (c *Config) readLimits(t tomlfile.Table) {
	t.Allow("call", "case", "physical_call", "physical_case", "memory", "disk", "unpacked", "jobs")
	was := c.Limits
	c.Limits = Limits{
		Virtual:  Deadlines{t.Duration("call", was.Virtual.Call), t.Duration("case", was.Virtual.Case)},
		Physical: Deadlines{t.Duration("physical_call", was.Physical.Call), t.Duration("physical_case", was.Physical.Case)},
		Memory:   t.Size("memory", was.Memory),
		Disk:     t.Size("disk", was.Disk),
		Unpacked: t.Size("unpacked", was.Unpacked),
		Jobs:     t.Number("jobs", was.Jobs, 1, 1024),
	}
}

var (
	namePattern     = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	archPattern     = regexp.MustCompile(`^gfx[0-9a-f]{3,4}(-[0-9a-f]{4})?$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	nodePattern     = regexp.MustCompile(`^renderD\d+$`)
)

// checkName demands a name that is safe in file names, flags and CI labels.
func checkName(t tomlfile.Table, key, name string) string {
	if !namePattern.MatchString(name) {
		t.Fail(key, fmt.Sprintf("%q cannot be a name: use letters, digits, '.', '_' and '-'", name))
	}
	return name
}

// GPUName checks a GPU's name and returns it in its one spelling.
func GPUName(typed string) (string, error) {
	name := selection.GPUName(typed)
	if strings.HasPrefix(name, "virtual:") {
		spec, err := virtualgpu.Parse(name)
		return spec.String(), err
	}
	if name != "cuda" && !archPattern.MatchString(name) {
		arch := name[max(0, strings.Index(name, "gfx")):]
		return "", fmt.Errorf("%q is not a GPU%s: name one like gfx90a, virtual:gfx90a or cuda", typed,
			text.Hint(name, []string{"cuda", "gfx90a", "gfx942", "gfx1030", "gfx1100", "virtual:" + arch}))
	}
	return name, nil
}

func gpuNames(t tomlfile.Table, key string) []string {
	names := t.Texts(key)
	for i := range names {
		var err error
		names[i], err = GPUName(names[i])
		t.Check(key, err)
	}
	return names
}

// sets reads references to sets, which must exist.
func (c *Config) sets(t tomlfile.Table) []string {
	names := t.Texts("sets")
	for _, name := range names {
		if !slices.Contains(c.SetNames(), name) {
			t.Fail("sets", fmt.Sprintf("no release is in the set %q%s", name, text.Hint(name, c.SetNames())))
		}
	}
	return names
}

func (c *Config) readSets(all tomlfile.Table) {
	builtIn := c.SetGPUs
	c.SetGPUs = map[string][]string{}
	for _, runtime := range c.Runtimes {
		for _, name := range runtime.Sets {
			c.SetGPUs[name] = builtIn[DefaultSet]
			if gpus, known := builtIn[name]; known {
				c.SetGPUs[name] = gpus
			}
		}
	}
	c.offerChannelSets(builtIn[DefaultSet])
	for _, name := range all.Keys() {
		// Deleting releases from a copy of the default file is no slip.
		if !slices.Contains(c.SetNames(), name) && name != DefaultSet && name != "nightly" {
			all.Fail(name, fmt.Sprintf("no release is in the set %q%s: name it in `sets` of a [[rocm]]",
				name, text.Hint(name, c.SetNames())))
		}
		set := all.Table(name)
		set.Allow("gpus")
		set.Require("gpus")
		if gpus := gpuNames(set, "gpus"); len(gpus) == 0 {
			set.Fail("gpus", "gpus is empty")
		} else if _, used := c.SetGPUs[name]; used {
			c.SetGPUs[name] = gpus
		} else if channel, isChannel := c.Channels.Unlisted[name]; isChannel {
			channel.GPUs = gpus
			c.Channels.Unlisted[name] = channel
		}
	}
}

func (c *Config) readGPUs(virtual []tomlfile.Table, cdi tomlfile.Table) {
	c.Virtual, c.CDI = map[string]virtualgpu.Spec{}, map[string]string{}
	for _, t := range virtual {
		t.Allow("name", "memory", "devices")
		t.Require("name")
		spec, err := virtualgpu.Parse(t.Text("name", ""))
		t.Check("name", err)
		spec.MemoryMiB, spec.Devices = int(t.Size("memory", 0)>>20), t.Number("devices", 0, 1, 8)
		if _, twice := c.Virtual[spec.String()]; twice {
			t.Fail("name", spec.String()+" is described twice")
		}
		c.Virtual[spec.String()] = spec
	}
	for _, node := range cdi.Keys() {
		if c.CDI[node] = cdi.Text(node, ""); !nodePattern.MatchString(node) || !strings.Contains(c.CDI[node], "=") {
			cdi.Fail(node, `a line of [cdi] gives a render node its CDI name: renderD128 = "amd.com/gpu=0"`)
		}
	}
}

// environment reads a table of environment variables.
func environment(t tomlfile.Table, key string) []string {
	variables := t.Table(key)
	var env []string
	for _, name := range variables.Keys() {
		switch {
		case !variablePattern.MatchString(name):
			variables.Fail(name, fmt.Sprintf("%q cannot name an environment variable", name))
		case strings.HasSuffix(name, "_VISIBLE_DEVICES") || strings.HasPrefix(name, "HIPMATRIX_") || name == "LD_PRELOAD" || name == "LD_LIBRARY_PATH":
			variables.Fail(name, name+" is set by hipmatrix, which must know what it measures")
		}
		env = append(env, name+"="+variables.Scalar(name))
	}
	return env
}

func (c *Config) readVariants(tables []tomlfile.Table) {
	for _, t := range tables {
		t.Allow("name", "env", "gpus", "sets")
		t.Require("name", "env")
		variant := Variant{checkName(t, "name", t.Text("name", "")), environment(t, "env"), gpuNames(t, "gpus"), c.sets(t)}
		if variant.Name == selection.Plain || slices.ContainsFunc(c.Variants, func(v Variant) bool { return v.Name == variant.Name }) {
			t.Fail("name", fmt.Sprintf("the name %q is taken", variant.Name))
		}
		c.Variants = append(c.Variants, variant)
	}
}

func (c *Config) readHosts(tables []tomlfile.Table) {
	for _, t := range tables {
		t.Allow("name", "runner", "sets", "gpus", "shards", "os")
		t.Require("name", "runner")
		host := Host{
			Name: checkName(t, "name", t.Text("name", "")), Runner: t.Texts("runner"),
			Sets: c.sets(t), GPUs: gpuNames(t, "gpus"), Shards: t.Number("shards", 1, 1, 256),
		}
		host.OS = runnerSystem(t, host)
		if slices.ContainsFunc(c.Hosts, func(h Host) bool { return h.Name == host.Name }) {
			t.Fail("name", fmt.Sprintf("the name %q is taken", host.Name))
		}
		c.Hosts = append(c.Hosts, host)
	}
}

func (c *Config) readSlurm(t tomlfile.Table) {
	t.Allow("partition", "account", "gres", "time", "options", "poll")
	c.Slurm = Slurm{t.Text("partition", ""), t.Scalar("account"), t.Text("gres", ""), t.Scalar("time"), t.Texts("options"), t.Duration("poll", c.Slurm.Poll)}
}
