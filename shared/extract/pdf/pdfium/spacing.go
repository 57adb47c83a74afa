package pdfium

import (
	"math"
	"unicode"

	"golang.org/x/text/width"
)

// Gaps between characters, as shares of a character's height. Where a page draws
// no spaces, PDFium infers one from a gap of about 0.15, which the words of a
// tightly justified line fall short of.
const (
	letterGap = 0.03
	wordGap   = 0.08
	tightGap  = 0.18
)

// findMissedSpaces notes each character before which PDFium has missed a space.
func (t *textLayer) findMissedSpaces() {
	if !t.tight() {
		return
	}
	// The gaps before the last three characters, of which the middle one is judged.
	var before, gap, after float64
	var last Box
	for i := range len(t.runes) + 1 {
		var next Box
		if t.at(i) > ' ' {
			next = t.cell(i)
		}
		before = gap
		gap = after
		after = gapBetween(last, next)
		last = next
		// Letters that are all set apart are one word.
		if gap >= wordGap && max(before, after) < letterGap && t.beginsRun(i-1) {
			t.missedSpaces = append(t.missedSpaces, i-1)
		}
	}
}

// beginsRun reports whether a character is drawn apart from the one before it,
// where text is not drawn letter by letter.
func (t *textLayer) beginsRun(index int) bool {
	left, right := t.object(index-1), t.object(index)
	return left != right && (left == t.object(index-2) || right == t.object(index+1))
}

// tight reports whether some of a sample of the inferred spaces are narrow. On
// other pages, a gap that is too small for PDFium does not divide words.
func (t *textLayer) tight() bool {
	const samples = 24
	for i := 1; i < len(t.runes)-1; i++ {
		if t.runes[i] != ' ' {
			continue
		}
		if t.page.is("FPDFText_IsGenerated", i) {
			if gap := gapBetween(t.cell(i-1), t.cell(i+1)); gap >= wordGap && gap < tightGap {
				return true
			}
		}
		i += (len(t.runes) + 1) / samples
	}
	return false
}

func sameLine(a, b Box) bool {
	return min(a.Height(), b.Height()) > 0 && math.Abs(a.Bottom-b.Bottom) <= max(a.Height(), b.Height())/2
}

// gapBetween returns the gap between two cells that follow each other on one line, and otherwise 0.
func gapBetween(cell, next Box) float64 {
	if !sameLine(cell, next) {
		return 0
	}
	return (next.Left - cell.Right) / max(cell.Height(), next.Height())
}

// joinColumns drops the line ends that PDFium infers between the characters of
// a vertical line, when each is placed by itself.
func (t *textLayer) joinColumns() {
	// In widths of a character.
	const mostOffset, mostGap = 0.25, 0.5
	for i, r := range t.runes {
		if r != '\r' || t.at(i+1) != '\n' || !fullWidth(t.at(i-1)) || !fullWidth(t.at(i+2)) {
			continue
		}
		above, below := t.cell(i-1), t.cell(i+2)
		em := above.Width()
		if math.Abs(above.Left-below.Left)/em < mostOffset && math.Abs(above.Bottom-below.Top)/em < mostGap {
			t.runes[i] = removed
			t.runes[i+1] = removed
		}
	}
}

func fullWidth(r rune) bool {
	if r <= unicode.MaxASCII {
		return false
	}
	kind := width.LookupRune(r).Kind()
	return kind == width.EastAsianWide || kind == width.EastAsianFullwidth
}
