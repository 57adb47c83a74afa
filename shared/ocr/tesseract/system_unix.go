//go:build unix

package tesseract

import (
	"os/exec"
	"syscall"

	"custody/shared/internal/outside"
)

// start keeps Tesseract from the terminal's signals, and has it yield to other
// work, though not so far that it would starve past its deadline.
func start(cmd *exec.Cmd) (*outside.Group, error) {
	const niceness = 5
	processes, err := outside.Start(cmd)
	if err == nil {
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, cmd.Process.Pid, niceness)
	}
	return processes, err
}

// endedFromOutside recognises a death that says nothing of the page.
func endedFromOutside(exit *exec.ExitError) bool {
	status, ok := exit.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && (status.Signal() == syscall.SIGKILL || status.Signal() == syscall.SIGTERM)
}
