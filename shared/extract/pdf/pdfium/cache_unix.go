//go:build unix

package pdfium

import (
	"io/fs"
	"os"
	"syscall"
)

// private reports whether a folder is ours, and closed to everyone else.
func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.IsDir() && int(stat.Uid) == os.Getuid() && info.Mode().Perm()&0o077 == 0
}
