package pdfium

import (
	"math"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// correctCodePage mends a font whose Windows codes were read as Mac OS Roman, so
// that "Käfer" became "K‰fer". PDFium does that to a TrueType font that names no
// encoding, and some writers put the same mistake in the font's own map.
func (t *textLayer) correctCodePage() {
	mistaken := map[uint32]bool{}
	for i, r := range t.runes {
		if r >= utf8.RuneSelf && t.misreadLetter(i) {
			mistaken[t.font(i)] = true
		}
	}
	if len(mistaken) == 0 {
		return
	}
	for i, r := range t.runes {
		_, composed := t.accents[i]
		if code, ok := charmap.Macintosh.EncodeRune(r); r >= utf8.RuneSelf && ok && !composed && mistaken[t.font(i)] {
			t.runes[i] = charmap.Windows1252.DecodeByte(code)
		}
	}
}

// misreadLetter reports whether a character inside a word is said to be a sign
// or a capital, while both its code and its glyph are a small accented letter's.
func (t *textLayer) misreadLetter(index int) bool {
	// Windows-1252 has its small accented letters from this code on.
	const firstSmallLetter = 0xe0
	r := t.runes[index]
	code, ok := charmap.Macintosh.EncodeRune(r)
	// A double dagger is as large as a letter, and so proves nothing.
	if !ok || code < firstSmallLetter || unicode.IsLower(r) || r == '‡' {
		return false
	}
	if !unicode.IsLetter(t.at(index-1)) || !unicode.IsLower(t.at(index+1)) {
		return false
	}
	in, textPage := t.page.in, t.page.textPage
	if in.call("FPDFText_GetMatrix", textPage, uint32(index), in.slots) == 0 {
		return false
	}
	placed := in.matrixSlots()
	if placed.b != 0 || in.call("FPDFTextObj_GetFontSize", t.object(index), in.slots) == 0 {
		return false
	}
	em := math.Abs(in.floatSlot(0) * placed.d)
	if in.call("FPDFText_GetCharOrigin", textPage, uint32(index), in.slots, in.slots+8) == 0 {
		return false
	}
	baseline := in.doubleSlot(1)
	glyph := t.glyph(index)
	// In ems. A true accent floats or hangs, a true per mille sign is wider, and
	// a true capital with an accent is taller.
	const highestFoot, lowestTop, highestTop, widest = 0.1, 0.55, 0.8, 0.62
	top := (glyph.Top - baseline) / em
	return (glyph.Bottom-baseline)/em < highestFoot && top > lowestTop && top < highestTop && glyph.Width()/em < widest
}
