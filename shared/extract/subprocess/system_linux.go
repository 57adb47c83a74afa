package subprocess

import (
	"bytes"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// self names this very program, even once an upgrade has replaced its file. Only the
// linker changes it: `make test-arm64` names a script that starts the program in qemu.
var self = "/proc/self/exe"

func executable() (string, error) { return self, nil }

// detached keeps a helper from the terminal's signals. It must not set Pdeathsig:
// Lambda's sandbox refuses prctl, and Go would then fail the whole start.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// launch starts cmd from a thread that is locked. The helper inherits a coarse
// timer, since Go's monitor thread otherwise wakes every 20 µs after each job.
func launch(cmd *exec.Cmd) error {
	const slack, usual = 2 * time.Millisecond, 0
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0)
	err := cmd.Start()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, usual, 0, 0, 0)
	return err
}

// settleIn prepares the helper's own process. A sandbox may refuse any of it.
func settleIn() {
	// No job comes before the helper's greeting, so a parent that has died by now
	// leaves an idle helper, which sees its pipe close.
	if unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0, 0, 0) != nil {
		go dieWithParent(os.Getppid())
	}
	const pipeSize = 256 << 10
	_, _ = unix.FcntlInt(uintptr(unix.Stdout), unix.F_SETPIPE_SZ, pipeSize)
	_, _ = unix.FcntlInt(uintptr(unix.Stdin), unix.F_SETPIPE_SZ, pipeSize)
	_ = os.WriteFile("/proc/self/comm", []byte("custody-helper"), 0)
	// When the machine runs short, a helper is the cheapest thing to lose.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	// A core file would put evidence outside the matter.
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
}

// capMemory is the backstop for a parent too busy to sample. RLIMIT_DATA ignores
// address space that is only reserved, but counts pages that were given back
// or never touched, so it is set well above the limit.
func capMemory(limit int64) {
	const slack = 512 << 20
	var rlimit unix.Rlimit
	if raceDetector() || unix.Getrlimit(unix.RLIMIT_DATA, &rlimit) != nil {
		return
	}
	rlimit.Cur = rlimit.Max
	if limit > 0 {
		rlimit.Cur = min(2*uint64(limit)+slack, rlimit.Max)
	}
	_ = unix.Setrlimit(unix.RLIMIT_DATA, &rlimit)
}

// raceDetector reports whether this build maps shadow memory, which would fill any cap.
func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// resident returns the memory that a process shares with no file, or 0.
func resident(pid int) int64 {
	const residentField, sharedField = 1, 2 // proc_pid_statm(5)
	// This runs 50 times a second, and os.ReadFile makes three times the calls.
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/statm", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var statm [128]byte
	n, _ := unix.Read(fd, statm[:])
	fields := bytes.Fields(statm[:max(n, 0)])
	if len(fields) <= sharedField {
		return 0
	}
	pages, _ := strconv.ParseInt(string(fields[residentField]), 10, 64)
	shared, _ := strconv.ParseInt(string(fields[sharedField]), 10, 64)
	return (pages - shared) * int64(os.Getpagesize())
}
