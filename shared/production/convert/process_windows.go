package convert

import (
	"os/exec"
	"strconv"
)

// killWithChildren is needed because soffice is only a launcher.
func killWithChildren(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}
