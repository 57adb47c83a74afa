package ooxml

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/zippackage"
	"custody/shared/internal/charset"
)

// Record types of a binary workbook, [MS-XLSB] 2.3.2.
const (
	brtRowHdr            = 0
	brtCellRk            = 2
	brtCellError         = 3
	brtCellBool          = 4
	brtCellReal          = 5
	brtCellSt            = 6
	brtCellIsst          = 7
	brtFmlaString        = 8
	brtFmlaNum           = 9
	brtFmlaBool          = 10
	brtFmlaError         = 11
	brtShortRk           = 13
	brtShortIsst         = 18
	brtSSTItem           = 19
	brtFmt               = 44
	brtXF                = 47
	brtColInfo           = 60
	brtCellRString       = 62
	brtWbProp            = 153
	brtBundleSh          = 156
	brtBeginHeaderFooter = 479
	brtBeginCellXFs      = 617
	brtEndCellXFs        = 618
	brtCommentAuthor     = 632
	brtCommentText       = 637
)

// A record is the unread data of one record. Reading past its end gives zeros.
type record struct {
	data  []byte
	short bool
}

func (c *record) uint(size int) (n uint64) {
	if size > len(c.data) {
		c.data = nil
		c.short = true
		return 0
	}
	for i, b := range c.data[:size] {
		n |= uint64(b) << (8 * i)
	}
	c.data = c.data[size:]
	return n
}

// text reads an XLNullableWideString, [MS-XLSB] 2.5.166.
func (c *record) text() []byte {
	count := c.uint(4)
	if count == math.MaxUint32 {
		return nil
	}
	if count > uint64(len(c.data)/2) {
		count = uint64(len(c.data) / 2)
		c.short = true
	}
	wide := c.data[:2*count]
	c.data = c.data[len(wide):]
	return charset.AppendUTF16(nil, wide)
}

// richText reads a RichStr, [MS-XLSB] 2.5.121.
func (c *record) richText() []byte {
	c.uint(1)
	return c.text()
}

// eachRecord streams the records of a part, [MS-XLSB] 2.1.4.
func (r *reader) eachRecord(part *zippackage.Part, use func(kind uint64, c *record)) {
	const maxRecord = 16 << 20
	r.Stream(part, func(stream io.Reader) error {
		source := bufio.NewReader(stream)
		var data bytes.Buffer
		var c record
		for r.Text.Err() == nil {
			kind, err := binary.ReadUvarint(source)
			if errors.Is(err, io.EOF) {
				break
			}
			size, sizeErr := binary.ReadUvarint(source)
			if err != nil || sizeErr != nil || size > maxRecord {
				return io.ErrUnexpectedEOF
			}
			data.Reset()
			if c.data, err = source.Peek(int(size)); err == nil {
				_, err = source.Discard(int(size))
			} else {
				_, err = io.CopyN(&data, source, int64(size))
				c.data = data.Bytes()
			}
			use(kind, &c)
			if err != nil {
				return io.ErrUnexpectedEOF
			}
		}
		if c.short {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
}

func (r *reader) listBinarySheets() (sheets []sheet) {
	r.eachRecord(r.main, func(kind uint64, c *record) {
		switch {
		case kind == brtWbProp:
			r.book.date1904 = c.uint(4)&1 != 0
		case kind == brtBundleSh && len(sheets) < maxList:
			hsState := c.uint(4)
			c.uint(4) // iTabID
			strRelID := c.text()
			strName := c.text()
			r.meta.HiddenContent = r.meta.HiddenContent || hsState != 0
			sheets = append(sheets, sheet{string(strName), string(strRelID)})
		}
	})
	return sheets
}

// readBinaryPart is readPart for the parts of a binary workbook.
func (r *reader) readBinaryPart(part *zippackage.Part, role string) bool {
	switch role {
	case "styles":
		r.readBinaryStyles(part)
	case "sharedStrings", "comments", "worksheet", "chartsheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet":
		r.eachRecord(part, r.readBinaryText)
	case "table": // Its column names are also in the sheet's cells.
		r.Take(part)
	default:
		return false
	}
	return true
}

func (r *reader) readBinaryStyles(part *zippackage.Part) {
	inCellXFs := false
	r.eachRecord(part, func(kind uint64, c *record) {
		switch {
		case kind == brtFmt:
			ifmt := c.uint(2)
			r.book.define(int(ifmt), string(c.text()))
		case kind == brtBeginCellXFs, kind == brtEndCellXFs:
			inCellXFs = kind == brtBeginCellXFs
		case kind == brtXF && inCellXFs:
			c.uint(2) // ixfeParent
			iFmt := c.uint(2)
			r.book.addStyle(int(iFmt))
		}
	})
}

func (r *reader) readBinaryText(kind uint64, c *record) {
	const fDyZero, fHidden = 1 << 12, 1
	switch {
	case kind == brtRowHdr:
		c.uint(4) // rw
		c.uint(4) // ixfe
		c.uint(2) // miyRw
		flags := c.uint(2)
		r.meta.HiddenContent = r.meta.HiddenContent || flags&fDyZero != 0
		r.Text.Gap(textwriter.Line)
	case kind == brtColInfo:
		c.uint(8) // colFirst and colLast
		c.uint(8) // coldx and ixfe
		flags := c.uint(2)
		r.meta.HiddenContent = r.meta.HiddenContent || flags&fHidden != 0
	case kind >= brtCellRk && kind <= brtFmlaError, kind == brtCellRString:
		c.uint(4) // column
		r.readBinaryCell(kind, c)
	case kind >= brtShortRk && kind <= brtShortIsst: // The same cells without their column.
		r.readBinaryCell(kind-brtShortRk+brtCellRk, c)
	case kind == brtSSTItem:
		r.addSharedString(c.richText())
	case kind == brtCommentAuthor:
		r.Text.Line(c.text())
	case kind == brtCommentText:
		r.meta.HiddenContent = true
		r.Text.Line(c.richText())
	case kind == brtBeginHeaderFooter:
		for c.uint(2); len(c.data) > 0; {
			r.Text.Line(numfmt.HeaderText(c.text()))
		}
	}
}

func (r *reader) readBinaryCell(kind uint64, c *record) {
	iStyleRef := int(c.uint(4) & 0xffffff)
	var buffer [64]byte
	var text []byte
	switch kind {
	case brtCellRk:
		text = r.book.appendNumber(buffer[:0], numfmt.RK(uint32(c.uint(4))), iStyleRef)
	case brtCellReal, brtFmlaNum:
		text = r.book.appendNumber(buffer[:0], math.Float64frombits(c.uint(8)), iStyleRef)
	case brtCellBool, brtFmlaBool:
		text = numfmt.AppendBool(buffer[:0], c.uint(1) != 0)
	case brtCellError, brtFmlaError:
		text = numfmt.AppendError(buffer[:0], byte(c.uint(1)))
	case brtCellSt, brtFmlaString:
		text = c.text()
	case brtCellRString:
		text = c.richText()
	case brtCellIsst:
		text = r.sharedString(int(c.uint(4)))
	}
	r.Text.Gap(textwriter.Cell)
	r.Text.Text(text)
}
