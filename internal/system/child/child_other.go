//go:build !linux && !windows

package child

import "os/exec"

func confine(*exec.Cmd) {}

// Outlive exempts a command from ending with this process, which only Linux enforces.
func Outlive(*exec.Cmd) {}
