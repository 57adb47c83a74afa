//go:build unix

package filesys

import (
	"io/fs"
	"os"
)

func windowsAttributes(fs.FileInfo) (attributes uint32, onWindows bool) { return 0, false }

func restrict(path string, mode fs.FileMode) { _ = os.Chmod(path, mode) }
