//go:build unix

package subprocess

import (
	"os"
	"syscall"
	"time"
)

// dieWithParent kills this process once it has been handed to another parent. It is
// for systems that will not send a signal when the parent dies.
func dieWithParent(parent int) {
	for os.Getppid() == parent {
		time.Sleep(time.Second / 4)
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
}
