//go:build unix

package convert

import (
	"os/exec"
	"syscall"
)

// killWithChildren is needed because soffice is only a launcher.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
