package upload

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// exactPath returns a path under which every name opens the file of that very name.
func exactPath(path string) string {
	if filepath.IsAbs(path) {
		return verbatim(filepath.Clean(path))
	}
	// filepath.Abs would drop the dots and spaces that end a name, so it is given only the start.
	volume := filepath.VolumeName(path)
	rest := path[len(volume):]
	start := volume + "."
	if rest != "" && os.IsPathSeparator(rest[0]) {
		start = volume + `\`
	}
	start, err := filepath.Abs(start)
	if err != nil || path == "" {
		return path
	}
	return verbatim(filepath.Join(start, rest))
}

// checkName fails if a name that a folder listed has opened another file. A disk that Linux
// wrote can hold both "Memo" and "memo", and Windows opens the same one for either.
func checkName(file *os.File) error {
	final := make([]uint16, 512)
	length, err := windows.GetFinalPathNameByHandle(windows.Handle(file.Fd()), &final[0], uint32(len(final)), 0)
	if err == nil && int(length) >= len(final) {
		final = make([]uint16, length+1)
		_, err = windows.GetFinalPathNameByHandle(windows.Handle(file.Fd()), &final[0], uint32(len(final)), 0)
	}
	if err != nil {
		// Some virtual disks cannot say.
		return nil
	}
	opened := filepath.Base(windows.UTF16ToString(final))
	// Other disks answer in capitals, with a name that the folder does not list.
	if !differsOnlyInCase(opened, filepath.Base(file.Name())) || !listed(filepath.Dir(file.Name()), opened) {
		return nil
	}
	return fmt.Errorf("this system opens %q in its place, whose name differs only in case; upload the folder from Linux", opened)
}

func listed(dir, name string) bool {
	pattern, err := windows.UTF16PtrFromString(filepath.Join(dir, name))
	if err != nil {
		return false
	}
	var match windows.Win32finddata
	search, err := windows.FindFirstFile(pattern, &match)
	if err != nil {
		return false
	}
	defer func() { _ = windows.FindClose(search) }()
	for ; err == nil; err = windows.FindNextFile(search, &match) {
		if windows.UTF16ToString(match.FileName[:]) == name {
			return true
		}
	}
	return false
}
