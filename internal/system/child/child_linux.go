package child

import (
	"os/exec"
	"syscall"
)

func confine(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
}

// Outlive exempts a command from ending with this process, its group or its terminal.
func Outlive(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
