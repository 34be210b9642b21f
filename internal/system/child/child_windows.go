package child

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// confine gives the command a hidden console of its own, so that Ctrl-C reaches only this process.
func confine(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// Outlive exempts a command from ending with this process, which only Linux enforces.
func Outlive(*exec.Cmd) {}
