package pdfium

import (
	"math"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// combiningForm returns the combining mark for an accent that is a character of its own, or 0.
func combiningForm(accent rune) rune {
	switch accent {
	case '`', 'ˋ':
		return '\u0300'
	case '´', 'ˊ':
		return '\u0301'
	case '^', 'ˆ':
		return '\u0302'
	case '~', '˜':
		return '\u0303'
	case '¯', 'ˉ':
		return '\u0304'
	case '˘':
		return '\u0306'
	case '˙':
		return '\u0307'
	case '¨':
		return '\u0308'
	case '˚':
		return '\u030a'
	case '˝':
		return '\u030b'
	case 'ˇ':
		return '\u030c'
	case '¸':
		return '\u0327'
	case '˛':
		return '\u0328'
	}
	return 0
}

// joinAccents makes one character of a letter and an accent that is drawn over
// it. TeX and older typesetters build accented letters in that way, and PDFium
// lists the accent before the letter, or as far away as the end of the line.
func (t *textLayer) joinAccents() {
	for i, r := range t.runes {
		mark := combiningForm(r)
		if mark == 0 {
			continue
		}
		letter, found := t.letterUnder(i)
		if !found {
			continue
		}
		base := t.runes[letter]
		if base == 'ı' {
			// The dot is left off to make room for the accent.
			base = 'i'
		}
		composed := norm.NFC.String(string([]rune{base, mark}))
		whole, size := utf8.DecodeRuneInString(composed)
		if size != len(composed) {
			// A formula, such as x with a hat.
			continue
		}
		t.runes[letter] = whole
		t.runes[i] = removed
		if t.accents == nil {
			t.accents = map[int]int{}
		}
		t.accents[letter] = i
		t.closeGapAt(i)
	}
}

// letterUnder finds the letter that takes up the same place as an accent.
func (t *textLayer) letterUnder(accent int) (letter int, found bool) {
	// reach is more than the characters of a line.
	const reach, leastShared = 200, 0.5
	place := t.cell(accent)
	most := 0.0
	for i := max(accent-reach, 0); i < min(accent+reach, len(t.runes)); i++ {
		if !unicode.IsLetter(t.runes[i]) || combiningForm(t.runes[i]) != 0 {
			continue
		}
		// An accent is wider than an i, and may cover much of its neighbours too.
		cell := t.cell(i)
		smaller := min(place.Area(), cell.Area())
		shared := place.Intersect(cell).Area()
		if shared > leastShared*smaller && shared/smaller > most && (cell.HoldsCentreOf(place) || place.HoldsCentreOf(cell)) {
			most = shared / smaller
			letter = i
		}
	}
	return letter, most > 0
}

// closeGapAt drops the spaces that PDFium inferred around an accent, if the
// characters on either side of it touch.
func (t *textLayer) closeGapAt(accent int) {
	inferred := func(i int) bool {
		return t.at(i) == removed || t.at(i) == ' ' && t.page.is("FPDFText_IsGenerated", i)
	}
	before := accent
	for inferred(before) {
		before--
	}
	after := accent
	for inferred(after) {
		after++
	}
	touching := t.at(before) > ' ' && t.at(after) > ' ' && sameLine(t.cell(before), t.cell(after)) &&
		math.Abs(gapBetween(t.cell(before), t.cell(after))) < wordGap
	keepOne := !touching
	for i := before + 1; i < after; i++ {
		if t.runes[i] == ' ' && keepOne {
			keepOne = false
		} else {
			t.runes[i] = removed
		}
	}
}
