// Package odf reads OpenDocument texts, spreadsheets, presentations and drawings,
// as ZIP packages or as flat XML.
package odf

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/pagecount"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

const (
	typePrefix = "application/vnd.oasis.opendocument."
	// oldTypePrefix begins the types of OpenOffice.org 1 and StarOffice 6 and 7.
	oldTypePrefix = "application/vnd.sun.xml."
	manifestPart  = "META-INF/manifest.xml"
)

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "odf", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	var mediaType string
	if pkg, err := zippackage.Open(in); err == nil {
		mediaType = string(bytes.TrimSpace(pkg.Head(pkg.Find("mimetype"), 128)))
		if mediaType == "" && pkg.Find("content.xml") != nil {
			mediaType = firstAttr(pkg.Head(pkg.Find(manifestPart), 1<<20), "file-entry", 2, "media-type")
		}
	} else if bytes.Contains(in.Head[:min(len(in.Head), 512)], []byte("<office:document")) {
		mediaType = firstAttr(in.Head, "document", 1, "mimetype")
	}
	variant, ok := strings.CutPrefix(mediaType, typePrefix)
	if !ok {
		variant, ok = strings.CutPrefix(mediaType, oldTypePrefix)
	}
	typ := evidence.Type{MediaType: mediaType, Kind: evidence.Document}
	switch {
	case strings.HasPrefix(variant, "spreadsheet"), strings.HasPrefix(variant, "calc"):
		typ.Kind = evidence.Spreadsheet
	case strings.HasPrefix(variant, "presentation"), strings.HasPrefix(variant, "impress"):
		typ.Kind = evidence.Presentation
	}
	return typ, ok
}

// firstAttr returns the first value of an attribute that is one of our media types.
func firstAttr(head []byte, element string, depth int, name string) (mediaType string) {
	// The head of a document is never a whole one.
	_ = xmlscan.Scan(bytes.NewReader(head), func(s *xmlscan.Scanner) {
		for mediaType == "" && s.NextStart() {
			value := string(s.Attr(name))
			isOurs := strings.HasPrefix(value, typePrefix) || strings.HasPrefix(value, oldTypePrefix)
			// The manifest lists embedded objects too, and the document itself is "/".
			if isOurs && s.Is(element) && s.Depth == depth && len(s.Attr("full-path")) <= len("/") {
				mediaType = value
			}
		}
	})
	return mediaType
}

func read(in *extract.Input, out extract.Output) error {
	pkg, err := zippackage.Open(in)
	if err != nil {
		return readFlat(in, out)
	}
	r := zippackage.NewReading(pkg, out)
	encrypted := false
	r.Scan(r.Find(manifestPart), func(s *xmlscan.Scanner) {
		for s.NextStart() {
			encrypted = encrypted || s.Is("encryption-data")
		}
	})
	if encrypted {
		out.Meta().PasswordProtected = true
		return evidence.Encrypted.Faultf("It is encrypted, and passwords are not tried on OpenDocument files.")
	}
	if r.Find("content.xml") == nil {
		r.Damage("The package has lost its content.")
	}
	w := &walker{out: out, text: r.Text, styles: newStyles()}
	w.showsPicture = func(name string) { r.MarkInline(r.Find(name)) }
	// The content needs the styles, but the headers and footers beside them are written after it.
	r.Peek(r.Find("styles.xml"), w.styles.readAll)
	for _, name := range []string{"meta.xml", "content.xml", "styles.xml"} {
		r.Scan(r.Find(name), w.walk)
	}
	w.checkPageCount()
	// Charts, formulas and other documents are embedded as folders of the same parts.
	w.embedded = true
	for _, part := range r.Parts {
		folder, name := path.Split(part.Name)
		switch {
		case r.Taken(part) || r.Find(part.Name) != part:
		case isPlumbing(r.Package, part):
			r.Take(part)
		case (name == "content.xml" || name == "styles.xml" || name == "meta.xml") && r.Find(folder+"content.xml") != nil:
			w.styles = newStyles()
			r.Peek(r.Find(folder+"styles.xml"), w.styles.readAll)
			r.Scan(part, w.walk)
		}
	}
	w.text.Line(w.properties.Lines())
	return cmp.Or(w.stopped, r.Finish(), w.properties.Err())
}

// isPlumbing reports whether a part holds only settings or a preview.
func isPlumbing(pkg *zippackage.Package, part *zippackage.Part) bool {
	if object, ok := strings.CutPrefix(part.Name, "ObjectReplacements/"); ok {
		return pkg.Find(object+"/content.xml") != nil
	}
	// Impress keeps a picture of each table, whose words are in the content too.
	if preview, _ := path.Match("Pictures/TablePreview*.svm", part.Name); preview {
		return true
	}
	switch path.Base(part.Name) {
	case "mimetype", "settings.xml", "manifest.rdf", "layout-cache":
		return true
	}
	return part.Name == "Thumbnails/thumbnail.png" || strings.Contains(part.Name, "Configurations2/") && part.Size == 0
}

func readFlat(in *extract.Input, out extract.Output) error {
	w := &walker{out: out, text: textwriter.New(out), styles: newStyles(), showsPicture: func(string) {}}
	damage := xmlscan.Scan(in.Stream(), w.walk)
	w.checkPageCount()
	w.text.Line(w.properties.Lines())
	switch err := cmp.Or(w.stopped, w.text.Close()); {
	case err != nil:
		return err
	case errors.Is(damage, xmlscan.ErrTooLong):
		return evidence.Limit.Faultf("In the document, %v.", damage)
	case damage != nil:
		return evidence.Corrupt.Faultf("The document's XML is malformed or cut short.")
	}
	return w.properties.Err()
}

func (w *walker) checkPageCount() {
	if meta := w.out.Meta(); meta.Kind == evidence.Document {
		meta.Pages = pagecount.Plausible(meta.Pages, pagecount.Body{Bytes: w.text.Written()})
	}
}
