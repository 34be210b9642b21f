package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/internal/text/tomlfile"
	"github.com/hipmatrix/hipmatrix/results"
)

var suitePattern = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// Name tells the runtime from every other in the configuration.
func (r Runtime) Name() string { return r.Release + " (" + r.Build + ")" }

// Source describes where the runtime comes from.
func (r Runtime) Source() string {
	switch {
	case r.Image != "":
		return "image " + r.Image
	case r.Path != "":
		return "path " + r.Path
	case r.Archive != "":
		return "archive " + download.Shown(r.Archive)
	case r.Apt != "":
		return "apt " + download.Shown(r.Apt)
	}
	return "debian " + strings.Join(r.Debian, " + ")
}

// IsBundle reports whether the runtime is one of AMD's archives or apt repositories.
func (r Runtime) IsBundle() bool { return r.Archive != "" || r.Apt != "" }

// IsDownloadedBundle is IsBundle for those that come over the network.
func (r Runtime) IsDownloadedBundle() bool { return download.IsURL(r.Archive) || download.IsURL(r.Apt) }

// IsUnpacked reports whether hipmatrix unpacks the runtime into its cache, from where either executor can run it.
func (r Runtime) IsUnpacked() bool { return len(r.Debian) > 0 || r.IsBundle() }

// IsSIF reports whether the image is a file for Apptainer.
func (r Runtime) IsSIF() bool { return strings.HasSuffix(r.Image, ".sif") }

func (c *Config) readRuntimes(tables []tomlfile.Table) {
	c.Runtimes = nil
	for _, t := range tables {
		runtime := c.readRuntime(t)
		twin := slices.IndexFunc(c.Runtimes, func(r Runtime) bool { return r.Release == runtime.Release && r.Build == runtime.Build })
		if twin >= 0 {
			t.Fail("release", fmt.Sprintf("%s with the build %q is also on line %d, and their results would replace each other: give one another `build`",
				runtime.Release, runtime.Build, tables[twin].Line("")))
		}
		c.Runtimes = append(c.Runtimes, runtime)
	}
	c.sortRuntimes()
}

func (c *Config) sortRuntimes() {
	slices.SortStableFunc(c.Runtimes, func(a, b Runtime) int { return results.CompareReleases(a.Release, b.Release) })
}

func (c *Config) readRuntime(t tomlfile.Table) Runtime {
	t.Allow("release", "image", "debian", "path", "archive", "sha256", "apt", "setup", "build", "sets", "download")
	t.Require("release")
	r := Runtime{Release: t.Release("release"), Setup: t.Texts("setup"), Download: t.Size("download", 0), Sets: t.Texts("sets")}
	sources := slices.DeleteFunc([]string{"image", "debian", "path", "archive", "apt"}, func(key string) bool { return !t.Has(key) })
	if len(sources) != 1 {
		t.Fail("", "a [[rocm]] needs exactly one of image, debian, path, archive and apt")
		return r
	}
	r.Build = sources[0]
	switch sources[0] {
	case "image":
		if r.Image = t.Text("image", ""); r.IsSIF() {
			r.Image = c.resolve(r.Image)
			break
		}
		name, err := reference.ParseNormalizedNamed(r.Image)
		t.Check("image", err)
		if err == nil && strings.HasPrefix(reference.FamiliarName(name), "rocm/") {
			r.Build = results.BuildAMD
		}
	case "debian":
		r.Debian = strings.FieldsFunc(strings.ToLower(strings.Join(t.Texts("debian"), " ")), func(c rune) bool { return strings.ContainsRune(" +,", c) })
		if slices.Equal(r.Debian, []string{"experimental"}) {
			r.Debian = []string{"sid", "experimental"} // it is no complete suite
		}
		if len(r.Debian) == 0 || slices.ContainsFunc(r.Debian, func(suite string) bool { return !suitePattern.MatchString(suite) }) {
			t.Fail("debian", `debian must name a suite, such as "trixie" or "sid + experimental"`)
		}
	case "path":
		r.Path = c.resolve(t.Text("path", ""))
	case "archive":
		r.Build = results.BuildAMD
		r.Archive, r.SHA256 = c.readArchive(t)
	case "apt":
		r.Build = results.BuildAMD
		r.Apt = c.address(t, "apt", t.Text("apt", ""))
		r.AptSuites, r.Signer = c.Channels.AptSuites, c.Channels.Signer
	}
	if t.Has("sha256") && !t.Has("archive") {
		t.Fail("sha256", "sha256 goes only with archive")
	}
	if len(r.Setup) > 0 && r.Path == "" {
		t.Fail("setup", "setup goes only with path")
	}
	r.Build = checkName(t, "build", t.Text("build", r.Build))
	for _, name := range r.Sets {
		checkName(t, "sets", name)
	}
	if len(r.Sets) == 0 {
		r.Sets = []string{DefaultSet}
	}
	return r
}

// resolve reads a path as relative to the configuration file. One that starts
// with a variable is left for the machine that runs the cell.
func (c *Config) resolve(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) || strings.HasPrefix(path, "$") {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}
