package subprocess

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func executable() (string, error) { return os.Executable() }

func launch(cmd *exec.Cmd) error { return cmd.Start() }

// detached keeps a helper from the console's Ctrl-C.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// settleIn ties the helper to its parent's life. An idle helper sees the pipe
// close, but one that spins would not.
func settleIn() {
	parent, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	if err != nil {
		return
	}
	go func() {
		if _, err := windows.WaitForSingleObject(parent, windows.INFINITE); err == nil {
			_ = windows.TerminateProcess(windows.CurrentProcess(), 1)
		}
	}()
}

// capMemory does nothing: the parent's sampling is the only cap.
func capMemory(int64) {}

// resident returns a process's working set, or 0.
func resident(pid int) int64 {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return 0
	}
	defer windows.CloseHandle(handle)
	// PROCESS_MEMORY_COUNTERS.
	var counters struct {
		cb, pageFaultCount                 uint32
		peakWorkingSetSize, workingSetSize uintptr
		_                                  [6]uintptr
	}
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
	_, _, _ = query.Call(uintptr(handle), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return int64(counters.workingSetSize)
}
