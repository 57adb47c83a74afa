// Package xps reads XPS and OpenXPS documents (ECMA-388), which Windows makes when it prints to a file.
package xps

import (
	"bytes"
	"cmp"
	"net/url"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

const (
	contentTypesPart  = "[Content_Types].xml"
	relationshipsPart = "_rels/.rels"
	// maxReferences is as many parts as a package may have.
	maxReferences = 100_000
)

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "xps", Version: 1, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: "application/vnd.ms-xpsdocument", Kind: evidence.Document}
	pkg, err := zippackage.Open(in)
	if err != nil {
		return typ, false
	}
	relationships := pkg.Head(pkg.Find(relationshipsPart), extract.HeadSize)
	if bytes.Contains(relationships, []byte("/oxps/v1.0/fixedrepresentation")) {
		typ.MediaType = "application/oxps"
		return typ, true
	}
	if bytes.Contains(relationships, []byte("/fixedrepresentation")) {
		return typ, true
	}
	// A file that was cut short may have lost its relationships.
	return typ, pkg.Broken() && pkg.Find("Documents/1/Pages/1.fpage") != nil
}

type document struct {
	*zippackage.Reading
	meta       *evidence.Metadata
	properties textwriter.Properties
	fonts      fontCache
}

func read(in *extract.Input, out extract.Output) error {
	pkg, err := zippackage.Open(in)
	if err != nil {
		return err
	}
	d := &document{Reading: zippackage.NewReading(pkg, out), meta: out.Meta()}
	d.Take(d.Find(contentTypesPart))
	for _, sequence := range d.readRelationships() {
		for _, fixedDocument := range d.references(sequence, "DocumentReference") {
			for _, page := range d.references(fixedDocument, "PageContent") {
				d.meta.Pages++
				d.readPage(d.require(page), page)
			}
		}
	}
	for _, part := range d.Parts {
		d.readRemaining(part)
	}
	d.Text.Line(d.properties.Lines())
	return cmp.Or(d.Finish(), d.properties.Err())
}

// resolve returns the name of the part that a link in the part base leads to.
func resolve(base string, link []byte) string {
	link, _, _ = bytes.Cut(link, []byte("#"))
	if bytes.HasPrefix(link, []byte("/")) {
		return path.Clean(string(link))
	}
	return path.Join("/", path.Dir(base), string(link))
}

func (d *document) find(name string) *zippackage.Part {
	unescaped, _ := url.PathUnescape(name)
	return cmp.Or(d.Find(name), d.Find(unescaped))
}

// require returns a part that has yet to be read, and reports one that is lost.
func (d *document) require(name string) *zippackage.Part {
	part := d.find(name)
	if part == nil {
		d.Damage("The package has lost its part %q.", name)
	}
	if d.Taken(part) {
		return nil
	}
	return part
}

// readRelationships reads the package's properties, and returns the names of its sequences of documents.
func (d *document) readRelationships() (sequences []string) {
	var properties string
	d.Scan(d.Find(relationshipsPart), func(s *xmlscan.Scanner) {
		for s.NextStart() && len(sequences) < maxReferences {
			target := resolve("", s.Attr("Target"))
			switch path.Base(string(s.Attr("Type"))) {
			case "fixedrepresentation":
				sequences = append(sequences, target)
			case "core-properties":
				properties = target
			case "thumbnail":
				d.Take(d.find(target))
			}
		}
	})
	d.Scan(d.find(properties), func(s *xmlscan.Scanner) { zippackage.ReadProperties(s, d.meta, &d.properties) })
	return sequences
}

// references returns the Source of each element of one kind in a part.
func (d *document) references(name, element string) (sources []string) {
	d.Scan(d.require(name), func(s *xmlscan.Scanner) {
		for s.NextStart() {
			if !s.Is(element) {
				continue
			}
			if len(sources) == maxReferences {
				d.Damage("The part %q lists more than %d others.", name, maxReferences)
				return
			}
			sources = append(sources, resolve(name, s.Attr("Source")))
		}
	})
	return sources
}

// readRemaining reads a page that no document lists, and passes over the parts that hold no words. The rest become children.
func (d *document) readRemaining(part *zippackage.Part) {
	name := strings.ToLower(part.Name)
	if path.Ext(name) == ".piece" {
		name = path.Dir(name)
	}
	switch path.Ext(name) {
	case ".fpage":
		if !d.Taken(part) {
			d.readPage(part, name)
		}
	case ".rels", ".odttf", ".ttf", ".ttc", ".otf", ".struct", ".frag", ".fdseq", ".fdoc", ".icc", ".icm", ".dict":
		d.Take(part)
	case ".xml":
		// These are print tickets, and a printer's hints on what it may drop from memory.
		if strings.HasSuffix(name, "_pt.xml") || path.Base(name) == "discardcontrol.xml" {
			d.Take(part)
		}
	case ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".wdp", ".jxr":
		if strings.Contains(path.Base(name), "thumbnail") {
			d.Take(part)
		}
		d.MarkInline(part)
	}
}
