// Package config reads matrix.toml. Every error names the file, the line and the cause.
package config

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/hipmatrix/hipmatrix"
	"github.com/hipmatrix/hipmatrix/internal/probe/wire"
	"github.com/hipmatrix/hipmatrix/internal/text/textfile"
	"github.com/hipmatrix/hipmatrix/results"
	"github.com/hipmatrix/hipmatrix/virtualgpu"
)

const (
	// Format is the newest version of matrix.toml that this release reads.
	Format = 1
	// FileName is the configuration that applies in the working folder.
	FileName = "matrix.toml"
	// DefaultSet holds the releases that name no set, and is selected if none is.
	DefaultSet = "quick"

	maxFile = 1 << 20
)

// Config is a checked configuration, with defaults filled in.
type Config struct {
	Path          string // absolute; empty for the built-in one
	Mirror        string
	DriverRelease string // the release of amdgpu-dkms, where the host does not say
	CUDALibrary   string
	Limits        Limits
	Runtimes      []Runtime
	SetGPUs       map[string][]string // for every set, the GPUs that stand in for physical ones
	Channels      Channels
	Virtual       map[string]virtualgpu.Spec
	CDI           map[string]string // by render node, such as "renderD128"
	Variants      []Variant
	Hosts         []Host
	Programs      []Program
	OwnCasesOnly  bool // a built-in case runs only if it is selected
	Slurm         Slurm
}

// Limits bound a run.
type Limits struct {
	Virtual, Physical Deadlines
	Memory            int64 // host memory per case, in bytes
	Disk              int64 // for pulled images, and again for AMD's builds in the cache, in bytes; 0 is no limit
	Unpacked          int64 // see UnpackedOrDefault
	Jobs              int   // 0 chooses by the number of cores
}

// Deadlines are for one call and for a whole case.
type Deadlines struct {
	Call, Case time.Duration
}

// Runtime is one build of a release. One of Image, Debian, Path, Archive and Apt is set.
type Runtime struct {
	Release  string // X.Y.Z, as claimed
	Build    string
	Image    string
	Debian   []string // the base suite, then any overlay
	Path     string
	Setup    []string // shell lines that prepare Path
	Download int64    // bytes, if known
	Sets     []string

	Archive   string   // a URL or a path
	SHA256    string   // of Archive, in lower-case hexadecimal; it may be unknown
	Apt       string   // the address of a repository
	AptSuites []string // the first that the repository has is used
	Signer    Signer
}

// Variant is a named set of environment variables. It adds cells beside the plain ones.
type Variant struct {
	Name string
	Env  []string // NAME=value, sorted
	GPUs []string // empty means all
	Sets []string // empty means all
}

// Host is a kind of CI runner.
type Host struct {
	Name               string
	Runner, Sets, GPUs []string
	Shards             int
	OS                 results.OS
}

// Program is a reproducer that counts as a case.
type Program struct {
	results.Case
	File     string // the base name; empty for a built-in case
	Place    string // where matrix.toml describes it
	Judge    wire.Judge
	Deadline time.Duration // 0 leaves those of the limits
	// Steps is the written form of a program of package prog, which takes the place of a compiled one.
	Steps []byte `json:",omitempty"`
	// Hosted is set for a script, a built program, a project or a command.
	Hosted *Hosted `json:",omitempty"`
}

// Slurm says how cells are sent to a cluster.
type Slurm struct {
	Partition, Account, GRES, Time string
	Options                        []string // more arguments for sbatch
	Poll                           time.Duration
}

// Load reads the file at path or, if path is empty, matrix.toml in the working
// folder, or else the built-in configuration.
func Load(path string) (*Config, error) {
	defaults := &Config{
		Limits: Limits{
			Virtual:  Deadlines{4 * time.Second, 30 * time.Second},
			Physical: Deadlines{time.Minute, 5 * time.Minute},
			Memory:   4 << 30,
		},
		Slurm: Slurm{Poll: 30 * time.Second},
	}
	builtIn, err := parse("the built-in "+FileName, hipmatrix.DefaultConfig(), *defaults)
	if err != nil {
		return nil, err
	}
	builtIn.offerChannelSets(builtIn.SetGPUs[DefaultSet]) // The set had no GPUs yet while the file was read.
	name := path
	if path == "" {
		name = FileName
	}
	text, err := textfile.Read(name, maxFile)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return builtIn, nil
	}
	if err != nil {
		return nil, err
	}
	if builtIn.Path, err = filepath.Abs(name); err != nil {
		return nil, err
	}
	return parse(name, text, *builtIn)
}

// Sets returns the names of the sets that have releases.
func (c *Config) Sets() []string { return slices.Sorted(maps.Keys(c.SetGPUs)) }
