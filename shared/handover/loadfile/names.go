package loadfile

import (
	"fmt"
	"strings"
)

// FilesPerFolder is the most files that one folder of a volume holds.
const FilesPerFolder = 2000

// Folder names the folder of a volume's nth document, counted from 0.
func Folder(n int64) string { return fmt.Sprintf("%04d", n/FilesPerFolder+1) }

// WindowsPath writes a slash-separated path as load files have it.
func WindowsPath(path string) string { return strings.ReplaceAll(path, "/", `\`) }

// CheckPrefix refuses a prefix of control numbers that could not begin a file's
// name on every system, or a key in an Opticon file.
func CheckPrefix(prefix string) error {
	const longest = 32
	valid := prefix != "" && len(prefix) <= longest && alphanumeric(rune(prefix[0]))
	for _, r := range prefix {
		valid = valid && (alphanumeric(r) || r == '-' || r == '_')
	}
	if !valid {
		return fmt.Errorf("the prefix %q is not up to %d letters (A to Z), digits, hyphens and underscores, with a letter or digit first",
			prefix, longest)
	}
	return nil
}

// Extension returns the extension of a file's name, in lower case and without
// its dot, if it is one that is safe on every system.
func Extension(name string) string {
	const longest = 12
	dot := strings.LastIndexByte(name, '.')
	extension := name[dot+1:]
	if dot < 0 || len(extension) > longest || strings.ContainsFunc(extension, func(r rune) bool { return !alphanumeric(r) }) {
		return ""
	}
	return strings.ToLower(extension)
}

func alphanumeric(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z'
}
