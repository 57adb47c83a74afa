package iwork

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/ole"
)

// A dataList is a TableDataList, which holds the texts or formats that cells name by key.
type dataList struct {
	entries map[uint64]message
	used    map[uint64]bool
}

// cellLists are the lists that the cells of one table refer to.
type cellLists struct {
	plain, rich, formats, menus *dataList
}

// The fields of a TableDataList and of its entries.
const (
	listEntries   = 3
	entryKey      = 1
	entryString   = 3
	entryRichText = 9
)

func (d *document) entriesOf(list *object) *dataList {
	if table := d.dataLists[list]; table != nil {
		return table
	}
	table := &dataList{entries: map[uint64]message{}, used: map[uint64]bool{}}
	for entry := range list.all(listEntries) {
		table.entries[entry.number(entryKey)] = entry
	}
	d.dataLists[list] = table
	return table
}

// writeUnusedStrings writes the strings that no cell showed, so that a table which could not be read still gives its words.
func (d *document) writeUnusedStrings() {
	const listType, stringList = 1, 1
	for _, list := range d.inOrder {
		if list.kind != typeDataList && list.kind != typeOldDataList || list.number(listType) != stringList {
			continue
		}
		used := d.entriesOf(list).used
		for entry := range list.all(listEntries) {
			if !used[entry.number(entryKey)] {
				d.text.Line(entry.get(entryString))
			}
		}
	}
}

// writeTable writes a TableModelArchive, a line for each row. Its rows are stored in tiles.
func (d *document) writeTable(model *object) {
	const dataStore, tableName, hiddenRows, hiddenColumns = 4, 8, 14, 15
	const stringList, formatList, menuList, richTextList = 4, 11, 16, 17
	const tileStorage, tiles, tileReference, rowInfos = 3, 1, 2, 5
	d.text.Line(model.get(tableName))
	if model.number(hiddenRows)+model.number(hiddenColumns) > 0 {
		d.meta.HiddenContent = true
	}
	store := model.get(dataStore)
	lists := cellLists{
		plain:   d.entriesOf(d.follow(store.get(stringList))),
		rich:    d.entriesOf(d.follow(store.get(richTextList))),
		formats: d.entriesOf(d.follow(store.get(formatList))),
		menus:   d.entriesOf(d.follow(store.get(menuList))),
	}
	for entry := range store.get(tileStorage).all(tiles) {
		tile := d.require(entry.get(tileReference))
		if tile.written || tile.kind != typeTile {
			continue
		}
		tile.written = true
		for row := range tile.all(rowInfos) {
			for _, stored := range cellsOf(row) {
				d.writeCell(d.cellText(stored, lists))
			}
			d.text.Gap(textwriter.Line)
		}
	}
}

// cellsOf returns the cells of a TileRowInfo from left to right. Newer files have both an old and a new form of them.
func cellsOf(row message) (cells []ole.Data) {
	const oldBuffer, oldOffsets, newBuffer, newOffsets, wideOffsets, noCell = 3, 4, 6, 7, 8, 0xffff
	buffer := ole.Data(row.get(newBuffer))
	offsets := ole.Data(row.get(newOffsets))
	if len(buffer) == 0 {
		buffer = ole.Data(row.get(oldBuffer))
		offsets = ole.Data(row.get(oldOffsets))
	}
	unit := int64(1)
	if row.number(wideOffsets) != 0 {
		unit = 4
	}
	for at := int64(0); at+2 <= offsets.Len(); at += 2 {
		if offset := offsets.U16(at); offset != noCell {
			cells = append(cells, buffer.From(offset*unit))
		}
	}
	return cells
}

// The types of cell.
const (
	emptyCell    = 0
	spannedCell  = 1
	numberCell   = 2
	textCell     = 3
	dateCell     = 5
	booleanCell  = 6
	durationCell = 7
	errorCell    = 8
	richTextCell = 9
	currencyCell = 10
)

// A cell has whichever of these values its type needs.
type cell struct {
	kind                            int64
	number, seconds                 float64
	textKey, richTextKey, formatKey uint64
}

// fields steps through the optional values of a cell, which a word of flags announces.
type fields struct {
	flags int64
	rest  ole.Data
}

func (f *fields) take(flag, size int64) ole.Data {
	if f.flags&flag == 0 {
		return nil
	}
	value := f.rest.Part(0, size)
	f.rest = f.rest.From(size)
	return value
}

// skip passes over a four-byte index for each of the flags that is set.
func (f *fields) skip(flags int64) {
	f.rest = f.rest.From(4 * int64(bits.OnesCount64(uint64(f.flags&flags))))
}

func double(data ole.Data) float64 { return math.Float64frombits(data.U64(0)) }

// parseCell reads the versions 3 to 5 of a cell's storage.
func parseCell(data ole.Data) (c cell, ok bool) {
	const headerSize = 12
	switch version := data.U8(0); version {
	case 5:
		const hasDecimal, hasDouble, hasSeconds, hasText, hasRichText = 0x01, 0x02, 0x04, 0x08, 0x10
		f := fields{flags: data.U32(8), rest: data.From(headerSize)}
		decimal := f.take(hasDecimal, 16)
		c.kind = data.U8(1)
		c.number = double(f.take(hasDouble, 8))
		if len(decimal) == 16 {
			c.number = decimal128(decimal)
		}
		c.seconds = double(f.take(hasSeconds, 8))
		c.textKey = uint64(f.take(hasText, 4).U32(0))
		c.richTextKey = uint64(f.take(hasRichText, 4).U32(0))
	case 3, 4:
		const styles, hasFormat, formula, hasRichText, comments = 0x0c82, 0x04, 0x0108, 0x0200, 0x3000
		const hasText, hasDouble, hasSeconds = 0x10, 0x20, 0x40
		f := fields{flags: data.U32(4), rest: data.From(headerSize)}
		c.kind = data.U8(1)
		if version == 3 {
			c.kind = data.U8(2)
		}
		f.skip(styles)
		c.formatKey = uint64(f.take(hasFormat, 4).U32(0))
		f.skip(formula)
		c.richTextKey = uint64(f.take(hasRichText, 4).U32(0))
		f.skip(comments)
		c.textKey = uint64(f.take(hasText, 4).U32(0))
		c.number = double(f.take(hasDouble, 8))
		c.seconds = double(f.take(hasSeconds, 8))
	default:
		return c, false
	}
	return c, len(data) >= headerSize
}

// decimal128 reads an IEEE 754 decimal with a binary significand.
func decimal128(data ole.Data) float64 {
	const bias, signBit = 6176, 0x80
	significand := slices.Clone(data[:15])
	significand[14] &= 1
	slices.Reverse(significand)
	exponent := data.U16(14)>>1&0x3fff - bias
	value, _ := strconv.ParseFloat(new(big.Int).SetBytes(significand).String()+"e"+strconv.FormatInt(exponent, 10), 64)
	if data[15]&signBit != 0 {
		return -value
	}
	return value
}

// cellText returns a cell's stored value. The formats in which Numbers displays values are not applied.
func (d *document) cellText(stored ole.Data, lists cellLists) []byte {
	const payloadStorage = 1
	const entryFormat, formatType, menuFormat = 6, 1, 266
	c, ok := parseCell(stored)
	format := lists.formats.entries[c.formatKey].get(entryFormat)
	switch {
	case !ok:
	case c.kind == numberCell && format.number(formatType) == menuFormat:
		return d.menuChoice(lists.menus, format, c.number)
	case c.kind == emptyCell, c.kind == spannedCell, c.kind == errorCell:
		return nil
	case c.kind == numberCell, c.kind == currencyCell, c.kind == durationCell:
		return general(c.number)
	case c.kind == booleanCell:
		return numfmt.AppendBool(nil, c.number != 0)
	case c.kind == dateCell:
		return date(c.seconds)
	case c.kind == textCell && lists.plain.entries[c.textKey] != nil:
		lists.plain.used[c.textKey] = true
		return lists.plain.entries[c.textKey].get(entryString)
	case c.kind == richTextCell && lists.rich.entries[c.richTextKey] != nil:
		storage := d.follow(d.follow(lists.rich.entries[c.richTextKey].get(entryRichText)).get(payloadStorage))
		storage.written = true
		return readable(plainText(storage))
	}
	d.damaged("A cell of a table could not be read.")
	return nil
}

// menuChoice returns what is chosen in a pop-up menu. The older form of a cell holds only its place in the menu.
func (d *document) menuChoice(menus *dataList, format message, place float64) []byte {
	const menuKey, entryReference, items, numberValue, stringValue, value = 39, 4, 2, 4, 5, 1
	index := 0.0
	for item := range d.follow(menus.entries[format.number(menuKey)].get(entryReference)).all(items) {
		if index == place {
			if number, ok := item.float(numberValue, value); ok {
				return general(number)
			}
			return item.get(stringValue, value)
		}
		index++
	}
	return general(place)
}

// date writes a time that is stored as the seconds since the start of 2001.
func date(seconds float64) []byte {
	const unix2001, tenThousandYears = 978307200, 3.2e11
	if !(math.Abs(seconds) < tenThousandYears) {
		return general(seconds)
	}
	t := time.Unix(unix2001+int64(math.Round(seconds)), 0).UTC()
	if t.Hour()+t.Minute()+t.Second() == 0 {
		return t.AppendFormat(nil, time.DateOnly)
	}
	return t.AppendFormat(nil, time.DateTime)
}
