// Package forkserver, when imported, lets the probe load a runtime's libraries once and then fork for each case.
//
// Go does not survive a fork, so the server is C, and runs before Go starts. Each forked process then starts Go for
// itself. No function of the runtime has been called by then. proc.ForkServer is the other end.
package forkserver

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
)

// Command is the probe's first argument when it is a fork server. The runtime's library follows, and then any
// libraries that the runtime would load by itself.
const Command = "fork-server"

// Errand is what one forked process is to do.
type Errand struct {
	// Args take the place of the probe's arguments.
	Args []string `json:"args"`
	Dir  string   `json:"dir"`
	// Env is added to the server's environment, too late for the libraries' constructors.
	Env []string `json:"env,omitempty"`
}

// Arguments returns the probe's arguments. In a forked process, it first takes up the errand.
func Arguments() ([]string, error) {
	message := received()
	if message == nil {
		return os.Args[1:], nil
	}
	var errand Errand
	if err := json.Unmarshal(message, &errand); err != nil {
		return nil, err
	}
	err := os.Chdir(errand.Dir)
	for _, setting := range errand.Env {
		name, value, _ := strings.Cut(setting, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return errand.Args, err
}
