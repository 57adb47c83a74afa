package upload

import (
	"io/fs"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// openSource leaves a file's access time alone where that is allowed.
func openSource(path string) (*os.File, error) {
	if err := checkDownloaded(path); err != nil {
		return nil, err
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	open := func(access uint32) (windows.Handle, error) {
		const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
		return windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	}
	handle, err := open(windows.GENERIC_READ | windows.FILE_WRITE_ATTRIBUTES)
	if err == nil {
		// This value sets no time. It tells Windows that reads through this handle are not to.
		_ = windows.SetFileTime(handle, nil, &windows.Filetime{LowDateTime: math.MaxUint32, HighDateTime: math.MaxUint32}, nil)
	} else {
		handle, err = open(windows.GENERIC_READ)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}
