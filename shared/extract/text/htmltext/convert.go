// Package htmltext reads the text of HTML as a stream, in bounded memory. It
// keeps what a browser shows, hidden or not, with alt text and form values, and
// leaves out scripts, styles and comments.
package htmltext

import (
	"bytes"
	"cmp"
	"io"
	"strings"
	"sync"

	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"custody/shared/extract"
	"custody/shared/extract/internal/tagscan"
	"custody/shared/internal/charset"
)

// Info is what a page says about itself. None of it is written as text.
type Info struct {
	Title, Author, Description, Keywords string
	// Links holds the addresses that the page links to, one a line.
	Links []byte
}

// A Converter keeps its buffers from one page to the next.
type Converter struct {
	head    bytes.Buffer
	decoded charset.Reader
	scanner tagscan.Scanner
	text    tagscan.Layout
	info    Info
	// linked holds the addresses in info.Links.
	linked map[string]bool
	// preformatted counts the open elements in which line ends are kept.
	preformatted int
	// out takes embedded files, and failed is its error.
	out      extract.Output
	embedded int
	failed   error
}

var converters = sync.Pool{New: func() any { return new(Converter) }}

// NewConverter returns a Converter for the pages of one item. Each file that
// they hold in a data: URL becomes a child of out.
func NewConverter(out extract.Output) *Converter {
	c := converters.Get().(*Converter)
	c.out, c.embedded = out, 0
	return c
}

// Release hands c's buffers on to another item.
func (c *Converter) Release() { converters.Put(c) }

// Convert writes the text of the HTML in r to w, and returns the first error
// of either. The declared encoding is the one that came with the bytes
// (unicode.UTF8 for text already decoded). If it is nil, the page's own
// declaration is used. Both are only hints, as for charset.Decode.
func (c *Converter) Convert(w io.Writer, r io.Reader, declared encoding.Encoding) (Info, error) {
	if declared == nil {
		c.head.Reset()
		if _, err := c.head.ReadFrom(io.LimitReader(r, prescanSize)); err != nil {
			return Info{}, err
		}
		declared, r = c.prescan(c.head.Bytes()), io.MultiReader(&c.head, r)
	}
	c.decoded.Reset(r, declared)
	c.scanner.Reset(&c.decoded)
	c.text.Reset(w)
	c.info, c.linked, c.preformatted, c.failed = Info{}, nil, 0, nil
	for c.text.Err() == nil && c.failed == nil {
		switch c.scanner.Next() {
		case tagscan.Text, tagscan.CharacterData:
			c.text.Add(c.scanner.Text, c.preformatted > 0)
		case tagscan.StartTag:
			c.element(true)
		case tagscan.EndTag:
			c.element(false)
		case tagscan.End:
			return c.info, cmp.Or(c.text.Close(), c.scanner.Err())
		}
	}
	return c.info, cmp.Or(c.text.Close(), c.failed)
}

const prescanSize = 8 << 10

// prescan finds the encoding that a meta element or an XML declaration names.
func (c *Converter) prescan(head []byte) encoding.Encoding {
	c.scanner.Reset(bytes.NewReader(head))
	for token := c.scanner.Next(); token != tagscan.End; token = c.scanner.Next() {
		if token != tagscan.StartTag || string(c.scanner.Name) != "meta" {
			continue
		}
		enc := charset.Lookup(string(c.scanner.Attribute("charset")))
		if enc == nil {
			enc = charset.OfMediaType(string(c.scanner.Attribute("content")))
		}
		if enc == charset.CodePage(1200) || enc == charset.CodePage(1201) {
			// It was just read as ASCII, so it cannot be wide.
			return unicode.UTF8
		} else if enc != nil {
			return enc
		}
	}
	return tagscan.DeclaredEncoding(head)
}

func (c *Converter) element(start bool) {
	s := &c.scanner
	opens := start && !s.SelfClosing
	switch tag := atom.Lookup(s.Name); tag {
	case atom.Script, atom.Style:
		if opens {
			s.SkipRaw()
		}
	case atom.Title:
		c.text.Break(tagscan.Line)
		if opens && c.info.Title == "" {
			c.info.Title = c.title()
		}
	case atom.Meta:
		c.meta()
	case atom.Br:
		c.text.NewLine()
	case atom.Pre, atom.Textarea, atom.Listing, atom.Xmp, atom.Plaintext:
		c.text.Break(tagscan.Line)
		if opens {
			c.preformatted++
		} else if !start && c.preformatted > 0 {
			c.preformatted--
		}
	case atom.Img, atom.Area, atom.Embed:
		c.attribute("alt")
		c.embed("src")
		c.link()
	case atom.Iframe, atom.Object:
		c.text.Break(tagscan.Space)
		c.embed("src")
		c.embed("data")
	case atom.A:
		c.link()
		c.embed("href")
	case atom.Input:
		c.attribute("alt")
		c.attribute("value")
	case atom.Optgroup:
		c.attribute("label")
	case atom.Td, atom.Th:
		c.text.Break(tagscan.Cell)
	case atom.Button, atom.Label, atom.Select, atom.Rt, atom.Svg:
		c.text.Break(tagscan.Space)
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Blockquote, atom.Table, atom.Hr:
		c.text.Break(tagscan.Paragraph)
	case atom.Div, atom.Tr, atom.Li, atom.Ul, atom.Ol, atom.Dl, atom.Dt, atom.Dd, atom.Option, atom.Caption,
		atom.Address, atom.Article, atom.Aside, atom.Body, atom.Center, atom.Details, atom.Dialog, atom.Dir,
		atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.Header, atom.Legend, atom.Main,
		atom.Marquee, atom.Menu, atom.Nav, atom.Noframes, atom.Noscript, atom.Section, atom.Summary, atom.Template:
		c.text.Break(tagscan.Line)
	default:
		// Word's settings, in an xml island, are not part of the page.
		if opens && string(s.Name) == "xml" {
			s.SkipRaw()
		}
	}
}

// title reads up to the next tag, so that a title left open cannot swallow the page.
func (c *Converter) title() string {
	if !c.scanner.AtText() || c.scanner.Next() != tagscan.Text {
		return ""
	}
	return oneLine(c.scanner.Text)
}

func (c *Converter) meta() {
	var field *string
	switch name := c.scanner.Attribute("name"); {
	case bytes.EqualFold(name, []byte("author")), bytes.EqualFold(name, []byte("dc.creator")):
		field = &c.info.Author
	case bytes.EqualFold(name, []byte("description")):
		field = &c.info.Description
	case bytes.EqualFold(name, []byte("keywords")):
		field = &c.info.Keywords
	}
	if field != nil && *field == "" {
		*field = oneLine(c.scanner.Attribute("content"))
	}
}

func (c *Converter) attribute(name string) {
	if name == "value" && bytes.EqualFold(c.scanner.Attribute("type"), []byte("hidden")) && tagscan.Opaque(c.scanner.Attribute(name)) {
		return
	}
	if value := c.scanner.Attribute(name); len(value) > 0 {
		c.text.Break(tagscan.Space)
		c.text.Add(value, false)
		c.text.Break(tagscan.Space)
	}
}

func oneLine(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }
