package store

import (
	"errors"
	"runtime"
	"syscall"
)

// ErrFull means that this machine's disk takes no more. No retry can help.
var ErrFull = errors.New("the disk is full or cannot be written to")

// ErrDisk means that a file of the matter's database cannot be opened, read or locked. No retry can help.
var ErrDisk = errors.New("the matter's database cannot be used")

// ErrReadOnly means that the matter was opened where it can only be read.
var ErrReadOnly = errors.New("the matter is read-only; to change it, copy it to a disk that can be written to")

// Full reports whether err is ErrFull, the system's way of saying so, or ErrDisk.
func Full(err error) bool {
	// Windows has numbers of its own: ERROR_HANDLE_DISK_FULL and ERROR_DISK_FULL.
	if errno, ok := errors.AsType[syscall.Errno](err); ok && runtime.GOOS == "windows" {
		return errno == 39 || errno == 112
	}
	return errors.Is(err, ErrFull) || errors.Is(err, ErrDisk) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		errors.Is(err, syscall.EFBIG) || errors.Is(err, syscall.EROFS)
}

// Exhausted reports whether err is this machine running short of open files, memory or
// processes. That says nothing about the file in hand, and must not become its exception.
func Exhausted(err error) bool {
	// ERROR_TOO_MANY_OPEN_FILES, ERROR_NOT_ENOUGH_MEMORY, ERROR_OUTOFMEMORY and ERROR_NO_SYSTEM_RESOURCES.
	if errno, ok := errors.AsType[syscall.Errno](err); ok && runtime.GOOS == "windows" {
		return errno == 4 || errno == 8 || errno == 14 || errno == 1450
	}
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM) ||
		errors.Is(err, syscall.ENOBUFS) || errors.Is(err, syscall.EAGAIN)
}
