// Package htmltext reads the text of HTML as a stream, in bounded memory. It
// keeps what a browser shows, hidden or not, with alt text and form values, and
// leaves out scripts, styles and comments. It also keeps what only Outlook and
// Word show, which they put in conditional comments.
package htmltext

import (
	"bytes"
	"cmp"
	"io"
	"net/url"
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
	// Charset is the character set in which the page was read.
	Charset charset.Choice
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
	// pictures holds the Content-IDs of the pictures that the item's pages show.
	pictures map[string]bool
	openElements
	// frames counts the iframes whose own pages are being read.
	frames int
	// fault is the first loss in any of the item's pages.
	fault error
	// out takes embedded files, and failed is its error.
	out      extract.Output
	embedded int
	failed   error
}

// openElements is what the elements that are open in one page mean for its text.
type openElements struct {
	// preformatted counts those in which line ends are kept.
	preformatted int
	fonts        []fontScope
	lists        []list
	// label is the number of a list's item, until the item has some text.
	label string
}

var converters = sync.Pool{New: func() any { return new(Converter) }}

// NewConverter returns a Converter for the pages of one item. Each file that
// they hold in a data: URL becomes a child of out.
func NewConverter(out extract.Output) *Converter {
	c := converters.Get().(*Converter)
	c.out = out
	c.embedded = 0
	c.pictures = nil
	c.fault = nil
	return c
}

// Fault returns the first loss in the pages converted so far, or nil. Convert
// goes on after a loss, so the caller returns this once it has read the whole item.
func (c *Converter) Fault() error { return c.fault }

// Shows reports whether a page converted so far shows the picture with this Content-ID.
func (c *Converter) Shows(contentID string) bool { return c.pictures[strings.ToLower(contentID)] }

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
		declared = c.prescan(c.head.Bytes())
		r = io.MultiReader(&c.head, r)
	}
	c.decoded.Reset(r, declared)
	c.scanner.Reset(&c.decoded)
	c.text.Reset(w)
	c.info = Info{}
	c.linked = nil
	c.openElements = openElements{}
	c.frames = 0
	c.failed = nil
	c.scan()
	c.info.Charset = c.decoded.Choice()
	return c.info, cmp.Or(c.text.Close(), c.failed, c.scanner.Err())
}

// scan reads c.scanner to its end, or to the first error.
func (c *Converter) scan() {
	c.scanner.AsOffice = true
	for c.text.Err() == nil && c.failed == nil {
		switch c.scanner.Next() {
		case tagscan.Text, tagscan.CharacterData:
			if c.label != "" && len(bytes.TrimSpace(c.scanner.Text)) > 0 {
				c.writeLabel()
			}
			c.text.Add(inFont(c.font(), c.scanner.Text), c.preformatted > 0)
		case tagscan.StartTag:
			c.element(true)
		case tagscan.EndTag:
			c.element(false)
		case tagscan.End:
			c.writeLabel()
			return
		}
	}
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
	tag := atom.Lookup(s.Name)
	c.fault = cmp.Or(c.fault, s.CutTag())
	c.trackFont(tag, start)
	switch tag {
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
		c.embed("src", tag == atom.Img)
		c.picture()
		c.link()
	case atom.Iframe, atom.Object:
		c.text.Break(tagscan.Space)
		c.embed("src", false)
		c.embed("data", false)
		c.frame()
	case atom.A:
		c.link()
		c.embed("href", false)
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
	case atom.Ol, atom.Ul:
		if opens {
			c.writeLabel()
			c.openList(tag == atom.Ol)
		} else if !start {
			c.closeList()
		}
		c.text.Break(tagscan.Line)
	case atom.Li:
		if start {
			c.openItem()
		} else {
			c.writeLabel()
			c.text.Break(tagscan.Line)
		}
	case atom.Div, atom.Tr, atom.Dl, atom.Dt, atom.Dd, atom.Option, atom.Caption,
		atom.Address, atom.Article, atom.Aside, atom.Body, atom.Center, atom.Details, atom.Dialog, atom.Dir,
		atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.Header, atom.Legend, atom.Main,
		atom.Marquee, atom.Menu, atom.Nav, atom.Noframes, atom.Noscript, atom.Section, atom.Summary, atom.Template:
		c.text.Break(tagscan.Line)
	default:
		c.officeElement(opens)
	}
}

// officeElement reads the elements that Word and Outlook add to HTML.
func (c *Converter) officeElement(opens bool) {
	switch string(c.scanner.Name) {
	case "xml":
		// Word's settings are not part of the page.
		if opens {
			c.scanner.SkipRaw()
		}
	case "v:textbox", "v:shape", "v:rect", "v:roundrect", "v:oval":
		c.text.Break(tagscan.Line)
	case "v:textpath":
		// This is the text of WordArt and of watermarks.
		c.attribute("string")
	case "v:imagedata", "v:fill":
		c.picture()
	}
}

// picture notes the Content-ID of the picture that the current tag shows, if it has one.
func (c *Converter) picture() {
	const maxPictures, longestID = 50_000, 1000
	source := bytes.TrimSpace(c.scanner.Attribute("src"))
	if len(source) > longestID || len(c.pictures) == maxPictures {
		return
	}
	id, ok := strings.CutPrefix(strings.ToLower(string(source)), "cid:")
	if !ok {
		return
	}
	if c.pictures == nil {
		c.pictures = map[string]bool{}
	}
	// RFC 2392 wants the id escaped as in a URL, and not every program obeys.
	c.pictures[id] = true
	if unescaped, err := url.PathUnescape(id); err == nil {
		c.pictures[unescaped] = true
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
		c.writeLabel()
		c.text.Break(tagscan.Space)
		c.text.Add(value, false)
		c.text.Break(tagscan.Space)
	}
}

func oneLine(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }
