package upload

import "strings"

// verbatim returns the form of an absolute Windows path in which each name means itself.
// In any other form "memo." and "memo " open the file memo, and "aux.txt" a device.
func verbatim(path string) string {
	switch {
	case strings.HasPrefix(path, `\\?\`), strings.HasPrefix(path, `\??\`):
		return path
	case strings.HasPrefix(path, `\\.\`):
		return `\\?\` + path[len(`\\.\`):]
	case strings.HasPrefix(path, `\\`):
		return `\\?\UNC\` + path[len(`\\`):]
	}
	return `\\?\` + path
}

func differsOnlyInCase(a, b string) bool { return a != b && strings.EqualFold(a, b) }
