package doc

import (
	"cmp"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/ole"
)

// wordLevels is the number of levels in a list that is not a simple one.
const wordLevels = 9

// readLists reads the definitions in PlfLst ([MS-DOC] 2.9.201), and then the uses of them in PlfLfo (2.9.200).
func (d *document) readLists() {
	const lstfSize, atFlags, fSimpleList, maxLevelBytes = 28, 26, 1, 8 << 20
	fc, lcb := d.fib.locate(plfLst)
	if lcb == 0 {
		return
	}
	// The levels follow the table, and its stated size does not include them.
	table := ole.Slice(d.table, fc, maxLevelBytes)
	count := min(table.U16(0), table.Len()/lstfSize)
	levels := table.From(2 + count*lstfSize)
	definitions := map[int64]*numbering.List{}
	for i := range count {
		lstf := table.From(2 + i*lstfSize)
		list := &numbering.List{Sequence: int(i)}
		for level := range wordLevels {
			list.Levels[level], levels = readLevel(levels, level)
			if lstf.U8(atFlags)&fSimpleList != 0 {
				break
			}
		}
		definitions[lstf.U32(0)] = list
	}
	d.readOverrides(definitions)
}

func (d *document) readOverrides(definitions map[int64]*numbering.List) {
	const lfoSize, atClfolvl, cpSize, maxLists = 16, 12, 4, 0x7fe
	const lfolvlSize, atBits, iLvl, fStartAt, fFormatting = 8, 4, 0x0f, 0x10, 0x20
	table := d.readTable(plfLfo)
	count := min(table.U32(0), table.Len()/lfoSize)
	data := table.From(4 + count*lfoSize)
	for i := range min(count, maxLists) {
		lfo := table.From(4 + i*lfoSize)
		list := numbering.List{}
		if definition := definitions[lfo.U32(0)]; definition != nil {
			list = *definition
		}
		data = data.From(cpSize)
		for range lfo.U8(atClfolvl) {
			bits := data.U8(atBits)
			level := min(int(bits&iLvl), wordLevels-1)
			if bits&fStartAt != 0 {
				list.Levels[level].Start = int(int32(data.U32(0)))
				list.Restarts[level] = true
			}
			data = data.From(lfolvlSize)
			if bits&fFormatting != 0 {
				list.Levels[level], data = readLevel(data, level)
			}
		}
		d.lists = append(d.lists, &list)
	}
}

// readLevel reads an LVL, [MS-DOC] 2.9.149, and returns what follows it.
func readLevel(lvl ole.Data, index int) (numbering.Level, ole.Data) {
	const atNfc, atFlags, atCbGrpprlChpx, atCbGrpprlPapx, atIlvlRestartLim, lvlfSize = 4, 5, 24, 25, 26, 28
	const fLegal, fNoRestart = 0x04, 0x08
	xst := lvl.From(lvlfSize + lvl.U8(atCbGrpprlChpx) + lvl.U8(atCbGrpprlPapx))
	level := numbering.Level{
		Style: numbering.StyleOfCode(int(lvl.U8(atNfc))),
		Start: int(int32(lvl.U32(0))),
		Legal: lvl.U8(atFlags)&fLegal != 0,
	}
	var pattern []rune
	for i := range min(xst.U16(0), xst.Len()/2) {
		pattern = append(pattern, rune(xst.U16(2+2*i)))
	}
	level.Pattern = string(pattern)
	if lvl.U8(atFlags)&fNoRestart != 0 {
		level.KeepsCounting = index - int(lvl.U8(atIlvlRestartLim))
	}
	return level, xst.From(2 + 2*xst.U16(0))
}

// countParagraph returns the automatic number of the next paragraph, if it has one.
func (d *document) countParagraph(props *properties) string {
	if d.fib.version == word6 {
		return d.countOldParagraph(props)
	}
	// A negative index names the same list, and only changes the indents.
	index := max(props.list, -props.list) - 1
	if index < 0 || index >= int64(len(d.lists)) {
		return ""
	}
	return d.counters.Next(d.lists[index], int(props.level))
}

// oldLists is the numbering of Word 6 and 95, where each paragraph carries its own description, an ANLD.
type oldLists struct {
	// headings runs through the whole document, and simple ends at the first paragraph that is not in it.
	headings, simple numbering.List
}

func (d *document) countOldParagraph(props *properties) string {
	const numbered, unnumberedInList = 10, 12 // The levels of headings are 1 to 9.
	const atCxchTextBefore, atCxchTextAfter, atFlags, fPrev, atIStartAt, atRgch = 1, 2, 3, 0x04, 10, 20
	old := &d.oldLists
	old.simple.Sequence = 1
	if props.level != numbered && props.level != unnumberedInList {
		d.counters.Forget(old.simple.Sequence)
	}
	anld := props.anld
	if props.level < 1 || props.level > numbered || anld == nil {
		return ""
	}
	list := &old.headings
	level := int(props.level - 1)
	if props.level == numbered {
		list = &old.simple
		level = 0
	}
	text := anld.From(atRgch)
	pattern := string(d.decode(text.Part(0, anld.U8(atCxchTextBefore)), 1, props))
	if anld.U8(atFlags)&fPrev != 0 && level > 0 {
		pattern = list.Levels[level-1].Pattern + pattern
	}
	pattern += numbering.Placeholder(level)
	pattern += string(d.decode(text.Part(0, anld.U8(atCxchTextAfter)).From(anld.U8(atCxchTextBefore)), 1, props))
	list.Levels[level] = numbering.Level{
		Style:   numbering.StyleOfCode(int(anld.U8(0))),
		Start:   int(anld.U16(atIStartAt)),
		Pattern: pattern,
	}
	return d.counters.Next(list, level)
}

// writeNumberField writes the number that an AUTONUM or LISTNUM field shows. The field's instruction ends at fc.
func (d *document) writeNumberField(props *properties, fc int64) {
	if props.deleted {
		return
	}
	// The built-in headings are the styles 1 to 9, [MS-DOC] 2.9.271.
	number, err := d.counters.Field(d.instruction, int(d.papxAt(fc).U16(0)))
	d.write(props, []byte(number))
	d.omitted = cmp.Or(d.omitted, err)
}
