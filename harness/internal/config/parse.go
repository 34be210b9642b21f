package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/hipmatrix/hipmatrix/internal/selection"
	"github.com/hipmatrix/hipmatrix/internal/suggest"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

// parse reads a file over the defaults in c. A file without [[rocm]] keeps the default releases.
func parse(name, text string, c Config) (*Config, error) {
	spots, err := locate(name, text)
	if err != nil {
		return nil, err
	}
	root := table{document: &document{name: name, spots: spots}, line: 1}
	if root.meta, err = toml.Decode(text, &root.values); err != nil {
		return nil, syntaxError(name, text, err)
	}
	if !root.has("format") {
		root.fail("", fmt.Sprintf("the file does not say its version: put `format = %d` on its first line", Format))
	}
	if format := root.number("format", Format, 1, 1<<20); format > Format {
		root.fail("format", fmt.Sprintf("the file has format %d and this hipmatrix reads up to %d: upgrade hipmatrix", format, Format))
	}
	root.allow("format", "mirror", "driver_release", "limits", "rocm", "set", "gpu", "cdi", "variant", "host", "case", "slurm", "cuda")
	c.Mirror = root.text("mirror", "")
	if strings.HasPrefix(c.Mirror, "-") {
		root.fail("mirror", "mirror must be the URL of a Debian archive")
	}
	if root.has("driver_release") {
		c.DriverRelease = root.release("driver_release")
	}
	c.readLimits(root.table("limits"))
	if root.has("rocm") {
		c.readRuntimes(root.tables("rocm"))
	}
	c.readSets(root.table("set"))
	c.readGPUs(root.tables("gpu"), root.table("cdi"))
	c.readVariants(root.tables("variant"))
	c.readHosts(root.tables("host"))
	c.readPrograms(root.tables("case"))
	c.readSlurm(root.table("slurm"))
	cuda := root.table("cuda")
	cuda.allow("library")
	c.CUDALibrary = cuda.text("library", "")
	return &c, root.err
}

var unquotedRelease = regexp.MustCompile(`=\s*(v?\d+\.\d+\.\d+)\s*(#|$)`)

func syntaxError(name, text string, err error) error {
	syntax, isSyntax := errors.AsType[toml.ParseError](err)
	if !isSyntax {
		return fmt.Errorf("%s: %w", name, err)
	}
	lines := strings.Split(text, "\n")
	// The offset is right where the decoder's own count is one ahead, at the end of a line.
	line := 1 + strings.Count(text[:min(max(syntax.Position.Start, 0), len(text))], "\n")
	if match := unquotedRelease.FindStringSubmatch(lines[line-1]); match != nil {
		return fmt.Errorf("%s:%d: write the release in quotes: %q", name, line, match[1])
	}
	return fmt.Errorf("%s:%d: %s", name, line, syntax.Message)
}

func (c *Config) readLimits(t table) {
	t.allow("call", "case", "physical_call", "physical_case", "memory", "disk", "jobs")
	was := c.Limits
	c.Limits = Limits{
		Virtual:  Deadlines{t.duration("call", was.Virtual.Call), t.duration("case", was.Virtual.Case)},
		Physical: Deadlines{t.duration("physical_call", was.Physical.Call), t.duration("physical_case", was.Physical.Case)},
		Memory:   t.size("memory", was.Memory),
		Disk:     t.size("disk", was.Disk),
		Jobs:     t.number("jobs", was.Jobs, 1, 1024),
	}
}

var (
	namePattern     = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)
	archPattern     = regexp.MustCompile(`^gfx[0-9a-f]{3,4}(-[0-9a-f]{4})?$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	nodePattern     = regexp.MustCompile(`^renderD\d+$`)
)

// checkName demands a name that is safe in file names, flags and CI labels.
func (t table) checkName(key, name string) string {
	if !namePattern.MatchString(name) {
		t.fail(key, fmt.Sprintf("%q cannot be a name: use letters, digits, '.', '_' and '-'", name))
	}
	return name
}

// GPUName checks a GPU's name and returns it in its one spelling.
func GPUName(text string) (string, error) {
	name := selection.GPUName(text)
	if strings.HasPrefix(name, "virtual:") {
		spec, err := virtualgpu.Parse(name)
		return spec.String(), err
	}
	if name != "cuda" && !archPattern.MatchString(name) {
		arch := name[max(0, strings.Index(name, "gfx")):]
		return "", fmt.Errorf("%q is not a GPU%s: name one like gfx90a, virtual:gfx90a or cuda", text,
			suggest.Hint(name, []string{"cuda", "gfx90a", "gfx942", "gfx1030", "gfx1100", "virtual:" + arch}))
	}
	return name, nil
}

func (t table) gpus(key string) []string {
	names := t.texts(key)
	for i := range names {
		var err error
		names[i], err = GPUName(names[i])
		t.check(key, err)
	}
	return names
}

// sets reads references to sets, which must exist.
func (c *Config) sets(t table) []string {
	names := t.texts("sets")
	for _, name := range names {
		if _, known := c.SetGPUs[name]; !known {
			t.fail("sets", fmt.Sprintf("no release is in the set %q%s", name, suggest.Hint(name, c.Sets())))
		}
	}
	return names
}

func (c *Config) readSets(all table) {
	inherited := c.SetGPUs[DefaultSet]
	c.SetGPUs = map[string][]string{}
	for _, runtime := range c.Runtimes {
		for _, name := range runtime.Sets {
			c.SetGPUs[name] = inherited
		}
	}
	for _, name := range all.keys() {
		if _, used := c.SetGPUs[name]; !used && name != DefaultSet && name != "nightly" { // deleting releases from a copy of the default file is no slip
			all.fail(name, fmt.Sprintf("no release is in the set %q%s: name it in `sets` of a [[rocm]]", name, suggest.Hint(name, c.Sets())))
		}
		set := all.table(name)
		set.allow("gpus")
		set.require("gpus")
		if gpus := set.gpus("gpus"); len(gpus) == 0 {
			set.fail("gpus", "gpus is empty")
		} else if _, used := c.SetGPUs[name]; used {
			c.SetGPUs[name] = gpus
		}
	}
}

func (c *Config) readGPUs(virtual []table, cdi table) {
	c.Virtual, c.CDI = map[string]virtualgpu.Spec{}, map[string]string{}
	for _, t := range virtual {
		t.allow("name", "memory", "devices")
		t.require("name")
		spec, err := virtualgpu.Parse(t.text("name", ""))
		t.check("name", err)
		spec.MemoryMiB, spec.Devices = int(t.size("memory", 0)>>20), t.number("devices", 0, 1, 8)
		if _, twice := c.Virtual[spec.String()]; twice {
			t.fail("name", spec.String()+" is described twice")
		}
		c.Virtual[spec.String()] = spec
	}
	for _, node := range cdi.keys() {
		if c.CDI[node] = cdi.text(node, ""); !nodePattern.MatchString(node) || !strings.Contains(c.CDI[node], "=") {
			cdi.fail(node, `a line of [cdi] gives a render node its CDI name: renderD128 = "amd.com/gpu=0"`)
		}
	}
}

// env reads a table of environment variables.
func (t table) env(key string) []string {
	variables := t.table(key)
	var env []string
	for _, name := range variables.keys() {
		switch {
		case !variablePattern.MatchString(name):
			variables.fail(name, fmt.Sprintf("%q cannot name an environment variable", name))
		case strings.HasSuffix(name, "_VISIBLE_DEVICES") || strings.HasPrefix(name, "HIPMATRIX_") || name == "LD_PRELOAD" || name == "LD_LIBRARY_PATH":
			variables.fail(name, name+" is set by hipmatrix, which must know what it measures")
		}
		env = append(env, name+"="+variables.scalar(name))
	}
	return env
}

func (c *Config) readVariants(tables []table) {
	for _, t := range tables {
		t.allow("name", "env", "gpus", "sets")
		t.require("name", "env")
		variant := Variant{t.checkName("name", t.text("name", "")), t.env("env"), t.gpus("gpus"), c.sets(t)}
		if variant.Name == selection.Plain || slices.ContainsFunc(c.Variants, func(v Variant) bool { return v.Name == variant.Name }) {
			t.fail("name", fmt.Sprintf("the name %q is taken", variant.Name))
		}
		c.Variants = append(c.Variants, variant)
	}
}

func (c *Config) readHosts(tables []table) {
	for _, t := range tables {
		t.allow("name", "runner", "sets", "gpus", "shards")
		t.require("name", "runner")
		host := Host{t.checkName("name", t.text("name", "")), t.texts("runner"), c.sets(t), t.gpus("gpus"), t.number("shards", 1, 1, 256)}
		if slices.ContainsFunc(c.Hosts, func(h Host) bool { return h.Name == host.Name }) {
			t.fail("name", fmt.Sprintf("the name %q is taken", host.Name))
		}
		c.Hosts = append(c.Hosts, host)
	}
}

func (c *Config) readSlurm(t table) {
	t.allow("partition", "account", "gres", "time", "options", "poll")
	c.Slurm = Slurm{t.text("partition", ""), t.scalar("account"), t.text("gres", ""), t.scalar("time"), t.texts("options"), t.duration("poll", c.Slurm.Poll)}
}
