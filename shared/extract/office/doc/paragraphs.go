package doc

import (
	"math"

	"custody/shared/extract/office/ole"
)

// beginParagraph writes the number of the paragraph that starts at cp in the first of pieces, and returns where it ends.
// Its properties are those of its last character, the paragraph mark ([MS-DOC] 2.4.2).
func (d *document) beginParagraph(pieces []piece, cp int64) (end int64) {
	for _, p := range pieces {
		from := max(cp, p.start)
		fc := p.fc + (from-p.start)*p.width
		_, fcLim := d.paragraphs.lookup(d.text, fc)
		if length := (fcLim - fc) / p.width; length > 0 && length <= p.end-from {
			d.writeLabel(p, fcLim-p.width, from+length-cp)
			return from + length
		}
	}
	return math.MaxInt64
}

func (d *document) writeLabel(in piece, markFC, length int64) {
	paragraph := d.paragraphProperties(in, markFC)
	mark, _ := d.characterProperties(in, markFC)
	if paragraph.rowEnd || mark.deleted {
		return
	}
	label := d.countParagraph(&paragraph)
	// Word skips numbers with empty hidden paragraphs.
	if d.instructions == 0 && (!mark.hidden || length > 1) {
		d.flow.Label(label)
	}
}

// paragraphProperties is [MS-DOC] 2.4.6.1, with the paragraph's style.
func (d *document) paragraphProperties(in piece, markFC int64) properties {
	const istdSize = 2
	const prmIlvl = 0x0c // [MS-DOC] 2.9.215
	papx := d.papxAt(markFC)
	var ofPiece ole.Data
	if index := in.prm >> 1; in.prm&1 != 0 && index < int64(len(d.prcs)) {
		ofPiece = d.prcs[index]
	}
	// A fast save records a change of style with the piece.
	changed := properties{paragraphStyle: papx.U16(0)}
	changed.apply(ofPiece, d.fib.version)

	p := d.styled(changed.paragraphStyle)
	p.apply(papx.From(istdSize), d.fib.version)
	if p.hugePapx >= 0 {
		p.apply(ole.Slice(d.data, p.hugePapx+2, ole.Slice(d.data, p.hugePapx, 2).U16(0)), d.fib.version)
	}
	p.apply(ofPiece, d.fib.version)
	if d.fib.version == word97 && in.prm&0xff == prmIlvl<<1 {
		p.level = in.prm >> 8
	}
	return p
}

// papxAt returns a paragraph's style and modifiers out of its PapxInFkp, [MS-DOC] 2.9.175.
func (d *document) papxAt(fc int64) ole.Data {
	papx, _ := d.paragraphs.lookup(d.text, fc)
	switch {
	case d.fib.version != word97:
		return papx.Part(1, 2*papx.U8(0))
	case papx.U8(0) == 0:
		return papx.Part(2, 2*papx.U8(1))
	}
	return papx.Part(1, 2*papx.U8(0)-1)
}

// endsRow reports whether the cell mark at fc closes a table's row.
func (d *document) endsRow(fc int64) bool {
	const istdSize = 2
	var p properties
	p.apply(d.papxAt(fc).From(istdSize), d.fib.version)
	return p.rowEnd
}
