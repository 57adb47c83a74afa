// Package splitpart names the later parts of a split ZIP or 7z, which have no header of their own.
package splitpart

import (
	"path"
	"strings"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/internal/member"
)

// Format returns the reader, which must be asked after the archives' own.
func Format() extract.Format {
	read := func(*extract.Input, extract.Output) error { return member.MultiVolume() }
	return extract.Format{Name: "volume", Version: 1, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	return evidence.Type{MediaType: "application/octet-stream", Kind: evidence.Container}, isPart(in.Name) && !utf8.Valid(in.Head)
}

// isPart knows "set.z01", "set.zip.002" and "set.7z.002".
func isPart(name string) bool {
	stem := strings.TrimRight(name, "0123456789")
	digits := len(name) - len(stem)
	if digits < 2 {
		return false
	}
	stem = strings.ToLower(stem)
	return path.Ext(stem) == ".z" || digits == 3 && (strings.HasSuffix(stem, ".zip.") || strings.HasSuffix(stem, ".7z."))
}
