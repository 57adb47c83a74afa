package upload

import (
	"os"
	"syscall"
)

// openSource neither follows a link nor waits on a pipe that has taken the file's place since the walk.
func openSource(path string) (*os.File, error) {
	if err := checkDownloaded(path); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}
