package rtf

import (
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/charset"
)

// A decoder holds what turns the document's bytes into characters.
type decoder struct {
	codePage, defaultFont int
	// fonts holds the code page of each font that has one of its own.
	fonts       map[int]int
	symbolFonts map[int]*symbolfont.Font
	// fontName is that of the font table's current entry.
	fontName []byte

	// pending is text in the current font that awaits decoding: the two bytes of
	// one character may come as two tokens.
	pending, scratch []byte
	activePage       int
	active           *encoding.Decoder
	activeName       string
	highSurrogate    rune
}

// encoded takes text in the current font's code page.
func (p *parser) encoded(text []byte) {
	if len(p.pending) == 0 && p.symbolFont() == nil && !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }) {
		p.write(text)
		return
	}
	p.pending = append(p.pending, text...)
	if len(p.pending) > 4<<10 {
		p.decodePending(false)
	}
}

func (p *parser) currentFont() int {
	if p.font == noFont {
		return p.defaultFont
	}
	return p.font
}

// symbolFont returns the current font if it is a symbol font and the text is drawn in it.
func (p *parser) symbolFont() *symbolfont.Font {
	if p.destination != body || p.html {
		return nil
	}
	return p.symbolFonts[p.currentFont()]
}

func (p *parser) decodePending(all bool) {
	if len(p.pending) == 0 {
		return
	}
	if font := p.symbolFont(); font != nil {
		p.write(font.Convert(ole.Data(p.pending).AppendNarrow(nil)))
		p.pending = p.pending[:0]
		return
	}
	page, ok := p.fonts[p.currentFont()]
	if !ok || p.destination == htmlTag || p.destination == title || p.destination == author {
		page = p.codePage
	}
	if p.active == nil || page != p.activePage {
		enc := charset.CodePage(page)
		// Some writers declare UTF-16 when they mean that they use \u.
		if enc == nil || page == 1200 || page == 1201 {
			enc = charmap.Windows1252
		}
		p.activePage = page
		p.active = enc.NewDecoder()
		p.activeName = charset.Name(enc)
	}
	if meta := p.out.Meta(); meta.Charset == "" && p.destination == body {
		meta.Charset = p.activeName
		meta.CharsetGuessed = charset.CodePage(page) == nil
	}
	p.scratch = slices.Grow(p.scratch[:0], utf8.UTFMax*len(p.pending))
	written, used, _ := p.active.Transform(p.scratch[:cap(p.scratch)], p.pending, all)
	p.write(p.scratch[:written])
	if all || used == 0 {
		used = len(p.pending)
	}
	p.pending = append(p.pending[:0], p.pending[used:]...)
}

// unicode takes the number of a \u, which is a signed UTF-16 unit.
func (p *parser) unicode(r rune) {
	p.ignore = p.fallback
	if r < 0 {
		r += 1 << 16
	}
	high := p.highSurrogate
	p.highSurrogate = 0
	switch {
	case r >= 0xd800 && r < 0xdc00:
		p.highSurrogate = r
	case utf16.IsSurrogate(r):
		p.writeRune(utf16.DecodeRune(high, r))
	case p.destination == levelText:
		p.writeRune(r)
	case r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029':
		p.endLine()
	case r >= ' ' || r == '\t':
		p.writeRune(p.symbolFont().Rune(r))
	}
}
