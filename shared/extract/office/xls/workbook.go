package xls

import (
	"cmp"
	"slices"

	"golang.org/x/text/encoding"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/legacycrypt"
	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/charset"
)

// maxEntries bounds the sheets and the cell formats, which have 16-bit indexes.
const maxEntries = 1 << 16

// A sheet is a BoundSheet8, [MS-XLS] 2.4.28.
type sheet struct {
	offset int64
	name   string
}

type workbook struct {
	records
	in  *extract.Input
	out extract.Output
	art officeart.Reader

	// biff is the format's version: 2 to 5, or 8. graph marks a Microsoft Graph chart.
	biff    int
	graph   bool
	decoder *encoding.Decoder
	// declared is the code page that the workbook names, or nil.
	declared encoding.Encoding
	fonts    fonts
	date1904 bool
	strings  sharedStrings
	formats  numfmt.Table
	// oldFormats counts the formats of BIFF4 and before, which are numbered by position.
	oldFormats int
	styles     []uint16
	sheets     []sheet

	// depth counts the open substreams: a chart's lies inside its sheet's.
	depth                     int
	hiddenRows, hiddenColumns bitSet
	formula                   position

	buffer, scratch []byte
	wide            ole.Data
	// box is the state of a check box, which waits for the record with its caption.
	box    []byte
	row    int64
	midRow bool
	fault  error
}

func (w *workbook) damaged(sentence string) {
	if w.fault == nil {
		w.fault = evidence.Corrupt.Faultf("%s", sentence)
	}
}

// read goes through the globals and then each sheet, in the order of the stream.
func (w *workbook) read() error {
	first, ok := w.peek()
	if !ok || !first.isBOF() {
		return evidence.Corrupt.Faultf("The workbook's first record is damaged or missing.")
	}
	w.biff, w.graph = versionOf(first.typ, w.body(first))
	if err := w.substream(); err != nil {
		return err
	}
	slices.SortStableFunc(w.sheets, func(a, b sheet) int { return cmp.Compare(a.offset, b.offset) })
	for _, s := range w.sheets {
		// Some writers get the offsets wrong, and others leave gaps between the sheets.
		if rec, _ := w.peek(); !rec.isBOF() {
			w.next = max(w.next, s.offset)
		}
		w.line([]byte(s.name))
		if rec, _ := w.peek(); !rec.isBOF() {
			w.damaged("A sheet that it lists is missing.")
		} else if err := w.substream(); err != nil {
			return err
		}
	}
	for rec, ok := w.peek(); ok && rec.isBOF() && len(w.sheets) == 0; rec, ok = w.peek() {
		if err := w.substream(); err != nil {
			return err
		}
	}
	// The text of cells that were lost may still be in the table.
	for i := 0; w.fault != nil && i < len(w.strings.used); i++ {
		if !w.strings.used[i] {
			w.line(w.strings.at(i))
		}
	}
	w.endRow()
	return w.flush()
}

func versionOf(typ int64, bof ole.Data) (biff int, graph bool) {
	const graphVersion = 0x0680
	switch vers := bof.U16(0); {
	case typ != rtBOF:
		return 2 + int(typ>>9), false
	case vers>>8 == 6:
		return 8, vers == graphVersion
	}
	return 5, false
}

// substream reads from a BOF record to its EOF.
func (w *workbook) substream() error {
	w.hiddenRows = bitSet{}
	w.hiddenColumns = bitSet{}
	for w.depth = 0; ; {
		rec, ok := w.peek()
		if !ok {
			w.damaged("The workbook is cut short.")
			return nil
		}
		// A sheet that lacks its EOF must not take the next one with it.
		if w.depth > 0 && rec.isBOF() && w.beginsSheet(w.next) {
			return nil
		}
		w.next = rec.end()
		if err := w.record(rec); err != nil {
			return err
		}
		if len(w.buffer) > 16<<10 {
			if err := w.flush(); err != nil {
				return err
			}
		}
		if w.depth == 0 {
			return nil
		}
	}
}

func (w *workbook) beginsSheet(offset int64) bool {
	_, found := slices.BinarySearchFunc(w.sheets, offset, func(s sheet, offset int64) int { return cmp.Compare(s.offset, offset) })
	return found
}

func (w *workbook) record(rec record) error {
	switch rec.typ {
	case rtBOF, rtBOF2, rtBOF3, rtBOF4:
		w.depth++
		w.endRow()
		if w.biff <= 4 {
			w.styles = w.styles[:0]
			w.oldFormats = 0
		}
	case rtEOF:
		w.depth--
	case rtFilePass:
		return w.filePass(w.view(rec.start, rec.size))
	case rtMsoDrawingGroup, rtMsoDrawing, rtImData, rtBkHim:
		return w.drawingRecord(rec)
	case rtString:
		w.textCell(w.formula, w.text(w.body(rec), 2))
	case rtString2:
		w.cell(w.formula, w.text(w.body(rec), 1))
	default:
		if data := w.body(rec); !w.settingRecord(rec.typ, data) && !w.extraRecord(rec.typ, data) {
			w.cellRecord(rec.typ, data)
		}
	}
	return nil
}

// settingRecord notes a record that bears on how cells read, and reports whether it was one.
func (w *workbook) settingRecord(typ int64, data ole.Data) bool {
	switch typ {
	case rtSST:
		w.readSST(data)
	case rtCodePage:
		if enc := charset.CodePage(int(data.U16(0))); enc != nil && data.U16(0) != 1200 {
			w.declared = enc
			w.decoder = enc.NewDecoder()
		}
	case rtDate1904:
		w.date1904 = data.U16(0) == 1
	case rtFormat, rtFormat2:
		w.format(typ, data)
	case rtFont:
		w.font(data)
	case rtXF:
		if font := w.fonts.byIndex[data.U16(0)]; font != nil {
			w.fonts.byStyle[int64(len(w.styles))] = font
		}
		w.style(data.U16(2))
	case rtXF3, rtXF4:
		w.style(data.U8(1))
	case rtBoundSheet:
		const atHsState, atDt, atName, vbaModule = 4, 5, 6, 6
		if w.biff >= 5 && len(w.sheets) < maxEntries && data.U8(atDt) != vbaModule {
			w.out.Meta().HiddenContent = w.out.Meta().HiddenContent || data.U8(atHsState)&3 != 0
			offset := data.U32(0)
			w.sheets = append(w.sheets, sheet{offset, string(w.text(data.From(atName), 1))})
		}
	case rtSheetHeader4:
		w.line(w.text(data.From(4), 1))
	case rtRow:
		const atFlags, fDyZero = 12, 0x20 // [MS-XLS] 2.4.221
		if data.U16(atFlags)&fDyZero != 0 {
			w.hiddenRows.add(data.U16(0))
		}
	case rtColInfo:
		const atFlags, fHidden, lastColumn = 8, 1, 255 // [MS-XLS] 2.4.53
		for column := data.U16(0); data.U16(atFlags)&fHidden != 0 && column <= min(data.U16(2), lastColumn); column++ {
			w.hiddenColumns.add(column)
		}
	default:
		return false
	}
	return true
}

func (w *workbook) style(format int64) {
	if len(w.styles) < maxEntries {
		w.styles = append(w.styles, uint16(format))
	}
}

// format is [MS-XLS] 2.4.126.
func (w *workbook) format(typ int64, data ole.Data) {
	id := int(data.U16(0))
	countSize := 1
	if w.biff == 8 {
		countSize = 2
	}
	if w.biff <= 4 || typ == rtFormat2 {
		id = w.oldFormats
		w.oldFormats = (w.oldFormats + 1) % maxEntries
	}
	if typ == rtFormat {
		data = data.From(2)
	}
	w.formats.Define(id, string(w.text(data, countSize)))
}

// filePass sets the cipher for the records after it, [MS-XLS] 2.4.117 and 2.2.10.
func (w *workbook) filePass(data ole.Data) error {
	// Excel encrypts under this password, and opens unasked, a workbook that is only write-protected.
	const defaultPassword, rc4BlockSize = "VelvetSweatshop", 1024
	if w.cipher != nil {
		return nil
	}
	useRC4 := w.biff == 8 && data.U16(0) != 0
	if w.biff == 8 {
		data = data.From(2)
	}
	try := func(passwords ...string) bool {
		if useRC4 {
			if key := legacycrypt.OpenRC4(data, passwords); key != nil {
				w.cipher = key.Blocks(rc4BlockSize)
			}
		} else if array := legacycrypt.OpenXOR(uint16(data.U16(0)), uint16(data.U16(2)), passwords); array != nil {
			w.cipher = array
		}
		return w.cipher != nil
	}
	if try(defaultPassword) {
		return nil
	}
	w.out.Meta().PasswordProtected = true
	if try(w.in.Passwords()...) {
		return nil
	}
	return legacycrypt.Locked()
}
