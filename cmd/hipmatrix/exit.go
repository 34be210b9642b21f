package main

import (
	"errors"
	"fmt"
	"io"
)

// Exit statuses. A ROCm bug is a result, not a failure, and gives 0.
const (
	statusFindings = 1 // changes against a baseline, audit findings, or no sound gate
	statusUsage    = 2 // bad usage or input: any error that is not an exitError
	statusRig      = 3 // the rig failed or the run is incomplete
)

// exitError gives an error its exit status. With a nil err, nothing more is printed.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string {
	if e.err == nil {
		return "see above"
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// errFindings ends a command that has already printed what it found.
var errFindings = exitError{status: statusFindings}

// explain prints the error that ended a command, if it has anything to say, and returns the exit status.
func explain(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	exit := exitError{status: statusUsage, err: err}
	errors.As(err, &exit)
	if exit.err != nil {
		fmt.Fprintln(stderr, "hipmatrix:", err)
	}
	return exit.status
}
