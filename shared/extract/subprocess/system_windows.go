package subprocess

import (
	"os"
	"os/exec"
	"sync"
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

// ownJob returns a job object that holds only this process.
var ownJob = sync.OnceValues(func() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	return job, windows.AssignProcessToJobObject(job, windows.CurrentProcess())
})

// capMemory has Windows refuse memory well above the limit, in case the parent's sampling is too slow.
func capMemory(limit int64) {
	const slack = 512 << 20
	job, err := ownJob()
	if err != nil {
		return
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	if limit > 0 {
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_PROCESS_MEMORY
		limits.ProcessMemoryLimit = uintptr(2*limit + slack)
	}
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
}

// resident returns a process's private bytes, which count what is paged out too, or 0.
func resident(pid int) int64 {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return 0
	}
	defer windows.CloseHandle(handle)
	// PROCESS_MEMORY_COUNTERS.
	var counters struct {
		cb, pageFaultCount uint32
		_                  [6]uintptr
		pagefileUsage      uintptr
		_                  uintptr
	}
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
	_, _, _ = query.Call(uintptr(handle), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return int64(counters.pagefileUsage)
}
