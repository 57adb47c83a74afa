//go:build !darwin && !windows

package filesys

import "io/fs"

func dataless(fs.FileInfo) bool { return false }

// Remote reports whether a folder is known to be on another machine. Here it never is,
// since containers and virtual machines reach their own disks as network file systems.
func Remote(string) bool { return false }
