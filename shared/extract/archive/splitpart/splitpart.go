// Package splitpart finds the parts of a split archive or disk image by their names, and
// joins them. It is also the reader of those later parts that have no header of their own.
package splitpart

import (
	"regexp"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// Format returns the reader, which must be asked after the archives' own.
func Format() extract.Format {
	read := func(in *extract.Input, _ extract.Output) error { return Later(in, readWith(in.Name)) }
	return extract.Format{Name: "volume", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	return evidence.Type{MediaType: "application/octet-stream", Kind: evidence.Container}, readWith(in.Name) != "" && !utf8.Valid(in.Head)
}

var (
	zipPart      = regexp.MustCompile(`(?i)^(.*)\.z(x?)\d{2,}$`)
	numberedPart = regexp.MustCompile(`(?i)^(.*\.(?:zip|7z|dd|raw|img))\.(\d{3})$`)
)

// readWith returns the part through which "set.z01" or "set.7z.002" is read, or "" for any other name.
func readWith(name string) string {
	// Every file that no earlier reader claims comes here.
	if name == "" || name[len(name)-1] < '0' || name[len(name)-1] > '9' {
		return ""
	}
	if match := zipPart.FindStringSubmatch(name); match != nil {
		return match[1] + ".zip" + match[2]
	}
	if match := numberedPart.FindStringSubmatch(name); match != nil && match[2] != "001" {
		return match[1] + ".001"
	}
	return ""
}

// Later returns the Fault of a part that is read through another, whose name is first if that is known.
// The pipeline puts another outcome in its place once that other's reader has joined it.
func Later(in *extract.Input, first string) error {
	if _, nested := in.Siblings.(extract.NoSiblings); nested {
		return extract.ErrNested
	}
	const advice = "Upload every part to one folder, under its original name, and close the collection."
	if first == "" || first == in.Name {
		return evidence.Corrupt.Faultf("It is a later part of a multi-volume set, and has not been read with the first. %s", advice)
	}
	return evidence.Corrupt.Faultf("It is one part of a multi-volume set, and has not been read with %q. %s", first, advice)
}
