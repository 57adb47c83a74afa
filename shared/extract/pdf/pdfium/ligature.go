package pdfium

import (
	"slices"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// orderLigatures puts the letters of each right-to-left ligature in reading order.
//
// PDFium turns a right-to-left line around character by character. Where the
// font maps one glyph to several letters, those were in reading order already,
// and come out backwards.
func (t *textLayer) orderLigatures() {
	var known map[string]bool
	for start := 0; start < len(t.runes); {
		end := start + 1
		if rightToLeft(t.runes[start]) && rightToLeft(t.at(end)) {
			glyph := t.glyph(start)
			for rightToLeft(t.at(end)) && glyph.Area() > 0 && t.glyph(end) == glyph {
				end++
			}
		}
		if letters := t.runes[start:end]; len(letters) > 1 {
			if known == nil {
				known = presentationForms()
			}
			// A ligature that the font maps to a presentation form is spelt out
			// after the line is turned, and so is right as it stands.
			asGiven := known[string(letters)]
			slices.Reverse(letters)
			if asGiven && !known[string(letters)] {
				slices.Reverse(letters)
			}
		}
		start = end
	}
}

func rightToLeft(r rune) bool {
	const firstHebrew, lastArabic = 0x0590, 0x08ff
	return r >= firstHebrew && r <= lastArabic && (unicode.IsLetter(r) || unicode.IsMark(r))
}

// presentationForms returns the spelling of each Hebrew and Arabic ligature that Unicode encodes.
func presentationForms() map[string]bool {
	const first, last = 0xfb1d, 0xfefc
	forms := map[string]bool{}
	for r := rune(first); r <= last; r++ {
		forms[norm.NFKC.String(string(r))] = true
	}
	return forms
}
