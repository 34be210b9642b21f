// Package forkserver, when imported, lets the probe load a runtime's libraries once and then fork for each case.
//
// Go does not survive a fork, so the server is C, and runs before Go starts. Each forked process then starts Go for
// itself. No function of the runtime has been called by then. proc.ForkServer is the other end.
package forkserver

import (
	"errors"
	"os"
	"slices"
	"strings"
)

// Command is the probe's first argument when it is a fork server. The libraries to load follow: first the runtime's,
// and then any that the runtime would load by itself.
const Command = "fork-server"

// Errand is what one forked process is to do.
type Errand struct {
	// Args take the place of the probe's arguments.
	Args []string
	Dir  string
	// Env is added to the server's environment, too late for the libraries' constructors.
	Env []string
}

// separator cannot be part of a path, an argument or a variable.
const separator = "\x00"

// Message holds the folder, the variables, an empty field and the arguments.
// It is not JSON, because setting up a decoder would take a new process longer than all else that it reads.
func (e Errand) Message() []byte {
	return []byte(strings.Join(slices.Concat([]string{e.Dir}, e.Env, []string{""}, e.Args), separator))
}

// Arguments returns the probe's arguments. In a forked process, it first takes up the errand.
func Arguments() ([]string, error) {
	message := received()
	if message == nil {
		return os.Args[1:], nil
	}
	head, arguments, _ := strings.Cut(string(message), separator+separator)
	fields := strings.Split(head, separator)
	err := os.Chdir(fields[0])
	for _, setting := range fields[1:] {
		name, value, _ := strings.Cut(setting, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return strings.Split(arguments, separator), err
}
