// Package unknownpackage keeps whole a ZIP that declares itself a document of a type that has no reader.
//
// As an archive it would be taken apart: its fragments would go to review as
// unrelated documents, and the file itself, a mere container, would not go at all.
package unknownpackage

import (
	"bytes"
	"mime"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

// Format returns the reader. It is asked after the readers of the packages that we know, and before the ZIP reader.
func Format() extract.Format {
	return extract.Format{Name: "package", Version: 1, Sniff: sniff, Read: read}
}

// signedPrefix begins the types of ASiC containers (ETSI EN 319 162), which hold documents beside their signatures.
const signedPrefix = "application/vnd.etsi.asic-"

func read(in *extract.Input, out extract.Output) error {
	mediaType := out.Meta().MediaType
	if strings.HasPrefix(mediaType, signedPrefix) {
		return readSigned(in, out)
	}
	return evidence.Unsupported.Faultf("It is a package of the type %s, for which there is no reader.", mediaType)
}

// readSigned gives the signed documents as children, since a reviewer needs them. The signatures stay in the container.
func readSigned(in *extract.Input, out extract.Output) error {
	pkg, err := zippackage.Open(in)
	if err != nil {
		return err
	}
	r := zippackage.NewReading(pkg, out)
	for _, part := range r.Parts {
		if part.Name == "mimetype" || strings.HasPrefix(part.Name, "META-INF/") {
			r.Take(part)
		}
	}
	if err := r.Finish(); err != nil {
		return err
	}
	return evidence.Unsupported.Faultf("It is a signed container. Its documents were taken out, but its signatures were not read.")
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	pkg, err := zippackage.Open(in)
	if err != nil {
		return evidence.Type{}, false
	}
	mediaType := ofMimetypeMember(pkg)
	if mediaType == "" {
		mediaType = ofContentTypes(pkg)
	}
	return evidence.Type{MediaType: mediaType, Kind: evidence.Other}, mediaType != ""
}

// ofMimetypeMember reads the declaration that OpenDocument began and other formats took up.
func ofMimetypeMember(pkg *zippackage.Package) string {
	mediaType := validType(pkg.Head(pkg.Find("mimetype"), 256))
	if mediaType == "application/zip" {
		return ""
	}
	return mediaType
}

func validType(declared []byte) string {
	mediaType, _, err := mime.ParseMediaType(string(bytes.TrimSpace(declared)))
	if err != nil || !strings.Contains(mediaType, "/") {
		return ""
	}
	return mediaType
}

// ofContentTypes returns the type of the main part of an Open Packaging Conventions file (ECMA-376 Part 2).
// A list of content types alone is not enough, since some libraries add one to every archive that they write.
func ofContentTypes(pkg *zippackage.Package) string {
	main := mainPart(pkg)
	if main == "" {
		return ""
	}
	var byName, byExtension string
	pkg.Peek(pkg.Find("[Content_Types].xml"), func(s *xmlscan.Scanner) {
		for s.NextStart() {
			if strings.EqualFold(string(s.Attr("PartName")), main) {
				byName = validType(s.Attr("ContentType"))
			} else if strings.EqualFold("."+string(s.Attr("Extension")), path.Ext(main)) {
				byExtension = validType(s.Attr("ContentType"))
			}
		}
	})
	if byName != "" {
		return byName
	}
	return byExtension
}

// mainPart returns the name of the first part that the package leads to, other than its properties and signatures.
func mainPart(pkg *zippackage.Package) (name string) {
	pkg.Peek(pkg.Find("_rels/.rels"), func(s *xmlscan.Scanner) {
		for name == "" && s.NextStart() {
			kind := string(s.Attr("Type"))
			describes := strings.Contains(kind, "/package/2006/relationships/") || strings.HasSuffix(kind, "-properties")
			if s.Is("Relationship") && !describes {
				name = path.Join("/", string(s.Attr("Target")))
			}
		}
	})
	return name
}
