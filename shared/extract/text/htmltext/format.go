package htmltext

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/tagscan"
	"custody/shared/internal/charset"
)

// Format returns the reader of HTML files.
func Format() extract.Format {
	return extract.Format{Name: "html", Version: 2, Sniff: sniff, Read: func(in *extract.Input, out extract.Output) error {
		c := NewConverter(out)
		defer c.Release()
		info, err := c.Convert(out, in.Stream(), charset.OfMediaType(in.Declared))
		meta := out.Meta()
		meta.Title = info.Title
		meta.Author = info.Author
		meta.Charset = info.Charset.Name
		meta.CharsetGuessed = info.Charset.Guessed
		for _, line := range [...]string{info.Title, info.Description, info.Keywords, string(bytes.TrimSpace(info.Links))} {
			if line != "" {
				out.WriteString("\n" + line + "\n")
			}
		}
		return cmp.Or(err, c.Fault())
	}}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	page := evidence.Type{MediaType: "text/html", Kind: evidence.Document}
	head := bytes.TrimSpace(charset.Narrow(in.Head))
	suffix := strings.ToLower(path.Ext(in.Name))
	labelled := suffix == ".html" || suffix == ".htm" || suffix == ".xhtml" || strings.HasPrefix(in.Declared, "text/html")
	if !labelled && !bytes.HasPrefix(head, []byte("<")) || !charset.IsText(in.Head) {
		return page, false
	}
	if bytes.HasPrefix(bytes.ToLower(head[:min(len(head), 20)]), []byte("<!doctype html")) {
		return page, true
	}
	// A fragment is HTML unless something says that it is XML or text.
	fragment := !bytes.HasPrefix(head, []byte("<?xml")) && suffix != ".xml" && suffix != ".txt" && suffix != ".md"
	s := tagscan.Of(head)
	for token := s.Next(); token != tagscan.End; token = s.Next() {
		if token != tagscan.StartTag {
			continue
		}
		switch atom.Lookup(s.Name) {
		case atom.Html:
			return page, true
		case atom.Head, atom.Body, atom.Meta, atom.Title, atom.Link, atom.Base, atom.Script, atom.Style, atom.Div, atom.P, atom.Br,
			atom.Table, atom.H1, atom.H2, atom.H3, atom.Pre, atom.Span, atom.Font, atom.Center, atom.A, atom.B, atom.Img, atom.Ul:
			return page, labelled || fragment
		}
		if !labelled {
			return page, false
		}
	}
	return page, labelled && bytes.HasPrefix(head, []byte("<!--"))
}

// embed reports the file in an attribute of the current tag, if there is one.
// Inline is set for a picture that the page shows.
func (c *Converter) embed(attribute string, inline bool) {
	if c.failed != nil {
		return
	}
	mediaType, data, ok := tagscan.DataURL(c.scanner.Attribute(attribute))
	if !ok {
		return
	}
	c.embedded++
	name := "embedded-" + strconv.Itoa(c.embedded)
	c.failed = c.out.Child(extract.Child{Locator: name, Path: name, Declared: mediaType, Inline: inline}, func(w io.Writer) error {
		return cmp.Or(c.scanner.CutTag(), tagscan.WriteBase64(w, data))
	})
}
