package subprocess

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"
)

func executable() (string, error) { return os.Executable() }

func launch(cmd *exec.Cmd) error { return cmd.Start() }

// detached keeps a helper from the terminal's signals.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// settleIn ties the helper to its parent's life. An idle helper sees the pipe
// close, but one that spins would not.
func settleIn() { go dieWithParent(os.Getppid()) }

// capMemory does nothing: macOS does not hold mapped memory to a resource limit.
func capMemory(int64) {}

// resident returns a process's resident memory, or 0.
func resident(pid int) int64 {
	// From <sys/proc_info.h>.
	const procInfoCallPIDInfo, procPIDTaskInfo = 2, 4
	var info struct {
		virtualSize, residentSize uint64
		_                         [80]byte
	}
	_, _, _ = syscall.Syscall6(syscall.SYS_PROC_INFO, procInfoCallPIDInfo, uintptr(pid), procPIDTaskInfo, 0,
		uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	return int64(info.residentSize)
}
