// Package local starts supervisors as child processes, with no engine and no
// root. An image runs through Apptainer.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hipmatrix/hipmatrix/harness/internal/config"
	"github.com/hipmatrix/hipmatrix/harness/internal/executor"
	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/harness/internal/progress"
	"github.com/hipmatrix/hipmatrix/harness/internal/source"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
	"github.com/hipmatrix/hipmatrix/results"
)

// Executor implements executor.Executor.
type Executor struct {
	Probe   string
	Fetcher source.Fetcher
	System  host.System
}

// Provide implements executor.Executor.
func (e Executor) Provide(ctx context.Context, r config.Runtime, task *progress.Task) (source.Runtime, func(), error) {
	return e.Fetcher.Provide(ctx, r, task)
}

// Start implements executor.Executor.
func (e Executor) Start(ctx context.Context, cell executor.Cell) (*executor.Session, error) {
	setup := cell.Setup
	setup.Prefix = cell.Runtime.Prefix
	if cell.GPU != nil {
		setup.Env = append(slices.Clone(setup.Env), cell.GPU.Selector())
		for _, device := range cell.GPU.Devices() {
			setup.Devices = append(setup.Devices, filepath.Join(e.System.Root, device))
		}
	}
	name, argv := "local", []string{e.Probe, "supervise"}
	if cell.Runtime.SIF != "" {
		apptainer, err := source.Apptainer()
		if err != nil {
			return nil, err
		}
		// Never --rocm: it would put the host's ROCm libraries in place of the image's. So might a site's binds of /opt.
		options := []string{
			apptainer, "--silent", "exec", "--cleanenv", "--no-privs", "--no-home", "--no-rocm", "--no-mount", "hostfs,bind-paths,cwd",
			"--pwd", "/", "--mount", mount(e.Probe, "/hipmatrix/probe"),
		}
		if setup.VirtualGPU != "" {
			inside := "/hipmatrix/" + filepath.Base(setup.VirtualGPU)
			options, setup.VirtualGPU = append(options, "--mount", mount(setup.VirtualGPU, inside)), inside
		}
		name, argv = "apptainer", append(options, cell.Runtime.SIF, "/hipmatrix/probe", "supervise")
	}
	link, err := start(argv, append(environment(setup.Runtime), cell.Runtime.Env...))
	if err != nil {
		return nil, err
	}
	link.Executor = name
	return executor.Open(ctx, link, setup)
}

// mount shows a file of the host inside the image. Unlike --bind, --mount is CSV, and so takes any path.
func mount(outside, inside string) string {
	return `type=bind,ro,"source=` + strings.ReplaceAll(outside, `"`, `""`) + `",destination=` + inside
}

// altersImage matches the variables with which Apptainer adds files or variables to an image, or hides the GPU from it.
var altersImage = regexp.MustCompile(`^(APPTAINER|SINGULARITY)(ENV_.*|_(ROCM|NV|BIND|BINDPATH|MOUNT|OVERLAY|OVERLAYIMAGE|CONTAIN|CONTAINALL|CONTAINLIBS|COMPAT|ENV_FILE))$`)

// environment returns ours without what would mix other libraries into a cell.
// NVIDIA's driver is often found through LD_LIBRARY_PATH alone.
func environment(runtime results.Runtime) []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return name == "LD_PRELOAD" || name == "LD_LIBRARY_PATH" && runtime != results.CUDA || altersImage.MatchString(name)
	})
}

func start(argv, env []string) (executor.Link, error) {
	// Stop ends it, so that it can clean up after an interrupt.
	ctx, cancel := context.WithCancel(context.Background())
	command := child.Command(ctx, argv[0], argv[1:]...)
	complaint := &executor.Tail{}
	replies, repliesEnd, pipeErr := os.Pipe()
	command.Env, command.Stdout, command.Stderr = env, repliesEnd, complaint
	requests, err := command.StdinPipe()
	if err = errors.Join(pipeErr, err); err == nil {
		err = command.Start()
	}
	repliesEnd.Close()
	if err != nil {
		cancel()
		replies.Close()
		return executor.Link{}, fmt.Errorf("starting the supervisor: %w", err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = command.Wait() // Explain reads the state
	}()
	stop := func() {
		requests.Close()
		defer time.AfterFunc(3*time.Second, cancel).Stop()
		<-ended
		cancel()
		replies.Close()
	}
	return executor.Link{Requests: requests, Replies: replies, Stop: stop, Explain: func() error {
		stop()
		return fmt.Errorf("the supervisor ended early (%s)%s; `hipmatrix run --resume` does the rest", command.ProcessState, complaint.Suffix())
	}}, nil
}
