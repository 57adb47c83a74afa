package pdfium

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func lockFile(file *os.File) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, new(windows.Overlapped))
}

// private relies on Windows giving each user a temporary directory of their own.
func private(info fs.FileInfo) bool { return info.IsDir() }
