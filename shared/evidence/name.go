package evidence

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// EscapeName makes a file's name valid UTF-8, reversibly. A byte that is not
// becomes \xNN, and so does a backslash that could be mistaken for such an
// escape. Every other name stays as it is.
func EscapeName(name string) string {
	if utf8.ValidString(name) && !strings.Contains(name, `\x`) {
		return name
	}
	var b strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if _, mistakable := escapedByte(name); mistakable || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\x%02x`, name[0])
		} else {
			b.WriteString(name[:size])
		}
		name = name[size:]
	}
	return b.String()
}

// UnescapeName reverses EscapeName.
func UnescapeName(name string) string {
	if !strings.Contains(name, `\x`) {
		return name
	}
	var b strings.Builder
	for len(name) > 0 {
		c, escaped := escapedByte(name)
		if escaped {
			name = name[4:]
		} else {
			c, name = name[0], name[1:]
		}
		b.WriteByte(c)
	}
	return b.String()
}

// escapedByte reads the escape at the start of s, if there is one.
func escapedByte(s string) (byte, bool) {
	if len(s) < 4 || s[:2] != `\x` || !isHex(s[2:4], 2) {
		return 0, false
	}
	c, _ := strconv.ParseUint(s[2:4], 16, 8)
	return byte(c), c >= 0x80 || c == '\\'
}

// FolderCustodian returns the custodian of an uploaded file for which none was named:
// its first folder, or nobody if it lies at the top of its collection.
func FolderCustodian(path string) string {
	if folder, _, ok := strings.Cut(path, "/"); ok {
		return folder
	}
	return ""
}
