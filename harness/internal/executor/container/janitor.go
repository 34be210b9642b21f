package container

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/moby/moby/client"

	"github.com/hipmatrix/hipmatrix/harness/internal/host"
	"github.com/hipmatrix/hipmatrix/internal/system/child"
)

const (
	// janitorVariable turns a copy of this program into the janitor of the owner that it names.
	janitorVariable = "HIPMATRIX_JANITOR"
	// bootLabel holds the machine and its boot, to recognise containers that a reboot orphaned.
	bootLabel = "hipmatrix.boot"
)

// The janitor is a second process that removes the harness's containers when
// the harness ends, even by SIGKILL. It starts here, before main, so that any
// program that uses the harness can be its own janitor.
func init() {
	owner := os.Getenv(janitorVariable)
	if owner == "" {
		return
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	_, _ = io.Copy(io.Discard, os.Stdin)
	if engine, err := Connect(context.Background()); err == nil {
		// The engine may still be creating a container that the harness asked for as it died.
		for _, pause := range []time.Duration{0, time.Second, 3 * time.Second} {
			time.Sleep(pause)
			engine.sweep(ownerLabel+"="+owner, func(map[string]string) bool { return true })
		}
	}
	os.Exit(0)
}

type janitor struct {
	engine  *Engine
	owner   string
	process *exec.Cmd
	// lifeline is the janitor's input, which ends when we do.
	lifeline io.Closer
}

func bootOf(system host.System) string { return system.Pseudonym() + "/" + system.Boot() }

func startJanitor(engine *Engine, owner string, system host.System) (*janitor, error) {
	engine.sweep(bootLabel, func(labels map[string]string) bool {
		return strings.HasPrefix(labels[bootLabel], system.Pseudonym()+"/") && labels[bootLabel] != bootOf(system)
	})
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := child.Command(context.Background(), self)
	process.Env = append(os.Environ(), janitorVariable+"="+owner, "DOCKER_HOST="+engine.Host)
	child.Outlive(process)
	lifeline, err := process.StdinPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the process that cleans up containers: %w", err)
	}
	return &janitor{engine, owner, process, lifeline}, nil
}

// dismiss does the janitor's work, and ends it.
func (j *janitor) dismiss() {
	j.engine.sweep(ownerLabel+"="+j.owner, func(map[string]string) bool { return true })
	_ = j.process.Process.Kill()
	_ = j.process.Wait() // it reports the kill
	j.lifeline.Close()
}

// sweep removes the containers with a label that orphaned accepts.
func (e *Engine) sweep(label string, orphaned func(labels map[string]string) bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	found, _ := e.client.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", label)})
	for _, summary := range found.Items {
		if orphaned(summary.Labels) {
			e.remove(summary.ID)
		}
	}
}
