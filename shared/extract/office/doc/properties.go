package doc

import (
	"io"
	"math"

	"custody/shared/extract/office/ole"
)

// Property modifiers, [MS-DOC] 2.6.1 and 2.6.2.
const (
	sprmCFRMarkDel   = 0x0800
	sprmCFRMarkIns   = 0x0801
	sprmCFData       = 0x0806
	sprmCFOle2       = 0x080a
	sprmCFVanish     = 0x083c
	sprmCFSpec       = 0x0855
	sprmCRgFtc0      = 0x4a4f
	sprmCPicLocation = 0x6a03
	sprmCSymbol      = 0x6a09
	sprmPFTtp        = 0x2417
)

// properties are the few of a character or paragraph that bear on its text.
type properties struct {
	deleted, inserted, hidden bool
	special, data, ole2       bool
	rowEnd                    bool
	// font and location are -1 where they are not set.
	font, location int64
	symbol         rune
}

func (p *properties) set(sprm int64, operand ole.Data) {
	// 0x81 is "the opposite of the style", and styles leave these off.
	on := operand.U8(0)&1 != 0
	switch sprm {
	case sprmCFRMarkDel:
		p.deleted = on
	case sprmCFRMarkIns:
		p.inserted = on
	case sprmCFVanish:
		p.hidden = on
	case sprmCFSpec:
		p.special = on
	case sprmCFData:
		p.data = on
	case sprmCFOle2:
		p.ole2 = on
	case sprmPFTtp:
		p.rowEnd = on
	case sprmCRgFtc0:
		p.font = operand.U16(0)
	case sprmCPicLocation:
		p.location = operand.U32(0)
	case sprmCSymbol:
		p.symbol = rune(operand.U16(2))
	}
}

// apply runs a list of modifiers, [MS-DOC] 2.2.5.
func (p *properties) apply(grpprl ole.Data, v version) {
	for len(grpprl) > 0 {
		sprm, at := grpprl.U16(0), int64(2)
		size := [...]int64{1, 1, 2, 4, 2, 2, variable, 3}[sprm>>13]
		if v != word97 {
			sprm, size = shortSprm(grpprl.U8(0))
			at = 1
		}
		if size == variable {
			size, at = grpprl.U8(at), at+1
		}
		p.set(sprm, grpprl.Part(at, size))
		grpprl = grpprl.From(at + size)
	}
}

const variable = -1

// shortSprm translates the one-byte character modifiers of Word 6, which live
// on in Prm0 ([MS-DOC] 2.9.215). The size of an unknown one ends the list.
func shortSprm(code int64) (sprm, size int64) {
	switch code {
	case 65:
		return sprmCFRMarkDel, 1
	case 66:
		return sprmCFRMarkIns, 1
	case 68:
		return sprmCPicLocation, variable
	case 71:
		return sprmCFData, 1
	case 75:
		return sprmCFOle2, 1
	case 92:
		return sprmCFVanish, 1
	case 93:
		return sprmCRgFtc0, 2
	case 117:
		return sprmCFSpec, 1
	case 0, 83:
		return 0, 0
	case 67, 85, 86, 87, 88, 89, 90, 91, 94, 98, 100, 102, 104, 118:
		return 0, 1
	case 69, 72, 80, 96, 97, 99, 101, 107, 109, 110:
		return 0, 2
	case 73, 95:
		return 0, 3
	case 70:
		return 0, 4
	case 74, 81, 82, 103, 105, 106, 108:
		return 0, variable
	}
	return 0, math.MaxInt32
}

// A binTable finds the formatted disk page that describes an offset of the
// text, [MS-DOC] 2.8.5 and 2.8.6. It keeps the last page that it read.
type binTable struct {
	plc
	// offsetSize is the size of a page's entry for one run.
	offsetSize int64
	page       ole.Data
	pageNumber int64
}

// lookup returns the stored properties at fc, and where they stop applying.
func (b *binTable) lookup(text *io.SectionReader, fc int64) (stored ole.Data, end int64) {
	const pageSize, pnMask = 512, 1<<22 - 1
	i := b.find(fc)
	if i == b.count {
		return nil, math.MaxInt64
	}
	pn := b.element(i).U16(0) | b.element(i).U16(2)<<16&pnMask
	if b.page == nil || pn != b.pageNumber {
		b.page, b.pageNumber = ole.Slice(text, pn*pageSize, pageSize), pn
	}
	runs := plc{b.page, b.page.U8(pageSize - 1), b.offsetSize}
	run := runs.find(fc)
	switch {
	case run == runs.count:
		return nil, b.position(i + 1)
	case runs.position(run) > fc:
		return nil, runs.position(run)
	case runs.element(run).U8(0) != 0:
		stored = b.page.From(2 * runs.element(run).U8(0))
	}
	return stored, runs.position(run + 1)
}

// characterProperties is [MS-DOC] 2.4.6.2, without the styles.
func (d *document) characterProperties(in piece, fc int64) (p properties, end int64) {
	p.font, p.location = -1, -1
	chpx, end := d.characters.lookup(d.text, fc)
	p.apply(chpx.Part(1, chpx.U8(0)), d.fib.version)
	switch index := in.prm >> 1; {
	case d.fib.version == word2:
	case in.prm&1 == 0:
		sprm, _ := shortSprm(index & 0x7f)
		p.set(sprm, ole.Data{byte(in.prm >> 8)})
	case index < int64(len(d.prcs)):
		p.apply(d.prcs[index], d.fib.version)
	}
	return p, end
}

// endsRow reports whether the cell mark at fc closes a table's row, [MS-DOC] 2.9.175.
func (d *document) endsRow(fc int64) bool {
	const istdSize = 2
	papx, _ := d.paragraphs.lookup(d.text, fc)
	grpprl := papx.Part(1, 2*papx.U8(0)-1)
	if papx.U8(0) == 0 {
		grpprl = papx.Part(2, 2*papx.U8(1))
	}
	var p properties
	p.apply(grpprl.From(istdSize), word97)
	return p.rowEnd
}
