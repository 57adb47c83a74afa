package tesseract

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"custody/shared/internal/outside"
)

// start keeps Tesseract from the console's signals, and has it yield to other work.
func start(cmd *exec.Cmd) (*outside.Group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.BELOW_NORMAL_PRIORITY_CLASS}
	return outside.Start(cmd)
}

// endedFromOutside cannot be told from an exit status here.
func endedFromOutside(*exec.ExitError) bool { return false }
