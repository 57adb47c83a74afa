package store

import (
	"errors"
	"runtime"
	"syscall"
)

// ErrFull means that this machine's disk takes no more. No retry can help.
var ErrFull = errors.New("the disk is full or cannot be written to")

// Full reports whether err is ErrFull or the system's way of saying so.
func Full(err error) bool {
	// Windows has numbers of its own: ERROR_HANDLE_DISK_FULL and ERROR_DISK_FULL.
	if errno, ok := errors.AsType[syscall.Errno](err); ok && runtime.GOOS == "windows" {
		return errno == 39 || errno == 112
	}
	return errors.Is(err, ErrFull) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		errors.Is(err, syscall.EFBIG) || errors.Is(err, syscall.EROFS)
}
