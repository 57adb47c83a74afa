package hashlist

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"custody/shared/evidence"
)

// compose returns a path with one kind of slash, in NFC, and with no blanks at
// its end. Bytes that are not UTF-8 are read as Windows-1252, in which Excel
// saves a plain CSV.
func compose(path string) string {
	path = evidence.UnescapeName(strings.TrimRight(path, " \t"))
	if !utf8.ValidString(path) {
		path, _ = charmap.Windows1252.NewDecoder().String(path)
	}
	return norm.NFC.String(strings.ReplaceAll(path, `\`, "/"))
}

// fold is compose without regard to letter case.
func fold(path string) string { return strings.ToLower(compose(path)) }

// foldName is fold without the folders.
func foldName(path string) string { return fold(path[strings.LastIndexByte(path, '/')+1:]) }

// blur is fold as PowerShell 5.1 would write it, with ? for all but ASCII.
func blur(path string) string {
	var b strings.Builder
	for _, r := range compose(path) {
		if r < utf8.RuneSelf {
			b.WriteRune(r)
		} else {
			b.WriteString("??"[:utf16.RuneLen(r)])
		}
	}
	return strings.ToLower(b.String())
}

// Relative reports whether a listed path could be a path in a collection.
func Relative(path string) bool {
	return !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "../") && (len(path) < 3 || path[1:3] != ":/")
}
