package tesseract

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// start keeps Tesseract from the console's signals, and has it yield to other work.
func start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.BELOW_NORMAL_PRIORITY_CLASS}
	return cmd.Start()
}

// endedFromOutside cannot be told from an exit status here.
func endedFromOutside(*exec.ExitError) bool { return false }
