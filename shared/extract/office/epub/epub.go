// Package epub reads electronic books in EPUB 2 and 3.
package epub

import (
	"bytes"
	"cmp"
	"io"
	"net/url"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
	"custody/shared/extract/text/htmltext"
)

const (
	mediaType     = "application/epub+zip"
	packageType   = "application/oebps-package+xml"
	containerPart = "META-INF/container.xml"
	// maxItems is as many parts as a package may have.
	maxItems = 100_000
)

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "epub", Version: 1, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: mediaType, Kind: evidence.Document}
	pkg, err := zippackage.Open(in)
	if err != nil {
		return typ, false
	}
	declared := string(bytes.TrimSpace(pkg.Head(pkg.Find("mimetype"), 128)))
	return typ, declared == mediaType || bytes.Contains(pkg.Head(pkg.Find(containerPart), extract.HeadSize), []byte(packageType))
}

type book struct {
	*zippackage.Reading
	out        extract.Output
	html       *htmltext.Converter
	properties textwriter.Properties
	// encrypted holds the parts that META-INF/encryption.xml lists.
	encrypted map[*zippackage.Part]bool
	// locked is set if one of those is a chapter.
	locked bool
}

// An item is an entry of the package document's manifest.
type item struct {
	name, mediaType string
}

func read(in *extract.Input, out extract.Output) error {
	pkg, err := zippackage.Open(in)
	if err != nil {
		return err
	}
	b := &book{Reading: zippackage.NewReading(pkg, out), out: out, encrypted: map[*zippackage.Part]bool{}}
	b.html = htmltext.NewConverter(out)
	defer b.html.Release()
	b.Take(b.Find("mimetype"))
	b.Scan(b.Find("META-INF/encryption.xml"), b.readEncryption)
	for _, name := range b.packageDocuments() {
		b.readPackage(name)
	}
	// These are chapters that no manifest lists, or whose manifest is lost.
	for _, part := range b.Parts {
		if extension := strings.ToLower(path.Ext(part.Name)); extension == ".xhtml" || extension == ".html" || extension == ".htm" {
			b.readChapter(part)
		}
	}
	b.Text.Line(b.properties.Lines())
	err = b.Finish()
	if b.locked && (err == nil || b.Damaged()) {
		return evidence.Encrypted.Faultf("It is protected by rights management; no password opens it.")
	}
	return cmp.Or(err, b.html.Fault(), b.properties.Err())
}

// resolve returns the name of the part that a link in the part base leads to.
func resolve(base string, link []byte) string {
	name, err := url.PathUnescape(string(link))
	if err != nil {
		name = string(link)
	}
	return path.Join(path.Dir(base), name)
}

func (b *book) readEncryption(s *xmlscan.Scanner) {
	for s.NextStart() {
		if s.Is("CipherReference") {
			b.encrypted[b.Find(resolve("", s.Attr("URI")))] = true
		}
	}
}

func (b *book) packageDocuments() (names []string) {
	b.Scan(b.Find(containerPart), func(s *xmlscan.Scanner) {
		for s.NextStart() && len(names) < maxItems {
			if s.Is("rootfile") && string(s.Attr("media-type")) == packageType {
				names = append(names, resolve("", s.Attr("full-path")))
			}
		}
	})
	if len(names) == 0 {
		b.Damage("The book has lost the list of its chapters.")
	}
	return names
}

// readPackage reads a package document, the chapters in the order of its spine, and then its other items.
func (b *book) readPackage(name string) {
	part := b.Find(name)
	if part == nil {
		b.Damage("The book has lost the list of its chapters.")
		return
	}
	if b.Taken(part) {
		return
	}
	var manifest []item
	var spine []string
	byID := map[string]item{}
	b.Scan(part, func(s *xmlscan.Scanner) {
		for s.NextStart() {
			switch {
			case s.Is("item") && len(manifest) < maxItems:
				entry := item{name: resolve(name, s.Attr("href")), mediaType: string(s.Attr("media-type"))}
				manifest = append(manifest, entry)
				byID[string(s.Attr("id"))] = entry
			case s.Is("itemref") && len(spine) < maxItems:
				spine = append(spine, string(s.Attr("idref")))
			default:
				b.readProperty(s)
			}
		}
	})
	for _, id := range spine {
		if b.Find(byID[id].name) == nil {
			b.Damage("The book has lost a chapter that it lists.")
		}
		b.readItem(byID[id])
	}
	for _, entry := range manifest {
		b.readItem(entry)
	}
}

func (b *book) readProperty(s *xmlscan.Scanner) {
	meta := b.out.Meta()
	content := func() string { return string(bytes.TrimSpace(s.Content(nil))) }
	switch string(s.Name) {
	case "title":
		meta.Title = cmp.Or(meta.Title, content())
	case "creator":
		name := content()
		if meta.Author == "" {
			meta.Author = name
		} else {
			b.properties.Add("Author", name)
		}
	case "date":
		meta.Created = cmp.Or(meta.Created, xmlscan.Time(content()))
	case "subject":
		b.properties.Add(textwriter.Subject, content())
	case "description":
		b.properties.Add(textwriter.Comments, content())
	case "publisher":
		b.properties.Add("Publisher", content())
	case "meta":
		if string(s.Attr("property")) == "dcterms:modified" {
			meta.Modified = xmlscan.Time(content())
		}
	}
}

// readItem reads a chapter and passes over styles, fonts and the table of contents. Anything else becomes a child.
func (b *book) readItem(entry item) {
	part := b.Find(entry.name)
	switch {
	case part == nil:
	case strings.Contains(entry.mediaType, "html"), entry.mediaType == "application/x-dtbook+xml":
		b.readChapter(part)
	case strings.HasPrefix(entry.mediaType, "image/"):
		b.MarkInline(part)
	case entry.mediaType == "text/css", entry.mediaType == "application/x-dtbncx+xml",
		strings.Contains(entry.mediaType, "font"), strings.Contains(entry.mediaType, "opentype"):
		b.Take(part)
	}
}

func (b *book) readChapter(part *zippackage.Part) {
	switch {
	case b.Taken(part):
	case b.encrypted[part]:
		b.Take(part)
		b.locked = true
	default:
		b.Stream(part, func(r io.Reader) error {
			info, err := b.html.Convert(chapterText{b.Text}, r, nil)
			b.Text.Line(bytes.TrimSpace(info.Links))
			return err
		})
	}
}

// chapterText adds the converter's lines to the book's text.
type chapterText struct{ to *textwriter.Writer }

func (c chapterText) Write(text []byte) (int, error) {
	line, ended := bytes.CutSuffix(text, []byte("\n"))
	c.to.Text(line)
	if ended {
		c.to.Gap(textwriter.Line)
	}
	return len(text), c.to.Err()
}
