package pdfium

import (
	"bytes"
	"encoding/binary"
	"math"
)

// Gaps between characters, as shares of a character's height. Where a page draws
// no spaces, PDFium infers one from a gap of about 0.15, which the words of a
// tightly justified line fall short of.
const (
	letterGap = 0.03
	wordGap   = 0.08
	tightGap  = 0.18
)

// units returns the page's text in UTF-16, valid until the next call.
func (p *Page) units() []byte {
	count := p.characters()
	if count == 0 {
		return nil
	}
	// A character may take two units, and a NUL follows.
	p.in.reserve(4*count + 2)
	length := p.in.count("FPDFText_GetText", p.textPage, 0, count, p.in.scratch)
	return p.in.view(p.in.scratch, 2*length)
}

// spaced returns units, and the index of each character before which PDFium
// has missed a space.
func (p *Page) spaced() (units []byte, missed []uint32) {
	count := p.characters()
	units = bytes.Clone(p.units())
	if len(units) != 2*int(count+1) || !p.tight(units) {
		// Unless each character has one unit, the two cannot be matched.
		return units, nil
	}
	// The gaps before the last three characters, of which the middle one is judged.
	var before, gap, after float64
	var last cell
	for i := range count + 1 {
		var next cell
		if binary.LittleEndian.Uint16(units[2*i:]) > ' ' {
			next = p.cell(i)
		}
		before, gap, after, last = gap, after, last.gapTo(next), next
		// Letters that are all set apart are one word.
		if gap >= wordGap && max(before, after) < letterGap && p.beginsRun(i-1) {
			missed = append(missed, i-1)
		}
	}
	return units, missed
}

// beginsRun reports whether a character is drawn apart from the one before it,
// where text is not drawn letter by letter.
func (p *Page) beginsRun(index uint32) bool {
	object := func(index uint32) uint32 { return p.in.call("FPDFText_GetTextObject", p.textPage, index) }
	left, right := object(index-1), object(index)
	return left != right && (left == object(index-2) || right == object(index+1))
}

// tight reports whether some of a sample of the inferred spaces are narrow.
// Measuring every character of every page would double the cost of its text.
func (p *Page) tight(units []byte) bool {
	const samples = 24
	count := len(units) / 2
	for i := 1; i < count-2; i++ {
		if binary.LittleEndian.Uint16(units[2*i:]) != ' ' {
			continue
		}
		if at := uint32(i); p.in.call("FPDFText_IsGenerated", p.textPage, at) == 1 {
			if gap := p.cell(at - 1).gapTo(p.cell(at + 1)); gap >= wordGap && gap < tightGap {
				return true
			}
		}
		i += count / samples
	}
	return false
}

// A cell is a character's advance and its font's height, in page space.
type cell struct{ left, top, right, bottom float64 }

func (p *Page) cell(index uint32) cell {
	in := p.in
	if in.call("FPDFText_GetLooseCharBox", p.textPage, index, in.slots) == 0 {
		return cell{}
	}
	return cell{in.floatSlot(0), in.floatSlot(1), in.floatSlot(2), in.floatSlot(3)}
}

// gapTo returns the gap before a cell that follows on the same line, and otherwise 0.
func (c cell) gapTo(next cell) float64 {
	height := max(c.top-c.bottom, next.top-next.bottom)
	if min(c.top-c.bottom, next.top-next.bottom) <= 0 || math.Abs(c.bottom-next.bottom) > height/2 {
		return 0
	}
	return (next.left - c.right) / height
}
