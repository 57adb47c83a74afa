package pdfium

import (
	"strings"

	"custody/shared/extract/internal/symbolfont"
)

// convertSymbols gives the signs of Symbol, Wingdings and their like. Word and
// others map each such glyph to a private character, which no search would find.
func (t *textLayer) convertSymbols() {
	const firstPrivate, lastPrivate = 0xf020, 0xf0ff
	fonts := map[uint32]*symbolfont.Font{}
	for i, r := range t.runes {
		if r < firstPrivate || r > lastPrivate {
			continue
		}
		handle := t.font(i)
		font, known := fonts[handle]
		if !known {
			font = symbolfont.Named(familyOf(string(t.page.in.bytes("FPDFFont_GetBaseFontName", handle))))
			fonts[handle] = font
		}
		t.runes[i] = font.Rune(r)
	}
}

// familyOf takes the tag of a subset and the style off a name such as "ABCDEF+Wingdings-Regular".
func familyOf(name string) string {
	name = name[strings.IndexByte(name, '+')+1:]
	if end := strings.IndexAny(name, "-,\x00"); end >= 0 {
		return name[:end]
	}
	return name
}
