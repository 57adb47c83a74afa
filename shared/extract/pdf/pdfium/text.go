package pdfium

import (
	"encoding/binary"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Hyphen stands in Text for a hyphen at a line's end. No line end follows it.
const Hyphen = '\ufffe'

// removed takes the place of a character that has become part of another.
const removed = -1

// A textLayer is a page's characters, with PDFium's known mistakes corrected.
// Corrections keep every character at PDFium's own index, so that it can still
// be asked where that character lies.
type textLayer struct {
	page  *Page
	runes []rune
	// missedSpaces lists, in order, each character before which a space belongs.
	missedSpaces []int
	// accents gives, for a letter, the accent that was drawn apart from it.
	accents map[int]int
	// cells holds the cells that have been asked for.
	cells []Box
}

// layer gathers the page's text, unless that has been done since the page last changed.
func (p *Page) layer() *textLayer {
	if p.text != nil {
		return p.text
	}
	t := &textLayer{page: p, runes: p.runes()}
	t.convertSymbols()
	t.joinAccents()
	t.correctCodePage()
	t.orderLigatures()
	t.joinColumns()
	t.findMissedSpaces()
	p.text = t
	return t
}

// characters returns the number of PDFium's characters on the page.
func (p *Page) characters() uint32 {
	if p.textPage == 0 {
		// The survey makes text without glyphs visible to PDFium, so it comes first.
		p.Marks()
		p.textPage = p.in.call("FPDFText_LoadPage", p.handle)
	}
	return p.in.count("FPDFText_CountChars", p.textPage)
}

func (p *Page) closeText() {
	if p.textPage != 0 {
		p.in.call("FPDFText_ClosePage", p.textPage)
	}
	p.textPage = 0
	p.text = nil
}

// runes returns one rune for each of PDFium's characters.
func (p *Page) runes() []rune {
	in := p.in
	count := p.characters()
	if count == 0 {
		return nil
	}
	// A character may take two units of UTF-16, and a NUL follows.
	in.reserve(4*count + 2)
	length := in.count("FPDFText_GetText", p.textPage, 0, count, in.scratch)
	runes := make([]rune, count)
	if units := in.view(in.scratch, 2*length); len(units) == 2*int(count+1) {
		for i := range runes {
			runes[i] = rune(binary.LittleEndian.Uint16(units[2*i:]))
		}
	} else {
		// PDFium has left out a control character, so the indexes no longer match.
		for i := range count {
			runes[i] = rune(in.call("FPDFText_GetUnicode", p.textPage, i))
		}
	}
	for i, r := range runes {
		switch {
		case r == Hyphen || r == '\x02':
			runes[i] = 0
			if p.is("FPDFText_IsHyphen", i) {
				runes[i] = Hyphen
			}
		case i > 0 && utf16.IsSurrogate(r):
			if whole := utf16.DecodeRune(runes[i-1], r); whole != unicode.ReplacementChar {
				runes[i-1] = whole
				runes[i] = removed
			}
		}
	}
	return runes
}

// is asks one of PDFium's questions about a character.
func (p *Page) is(question string, index int) bool {
	return p.in.call(question, p.textPage, uint32(index)) == 1
}

// at returns a character, or a space for an index beyond either end.
func (t *textLayer) at(index int) rune {
	if index < 0 || index >= len(t.runes) {
		return ' '
	}
	return t.runes[index]
}

// cell returns the box that has a character's advance and its font's height.
func (t *textLayer) cell(index int) Box {
	if t.cells == nil {
		t.cells = make([]Box, len(t.runes))
	}
	in := t.page.in
	if t.cells[index] == (Box{}) && in.call("FPDFText_GetLooseCharBox", t.page.textPage, uint32(index), in.slots) != 0 {
		t.cells[index] = Box{Left: in.floatSlot(0), Top: in.floatSlot(1), Right: in.floatSlot(2), Bottom: in.floatSlot(3)}
	}
	return t.cells[index]
}

// glyph returns the box that is tight around a character's glyph.
func (t *textLayer) glyph(index int) Box {
	in := t.page.in
	if in.call("FPDFText_GetCharBox", t.page.textPage, uint32(index), in.slots, in.slots+8, in.slots+16, in.slots+24) == 0 {
		return Box{}
	}
	return Box{Left: in.doubleSlot(0), Right: in.doubleSlot(1), Bottom: in.doubleSlot(2), Top: in.doubleSlot(3)}
}

// object returns the text object that draws a character.
func (t *textLayer) object(index int) uint32 {
	return t.page.in.call("FPDFText_GetTextObject", t.page.textPage, uint32(index))
}

func (t *textLayer) font(index int) uint32 {
	return t.page.in.call("FPDFTextObj_GetFont", t.object(index))
}

// Text returns the page's text in UTF-8, for the caller to use or change. Lines
// end in CR LF, or else in Hyphen.
func (p *Page) Text() []byte {
	t := p.layer()
	text := make([]byte, 0, len(t.runes)+len(t.missedSpaces))
	missed := t.missedSpaces
	for i, r := range t.runes {
		if len(missed) > 0 && missed[0] == i {
			text = append(text, ' ')
			missed = missed[1:]
		}
		if r > 0 && (r < utf8.RuneSelf || !unicode.IsControl(r)) {
			text = utf8.AppendRune(text, r)
		}
	}
	return text
}

// LettersIn counts the letters and digits that lie in a box, up to limit.
func (p *Page) LettersIn(box Box, limit int) int {
	t := p.layer()
	count := 0
	for i := 0; i < len(t.runes) && count < limit; i++ {
		if r := t.runes[i]; (unicode.IsLetter(r) || unicode.IsNumber(r)) && box.HoldsCentreOf(t.cell(i)) {
			count++
		}
	}
	return count
}

// Garbled reports whether the page has words with glyphs whose font does not
// say what they mean. For such a glyph, Text holds the font's own code or nothing.
// A bullet or a sign from another font than the word beside it does not count.
func (p *Page) Garbled() bool {
	const shortestWord = 3
	type run struct {
		length          int
		unknown, varied bool
	}
	t := p.layer()
	var word run
	var glyphs, unknownGlyphs int
	for i, r := range t.runes {
		if r == removed {
			continue
		}
		if r == ' ' || r == '\t' || r == '\n' || r == '\r' && t.at(i+1) == '\n' {
			word = run{}
			continue
		}
		glyphs++
		unknown := meaningless(r) || p.is("FPDFText_HasUnicodeMapError", i)
		if unknown {
			unknownGlyphs++
		} else if !unicode.IsLetter(r) {
			word = run{}
			continue
		}
		if (unknown || word.unknown) && word.length > 0 && t.font(i) != t.font(i-1) {
			word = run{}
		}
		// One glyph that is repeated is a rule or a row of dots.
		word.varied = word.varied || word.length > 0 && r != t.runes[i-1]
		word.unknown = word.unknown || unknown
		word.length++
		if word.unknown && word.varied && word.length >= shortestWord {
			return true
		}
	}
	return 2*unknownGlyphs > glyphs
}

// meaningless reports whether a font that maps a glyph to r has said nothing about it.
func meaningless(r rune) bool {
	// Symbol fonts keep their bullets and the pieces of tall brackets in these private ranges.
	// Where such a font is not one that we know, its letters may be any script's.
	if r >= 0xf041 && r <= 0xf05a || r >= 0xf061 && r <= 0xf07a {
		return true
	}
	if r >= 0xf000 && r <= 0xf0ff || r >= 0xf8e5 && r <= 0xf8ff {
		return false
	}
	return unicode.IsControl(r) || r == unicode.ReplacementChar || r >= 0xe000 && unicode.Is(unicode.Co, r)
}
