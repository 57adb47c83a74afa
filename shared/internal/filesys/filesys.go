// Package filesys answers the questions about files that each system answers differently:
// what kind of thing a name is, who may read it, and whether it is on this machine.
package filesys

import (
	"errors"
	"io/fs"
	"os"
)

// Type returns an entry's type, as fs.DirEntry.Type does on Unix.
func Type(entry fs.DirEntry) fs.FileMode {
	if entry.Type()&fs.ModeIrregular == 0 {
		return entry.Type()
	}
	info, err := entry.Info()
	if err != nil {
		return entry.Type()
	}
	return TypeOf(info)
}

// TypeOf is Type for a file's status.
func TypeOf(info fs.FileInfo) fs.FileMode {
	attributes, onWindows := windowsAttributes(info)
	if !onWindows {
		return info.Mode().Type()
	}
	return windowsType(info.Mode().Type(), attributes)
}

// These are a file's attributes on Windows, from [MS-FSCC] 2.6.
const (
	attributeDirectory          = 0x10
	attributeRecallOnDataAccess = 0x400000
)

// windowsType sorts the reparse points, nearly all of which Go calls irregular.
// One that OneDrive or a backup program manages is read like any file or folder.
// A junction has a folder's attribute, but Go does not call it a folder.
func windowsType(mode fs.FileMode, attributes uint32) fs.FileMode {
	if mode&fs.ModeIrregular != 0 && !mode.IsDir() && attributes&attributeDirectory != 0 {
		return fs.ModeSymlink
	}
	return mode &^ fs.ModeIrregular
}

// InCloud reports whether a file is a placeholder, whose content a sync program has not downloaded.
func InCloud(info fs.FileInfo) bool {
	attributes, _ := windowsAttributes(info)
	return attributes&attributeRecallOnDataAccess != 0 || dataless(info)
}

// MakePrivate creates a folder that only its owner may use. One that exists is left as it is.
func MakePrivate(dir string) error {
	_, err := os.Stat(dir)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if isNew {
		restrict(dir, 0o700)
	}
	return nil
}

// Restrict keeps a file from other users, on a file system that has permissions.
func Restrict(path string) { restrict(path, 0o600) }
