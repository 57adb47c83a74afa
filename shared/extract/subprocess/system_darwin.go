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

// resident returns a process's physical footprint, which counts compressed memory too, or 0.
func resident(pid int) int64 {
	// From <sys/proc_info.h> and <sys/resource.h>.
	const procInfoCallPIDRusage, rusageInfoV0 = 9, 0
	var usage struct {
		_             [16]byte
		_             [7]uint64
		physFootprint uint64
		_             [2]uint64
	}
	_, _, _ = syscall.Syscall6(syscall.SYS_PROC_INFO, procInfoCallPIDRusage, uintptr(pid), rusageInfoV0, 0,
		uintptr(unsafe.Pointer(&usage)), 0)
	return int64(usage.physFootprint)
}
