package upload

import (
	"errors"
	"os"
	"syscall"
)

// openSource leaves a file's access time alone where that is allowed. It neither
// follows a link nor waits on a pipe that has taken the file's place since the walk.
func openSource(path string) (*os.File, error) {
	const flags = os.O_RDONLY | syscall.O_NOFOLLOW | syscall.O_NONBLOCK
	file, err := os.OpenFile(path, flags|syscall.O_NOATIME, 0)
	if errors.Is(err, syscall.EPERM) {
		return os.OpenFile(path, flags, 0)
	}
	return file, err
}
