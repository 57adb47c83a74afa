package xls

import (
	"bytes"
	"io"

	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/ole"
)

// extraRecord writes the text in a record that lies beside the cells. It
// reports whether the record was of such a type.
func (w *workbook) extraRecord(typ int64, data ole.Data) bool {
	switch typ {
	case rtHeader, rtFooter:
		countSize := 1
		if w.biff == 8 {
			countSize = 2
		}
		w.line(numfmt.HeaderText(w.text(data, countSize)))
	case rtHeaderFooter:
		w.otherHeaders(data)
	case rtSeriesText:
		w.line(w.text(data.From(2), 1))
	case rtNote:
		w.note(data)
	case rtTxO:
		const atCchText = 10 // [MS-XLS] 2.4.329
		caption := w.characters(w.scratch[:0], &cursor{records: &w.records}, data.U16(atCchText), 0)
		w.line(append(caption, w.box...))
		w.box = nil
	case rtHLink:
		w.line(linkAddress(data))
	case rtObj:
		w.oldTextBox(data)
		w.checkBox(data)
	default:
		return false
	}
	return true
}

// otherHeaders writes those of the first and even pages, [MS-XLS] 2.4.137.
func (w *workbook) otherHeaders(data ole.Data) {
	const atStrings = 38
	for rest := data.From(atStrings); len(rest) > 3; {
		size := 3 + rest.U16(0)*(1+rest.U8(2)&fHighByte)
		if size > rest.Len() {
			return
		}
		w.line(numfmt.HeaderText(w.text(rest, 2)))
		rest = rest[size:]
	}
}

// linkAddress returns where an HLink ([MS-XLS] 2.4.140, [MS-OSHARED] 2.3.7.1)
// leads, unless that is inside the workbook.
func linkAddress(data ole.Data) []byte {
	const atFlags, hasMoniker, hasDisplayName, hasFrameName, savedAsString = 28, 0x01, 0x10, 0x80, 0x100
	const urlMoniker, fileMoniker, clsidSize = 0x79eac9e0, 0x0303, 16
	flags := data.U32(atFlags)
	rest := data.From(atFlags + 4)
	for _, has := range [...]int64{hasDisplayName, hasFrameName} {
		if flags&has != 0 {
			rest = rest.From(4 + 2*rest.U32(0))
		}
	}
	switch moniker := rest.From(clsidSize); {
	case flags&hasMoniker == 0:
	case flags&savedAsString != 0:
		return []byte(rest.From(4).WideString())
	case rest.U32(0) == urlMoniker:
		return []byte(moniker.From(4).WideString())
	case rest.U32(0) == fileMoniker:
		const atANSIPath, atUnicodeSize, atUnicodePath = 6, 28, 34
		if after := moniker.From(atANSIPath + moniker.U32(2)); after.U32(atUnicodeSize) > 0 {
			return after.Part(atUnicodePath, after.U32(atUnicodeSize)).AppendWide(nil)
		}
		return bytes.TrimRight(moniker.Part(atANSIPath, moniker.U32(2)).AppendNarrow(nil), "\x00")
	}
	return nil
}

// note writes a comment's author ([MS-XLS] 2.5.186), whose text is in a TxO.
// Before BIFF8 the record holds the text instead.
func (w *workbook) note(data ole.Data) {
	const atAuthor, atOldText, continued = 8, 6, 0xffff
	w.out.Meta().HiddenContent = true
	switch {
	case w.biff == 8:
		w.line(w.text(data.From(atAuthor), 2))
	case data.U16(0) == continued:
		w.buffer = append(w.buffer, w.decode(data.From(atOldText))...)
	default:
		w.line(w.decode(data.From(atOldText).Part(0, data.U16(4))))
	}
}

// checkBox notes whether the Obj ([MS-XLS] 2.4.181) of a check box or an option button is ticked.
func (w *workbook) checkBox(data ole.Data) {
	const ftCblsData, checked, headerSize = 0x12, 1, 4
	const atOt, checkBox, radioButton = 4, 0x0b, 0x0c
	w.box = nil
	if kind := data.U16(atOt); w.biff != 8 || kind != checkBox && kind != radioButton {
		return
	}
	for ; len(data) > headerSize; data = data.From(headerSize + data.U16(2)) {
		if data.U16(0) == ftCblsData {
			w.box = append([]byte(" "), textwriter.CheckBox(data.U16(headerSize) == checked)...)
		}
	}
}

// oldTextBox writes the text of a box or button from before BIFF8. It follows
// the fixed fields, the name and the macro, each of which is padded to an even size.
func (w *workbook) oldTextBox(data ole.Data) {
	const atType, textBox, button, atMacroSize, atNameLength = 4, 6, 7, 26, 30
	if kind := data.U16(atType); w.biff == 8 || kind != textBox && kind != button {
		return
	}
	even := func(n int64) int64 { return n + n&1 }
	length := data.U16(40)
	at := int64(62)
	if w.biff == 5 {
		length = data.U16(44)
		at = 70
		if data.U16(atNameLength) > 0 {
			at = even(at + 1 + data.U8(at))
		}
	}
	w.line(w.decode(data.Part(even(at+data.U16(atMacroSize)), length)))
}

// drawingRecord reports the pictures and WordArt in a record.
func (w *workbook) drawingRecord(rec record) error {
	// The drawing reader writes its text straight to the output.
	w.endRow()
	if err := w.flush(); err != nil {
		return err
	}
	data := w.join(rec)
	if rec.typ == rtMsoDrawingGroup || rec.typ == rtMsoDrawing {
		return w.art.Walk(data, 0, data.Size())
	}
	// BkHim, [MS-XLS] 2.4.19, has the layout of the older picture record.
	const atEnvironment, atData, metafile, bitmap, macintosh, metafilePictSize = 2, 8, 2, 9, 2, 8
	head := ole.Slice(data, 0, atData)
	extension := ".bin"
	start := int64(atData)
	switch {
	case head.U16(0) == bitmap:
		extension = ".bmp"
	case head.U16(0) == metafile && head.U16(atEnvironment) == macintosh:
		extension = ".pict"
	case head.U16(0) == metafile:
		extension = ".wmf"
		start = atData + metafilePictSize
	}
	return w.art.Picture(extension, ole.Embedded{Data: io.NewSectionReader(data, start, max(data.Size()-start, 0))})
}
