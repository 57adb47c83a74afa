package convert

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"

	// These are the pictures that a page may show.
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"custody/shared/backend/store"
	"custody/shared/internal/charset"
)

// web lays out an HTML file, or its text if the page would lack some of that.
func (s *Source) web(ctx context.Context, text string) (*Result, error) {
	if s.Content.Size() > maxMail {
		return s.text(ctx, text)
	}
	data, err := io.ReadAll(store.Stream(s.Content))
	if err != nil {
		return nil, err
	}
	page := sanitise(charset.Decode(data, charset.Lookup(s.Item.Charset)), s.inlineData)
	if !page.says(text) {
		return s.text(ctx, text)
	}
	path, err := s.html(ctx, page.markup.String())
	return &Result{Path: path, Shown: text}, err
}

// html lays out markup that names nothing outside itself.
func (s *Source) html(ctx context.Context, body string) (string, error) {
	const start = `<!DOCTYPE html><html><head><meta http-equiv="content-type" content="text/html; charset=utf-8"><style>
@page { size: 8.5in 11in; margin: 0.75in } body, p, td, th { font-family: "Liberation Sans", sans-serif; font-size: 10.5pt }
p { margin-top: 0; margin-bottom: 0.08in }</style></head><body>`
	return s.libreOffice(ctx, officeFormat{extension: "html", filter: "HTML (StarWriter)"}, func(w io.Writer) error {
		_, err := io.WriteString(w, start+body+"</body></html>")
		return err
	})
}

// inlineData returns the bytes of a data: address, if they may be shown.
func (s *Source) inlineData(address string) []byte {
	_, encoded, found := strings.Cut(address, ";base64,")
	if !found || !strings.HasPrefix(address, "data:") || len(s.Layout.Hidden) > 0 {
		return nil
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	return data
}

// A safePage is HTML written again from a list of what is allowed. It holds no
// address, so there is nothing to fetch, and no width or style that could hide text.
type safePage struct {
	markup strings.Builder
	// letters has the letters and digits of the text, and of the addresses that were left out.
	letters, omitted strings.Builder
	picture          func(address string) []byte
}

func sanitise(source string, picture func(address string) []byte) *safePage {
	page := &safePage{picture: picture}
	// A source that cannot be parsed gives an empty page, which says nothing.
	if root, err := html.Parse(strings.NewReader(source)); err == nil {
		page.children(root, false)
	}
	return page
}

// says reports whether the page has every word of a text.
func (p *safePage) says(text string) bool {
	have := p.letters.String() + " " + p.omitted.String()
	at := 0
	searched := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), notInWord) {
		// Most words come in order. Short ones may be the numbers of a list.
		if strings.HasPrefix(have[at:], word) {
			at += len(word)
			continue
		}
		if len(word) < 3 || searched[word] {
			continue
		}
		searched[word] = true
		if next := strings.Index(have[at:], word); next >= 0 && next < 100 {
			at += next + len(word)
		} else if !strings.Contains(have, word) {
			return false
		}
	}
	return p.markup.Len() > 0
}

func notInWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func lettersOf(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), notInWord), "")
}

// children writes what is inside a node. Flat is set within a table that is not kept as one.
func (p *safePage) children(parent *html.Node, flat bool) {
	for node := range parent.ChildNodes() {
		switch node.Type {
		case html.TextNode:
			p.text(node.Data)
		case html.ElementNode:
			p.element(node, flat)
		}
	}
}

func (p *safePage) text(text string) {
	p.markup.WriteString(html.EscapeString(text))
	p.letters.WriteString(lettersOf(text))
}

func (p *safePage) element(node *html.Node, flat bool) {
	name := node.Data
	switch name {
	case "script", "style":
		return
	case "img":
		p.image(node)
		return
	case "br", "hr":
		fmt.Fprintf(&p.markup, "<%s>", name)
		return
	case "input":
		p.text(" " + attributeOf(node, "value") + " ")
		return
	case "a":
		p.omitted.WriteString(lettersOf(attributeOf(node, "href")))
		name = "u"
	case "table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption":
		if name == "table" {
			flat = onlyArranges(node)
		}
		if flat {
			name = "div"
		}
	case "title", "section", "article", "header", "footer", "nav", "aside", "main", "figure", "option":
		name = "div"
	case "p", "div", "span", "b", "strong", "i", "em", "u", "s", "strike", "del", "ins", "sub", "sup", "font", "center", "pre", "code", "tt",
		"blockquote", "ul", "ol", "li", "dl", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6":
	default:
		p.children(node, flat)
		return
	}
	fmt.Fprintf(&p.markup, "<%s%s>", name, safeAttributes(node))
	p.children(node, flat)
	fmt.Fprintf(&p.markup, "</%s>", name)
}

// onlyArranges reports whether a table holds others, as a newsletter's does.
// LibreOffice cuts such tables off at the page's edge.
func onlyArranges(table *html.Node) bool {
	for node := range table.Descendants() {
		if node.Type == html.ElementNode && node.Data == "table" {
			return true
		}
	}
	return false
}

func (p *safePage) image(node *html.Node) {
	// The page's text area, in CSS pixels.
	const widest, tallest = 640, 860
	data := p.picture(strings.TrimSpace(attributeOf(node, "src")))
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || config.Width == 0 || config.Height == 0 {
		p.text(" [" + strings.TrimSpace("picture not shown "+attributeOf(node, "alt")) + "] ")
		return
	}
	p.omitted.WriteString(lettersOf(attributeOf(node, "alt")))
	width := config.Width
	if asked, err := strconv.Atoi(attributeOf(node, "width")); err == nil && asked > 0 {
		width = asked
	}
	width = max(1, min(width, widest, tallest*config.Width/config.Height))
	fmt.Fprintf(&p.markup, `<img width="%d" height="%d" src="data:image/%s;base64,%s">`,
		width, max(1, width*config.Height/config.Width), format, base64.StdEncoding.EncodeToString(data))
}

func attributeOf(node *html.Node, name string) string {
	if i := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return node.Attr[i].Val
	}
	return ""
}
