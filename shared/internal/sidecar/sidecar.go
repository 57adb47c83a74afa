// Package sidecar knows the files that Finder and Explorer leave in a folder that
// somebody has only looked at or copied.
//
// It is for folders that Custody wrote. In a collection such a file is evidence like any other.
package sidecar

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// Is reports whether name, which may be a path, is that of a file manager's own file.
func Is(name string) bool {
	base := strings.ToLower(path.Base(filepath.ToSlash(name)))
	switch base {
	case ".ds_store", ".localized", "icon\r", "desktop.ini", "thumbs.db", "ehthumbs.db":
		return true
	}
	// On a disk that cannot hold a file's attributes, macOS keeps them in "._NAME".
	return strings.HasPrefix(base, "._")
}

// A List counts the sidecars that a check passed over, and keeps the first few names.
type List struct {
	Count int64
	First []string
}

const namesKept = 5

// Add counts one more.
func (l *List) Add(name string) {
	l.Count++
	if len(l.First) < namesKept {
		l.First = append(l.First, name)
	}
}

// Note returns a line that names them, or nothing if there are none.
func (l *List) Note() string {
	if l.Count == 0 {
		return ""
	}
	quoted := make([]string, len(l.First))
	for i, name := range l.First {
		quoted[i] = fmt.Sprintf("%q", name)
	}
	names := strings.Join(quoted, ", ")
	if more := l.Count - int64(len(l.First)); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return "Note: Finder's or Explorer's own files were passed over, and nothing vouches for them: " + names + ".\n"
}
