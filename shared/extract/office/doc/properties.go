package doc

import (
	"io"
	"math"

	"encoding/binary"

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
	sprmCIstd        = 0x4a30
	sprmPFTtp        = 0x2417
	sprmPIlvl        = 0x260a
	sprmPIstd        = 0x4600
	sprmPIlfo        = 0x460b
	sprmPHugePapx    = 0x6646
	sprmPAnld        = 0xc63e
	sprmTDefTable    = 0xd608
)

// properties are the few of a character or paragraph that bear on its text.
type properties struct {
	deleted, inserted, hidden bool
	special, data, ole2       bool
	rowEnd                    bool
	// These are -1 where they are not set.
	font, location, characterStyle, hugePapx int64
	symbol                                   rune
	symbolFont                               int64

	paragraphStyle int64
	// list counts from 1. In Word 6, anld describes the number in its place.
	list, level int64
	anld        ole.Data
}

func noProperties() properties {
	return properties{font: -1, location: -1, characterStyle: -1, hugePapx: -1}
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
		p.symbolFont = operand.U16(0)
		// Word 6 gives the character in one byte.
		p.symbol = rune(operand.U8(2) | operand.U8(3)<<8)
	case sprmCIstd:
		p.characterStyle = operand.U16(0)
	case sprmPIstd:
		p.paragraphStyle = operand.U16(0)
	case sprmPIlfo:
		p.list = int64(int16(operand.U16(0)))
	case sprmPIlvl:
		p.level = operand.U8(0)
	case sprmPAnld:
		p.anld = operand
	case sprmPHugePapx:
		p.hugePapx = operand.U32(0)
	}
}

// apply runs a list of modifiers, [MS-DOC] 2.2.5.
func (p *properties) apply(grpprl ole.Data, v version) {
	for len(grpprl) > 0 {
		sprm := grpprl.U16(0)
		at := int64(2)
		size := [...]int64{1, 1, 2, 4, 2, 2, variable, 3}[sprm>>13]
		if v != word97 {
			sprm, size = shortSprm(grpprl.U8(0))
			at = 1
		}
		switch {
		case sprm == sprmTDefTable:
			size = grpprl.U16(at) + 1
		case size == variable:
			size = grpprl.U8(at)
			at++
		}
		p.set(sprm, grpprl.Part(at, size))
		grpprl = grpprl.From(at + size)
	}
}

const variable = -1

// shortSprm translates the one-byte modifiers of Word 6, which live
// on in Prm0 ([MS-DOC] 2.9.215). The size of an unknown one ends the list.
func shortSprm(code int64) (sprm, size int64) {
	switch code {
	case 2:
		return sprmPIstd, 2
	case 12:
		return sprmPAnld, variable
	case 13:
		return sprmPIlvl, 1
	case 25:
		return sprmPFTtp, 1
	case 74:
		return sprmCSymbol, variable
	case 4, 5, 6, 7, 8, 9, 10, 11, 14, 24, 29, 37, 44, 50, 51:
		return 0, 1
	case 16, 17, 18, 19, 21, 22, 26, 27, 28, 30, 31, 32, 33, 34, 35, 36, 38, 39, 40, 41, 42, 43, 45, 46, 47, 48, 49:
		return 0, 2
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
	case 20, 70:
		return 0, 4
	case 3, 15, 23, 81, 82, 103, 105, 106, 108:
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

// readOldBinTable reads a bin table of Word 6, which may list only the first of its pages.
// The FIB then counts them at atCpnBte, and the rest follow the last that is listed.
func (d *document) readOldBinTable(index, atCpnBte, offsetSize int64) binTable {
	const pageSize, pnSize = 512, 2
	listed := newPLC(d.readTable(index), pnSize)
	total := min(d.fib.U16(atCpnBte), d.text.Size()/pageSize)
	if listed.count == 0 || listed.count >= total {
		return binTable{plc: listed, offsetSize: offsetSize}
	}
	positions := append([]byte(nil), listed.Part(0, 4*listed.count)...)
	pages := append([]byte(nil), listed.Part(4*(listed.count+1), pnSize*listed.count)...)
	pn := listed.element(listed.count - 1).U16(0)
	for i := listed.count; i <= total; i++ {
		page := ole.Slice(d.text, pn*pageSize, pageSize)
		positions = binary.LittleEndian.AppendUint32(positions, uint32(page.U32(4*page.U8(pageSize-1))))
		pn++
		if i < total {
			pages = binary.LittleEndian.AppendUint16(pages, uint16(pn))
		}
	}
	return binTable{plc: newPLC(append(positions, pages...), pnSize), offsetSize: offsetSize}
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
		b.page = ole.Slice(text, pn*pageSize, pageSize)
		b.pageNumber = pn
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

// characterProperties is [MS-DOC] 2.4.6.2. Of the styles, it takes only a character style's font.
func (d *document) characterProperties(in piece, fc int64) (p properties, end int64) {
	p = noProperties()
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
	if p.font < 0 && p.characterStyle >= 0 {
		p.font = d.styled(p.characterStyle).font
	}
	return p, end
}
