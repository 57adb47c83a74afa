//go:build unix

package tesseract

import (
	"os/exec"
	"syscall"
)

// start keeps Tesseract from the terminal's signals, and has it yield to other
// work, though not so far that it would starve past its deadline.
func start(cmd *exec.Cmd) error {
	const niceness = 5
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The command may be a script that wraps the program.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, cmd.Process.Pid, niceness)
	return nil
}

// endedFromOutside recognises a death that says nothing of the page.
func endedFromOutside(exit *exec.ExitError) bool {
	status, ok := exit.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && (status.Signal() == syscall.SIGKILL || status.Signal() == syscall.SIGTERM)
}
