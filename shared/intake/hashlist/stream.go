package hashlist

import "strings"

// A streamFinder recognises the rows that FTK Imager writes for the NTFS streams
// in which Windows keeps notes about a file, such as where it was downloaded
// from. Copying the file leaves them behind, and they hold none of its content.
// A stream of any other name might, so it stays an entry like any other.
type streamFinder struct {
	// open holds the listed paths that the latest one starts with.
	open []string
}

// isNote takes the listed paths in sorted order. It reports whether path is
// that of a listed file, then ":" or "/", then the name of such a stream.
func (f *streamFinder) isNote(path string) bool {
	for len(f.open) > 0 && !strings.HasPrefix(path, f.open[len(f.open)-1]) {
		f.open = f.open[:len(f.open)-1]
	}
	found := false
	for _, file := range f.open {
		rest := path[len(file):]
		if rest != "" && (rest[0] == ':' || rest[0] == '/') && isNoteStream(rest[1:]) {
			found = true
		}
	}
	if len(f.open) == 0 || f.open[len(f.open)-1] != path {
		f.open = append(f.open, path)
	}
	return found
}

func isNoteStream(name string) bool {
	switch strings.TrimSuffix(strings.ToLower(name), ":$data") {
	case "zone.identifier", "smartscreen", "encryptable", "favicon", "ms-properties", "oecustomproperty", "afp_afpinfo",
		"com.dropbox.attributes", "com.dropbox.attrs", "com.apple.quarantine", "wofcompresseddata":
		return true
	}
	return false
}
