// Package typography gives the reader of HTML the symbol fonts and the styles of
// list numbers that the Office readers use. Outlook writes mail with Word, so a
// mail and a document must read alike.
package typography

import (
	"custody/shared/extract/office/internal/numbering"
	"custody/shared/extract/office/internal/symbolfont"
)

// A SymbolFont draws signs in place of letters. A nil one is an ordinary font.
type SymbolFont = symbolfont.Font

// SymbolFontNamed returns the symbol font with this name, or nil.
func SymbolFontNamed(name string) *SymbolFont { return symbolfont.Named(name) }

// ListNumber writes n in the style of which first is the first number: '1', 'a', 'A', 'i' or 'I'.
func ListNumber(n int, first byte) string {
	style := numbering.Decimal
	switch first {
	case 'a':
		style = numbering.LowerAlphabetic
	case 'A':
		style = numbering.UpperAlphabetic
	case 'i':
		style = numbering.LowerRoman
	case 'I':
		style = numbering.UpperRoman
	}
	return style.Format(n)
}
