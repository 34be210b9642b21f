package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hipmatrix/hipmatrix/internal/system/download"
	"github.com/hipmatrix/hipmatrix/internal/text/tomlfile"
	"github.com/hipmatrix/hipmatrix/results"
)

// Channels says where AMD publishes its builds, and how its apt repositories are read.
type Channels struct {
	// Addresses are by the channel's name.
	Addresses map[string][]string
	// Unlisted holds the sets that have not been filled, by name.
	Unlisted  map[string]ChannelSet
	Signer    Signer
	AptSuites []string
}

// ChannelSet is a set whose releases a channel lists. It is filled only when it is selected by name.
type ChannelSet struct {
	Name string
	// Channel is the key under [channels] that holds its addresses.
	Channel    string
	Stage      results.Stage
	NewestOnly bool
	GPUs       []string
}

var channelSets = []ChannelSet{
	{Name: "stable", Channel: "stable", Stage: results.Stable},
	{Name: "candidates", Channel: "candidate", Stage: results.Candidate},
	{Name: "newest-candidate", Channel: "candidate", Stage: results.Candidate, NewestOnly: true},
	{Name: "nightlies", Channel: "nightly", Stage: results.Nightly},
	{Name: "newest-nightly", Channel: "nightly", Stage: results.Nightly, NewestOnly: true},
}

// Signer is the key that must have signed an apt repository.
type Signer struct {
	// Key is the address of the public key, and Fingerprint pins it, in upper-case hexadecimal.
	Key, Fingerprint string
}

// ChannelSet returns the set with a name, if a channel has yet to fill it. A set that a [[rocm]] names is the user's own.
func (c *Config) ChannelSet(name string) (ChannelSet, bool) {
	set, found := c.Channels.Unlisted[strings.ToLower(strings.TrimSpace(name))]
	return set, found
}

// AddSet fills a channel's set.
func (c *Config) AddSet(set ChannelSet, runtimes []Runtime) {
	delete(c.Channels.Unlisted, set.Name)
	c.SetGPUs[set.Name] = set.GPUs
	for _, runtime := range runtimes {
		i := slices.IndexFunc(c.Runtimes, func(r Runtime) bool {
			return r.Name() == runtime.Name() && r.Archive == runtime.Archive && r.Apt == runtime.Apt
		})
		if i < 0 {
			i = len(c.Runtimes)
			c.Runtimes = append(c.Runtimes, runtime)
		}
		c.Runtimes[i].Sets = append(slices.Clip(c.Runtimes[i].Sets), set.Name)
	}
	c.sortRuntimes()
}

// SetNames returns the sets that can be selected: those that have releases, and then the channels'.
func (c *Config) SetNames() []string {
	return append(c.Sets(), slices.Sorted(maps.Keys(c.Channels.Unlisted))...)
}

// AptRuntime returns a release in the apt repository at an address.
func (c *Config) AptRuntime(release, address string) Runtime {
	return Runtime{
		Release: release, Build: results.BuildAMD,
		Apt: address, AptSuites: c.Channels.AptSuites, Signer: c.Channels.Signer,
	}
}

// UnpackedOrDefault is the most bytes that an archive may unpack to. Stored orders of earlier releases have no such limit.
func (l Limits) UnpackedOrDefault() int64 { return cmp.Or(l.Unpacked, 40e9) }

// offerChannelSets adds the channels' sets whose names the file does not use for its own.
func (c *Config) offerChannelSets(gpus []string) {
	c.Channels.Unlisted = map[string]ChannelSet{}
	for _, set := range channelSets {
		if !slices.ContainsFunc(c.Sets(), func(own string) bool { return strings.EqualFold(own, set.Name) }) {
			set.GPUs = gpus
			c.Channels.Unlisted[set.Name] = set
		}
	}
}

func (c *Config) readChannels(t tomlfile.Table) {
	t.Allow("stable", "candidate", "nightly")
	channels := map[string][]string{}
	maps.Copy(channels, c.Channels.Addresses)
	for _, name := range t.Keys() {
		channels[name] = nil
		for _, address := range t.Texts(name) {
			channels[name] = append(channels[name], c.address(t, name, address))
		}
	}
	c.Channels.Addresses = channels
}

var (
	fingerprintPattern = regexp.MustCompile(`^([0-9A-F]{40}|[0-9A-F]{64})$`)
	checksumPattern    = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func (c *Config) readApt(t tomlfile.Table) {
	t.Allow("key", "fingerprint", "suites")
	if t.Has("key") {
		c.Channels.Signer.Key = c.address(t, "key", t.Text("key", ""))
	}
	if t.Has("fingerprint") {
		c.Channels.Signer.Fingerprint = strings.ToUpper(strings.Join(strings.Fields(t.Text("fingerprint", "")), ""))
		if !fingerprintPattern.MatchString(c.Channels.Signer.Fingerprint) {
			t.Fail("fingerprint", "fingerprint must be the key's whole fingerprint, as `gpg --show-keys` prints it")
		}
	}
	if t.Has("suites") {
		c.Channels.AptSuites = t.Texts("suites")
		isMalformed := func(suite string) bool { return !suitePattern.MatchString(suite) }
		if len(c.Channels.AptSuites) == 0 || slices.ContainsFunc(c.Channels.AptSuites, isMalformed) {
			t.Fail("suites", `suites must name the repository's suites, such as ["jammy", "noble"]`)
		}
	}
}

// address checks a URL, or resolves a path.
func (c *Config) address(t tomlfile.Table, key, address string) string {
	if !strings.Contains(address, "://") {
		return c.resolve(address)
	}
	parsed, err := url.Parse(address)
	switch {
	case err == nil && parsed.Scheme == "file" && parsed.Host == "":
		return parsed.Path
	case err != nil || parsed.Host == "" || !download.IsURL(address):
		t.Fail(key, fmt.Sprintf("%s: %.200q is neither a path nor an http or https URL", key, download.Shown(address)))
	}
	return address
}

// readArchive reads the keys `archive` and `sha256`.
func (c *Config) readArchive(t tomlfile.Table) (address, checksum string) {
	address = c.address(t, "archive", t.Text("archive", ""))
	checksum = strings.TrimPrefix(strings.ToLower(t.Text("sha256", "")), "sha256:")
	switch {
	case t.Has("sha256") && !checksumPattern.MatchString(checksum):
		t.Fail("sha256", "sha256 must be 64 hexadecimal digits, as `sha256sum` prints them")
	case !t.Has("sha256") && download.IsURL(address):
		t.Fail("archive", "an archive that is downloaded needs its checksum: add `sha256`, as `sha256sum` prints it")
	}
	return address, checksum
}
