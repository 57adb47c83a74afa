package filesys

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func dataless(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Flags&unix.SF_DATALESS != 0
}

// Remote reports whether a folder is known to be on another machine.
func Remote(dir string) bool {
	var volume unix.Statfs_t
	return unix.Statfs(dir, &volume) == nil && volume.Flags&unix.MNT_LOCAL == 0
}
