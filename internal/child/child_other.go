//go:build !linux

package child

import "os/exec"

func confine(*exec.Cmd) {}
