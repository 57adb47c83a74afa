package xls

import (
	"math"

	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/ole"
)

// A bitSet holds row or column numbers.
type bitSet [1 << 16 / 64]uint64

func (b *bitSet) add(i int64)      { b[i/64] |= 1 << (i % 64) }
func (b *bitSet) has(i int64) bool { return b[i/64]>>(i%64)&1 != 0 }

// A position is a cell's row and column, and the index of its format.
type position struct{ row, column, style int64 }

// cellRecord writes the value in a record, [MS-XLS] 2.5.19, if it is a cell.
func (w *workbook) cellRecord(typ int64, data ole.Data) {
	at := position{row: data.U16(0), column: data.U16(2), style: data.U16(4)}
	value := data.From(6)
	countSize := 2
	// BIFF2, and Microsoft Graph after it, have three bytes of attributes in place of the index.
	if w.biff == 2 && typ <= rtFormula || w.graph || typ < rtFormula {
		at.style = data.U8(5) & 0x3f
		value = data.From(7)
		countSize = 1
	}
	switch typ {
	case rtLabelSst:
		if i := value.U32(0); i < int64(len(w.strings.ends)) {
			w.textCell(at, w.strings.at(int(i)))
		} else {
			w.damaged("A cell's text is missing from its table of strings.")
		}
	case rtNumber, rtNumber2:
		w.number(at, math.Float64frombits(value.U64(0)))
	case rtInteger2:
		w.number(at, float64(value.U16(0)))
	case rtRK:
		w.number(at, numfmt.RK(uint32(value.U32(0))))
	case rtMulRk:
		const rkRecSize = 6
		for rest := data.From(4); len(rest) >= rkRecSize; rest = rest[rkRecSize:] {
			at.style = rest.U16(0)
			w.number(at, numfmt.RK(uint32(rest.U32(2))))
			at.column = (at.column + 1) & 0xffff
		}
	case rtLabel, rtLabel2, rtRString:
		w.textCell(at, w.text(value, countSize))
	case rtBoolErr, rtBoolErr2:
		w.boolOrError(at, value.U8(0), value.U8(1) != 0)
	case rtFormula, rtFormula3, rtFormula4:
		w.formulaValue(at, value)
	}
}

// formulaValue is [MS-XLS] 2.5.133. Text follows in a String record.
func (w *workbook) formulaValue(at position, value ole.Data) {
	const atExprO, notNumber, boolean, failure = 6, 0xffff, 1, 2
	switch kind := value.U8(0); {
	case value.U16(atExprO) != notNumber:
		w.number(at, math.Float64frombits(value.U64(0)))
	case kind == boolean || kind == failure:
		w.boolOrError(at, value.U8(2), kind == failure)
	default:
		w.formula = at
	}
}

// boolOrError writes a Bes, [MS-XLS] 2.5.10.
func (w *workbook) boolOrError(at position, code int64, isError bool) {
	if isError {
		w.cell(at, numfmt.AppendError(w.scratch[:0], byte(code)))
	} else {
		w.cell(at, numfmt.AppendBool(w.scratch[:0], code != 0))
	}
}

func (w *workbook) number(at position, v float64) {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		w.cell(at, []byte("#NUM!"))
		return
	}
	var format *numfmt.Format
	switch {
	case w.graph:
	case w.biff == 2:
		format = w.formats.Lookup(int(at.style))
	case at.style < int64(len(w.styles)):
		format = w.formats.Lookup(int(w.styles[at.style]))
	}
	w.scratch = format.AppendCell(w.scratch[:0], v, w.date1904)
	w.cell(at, w.scratch)
}

func (w *workbook) textCell(at position, text []byte) {
	w.cell(at, w.fonts.byStyle[at.style].Convert(text))
}

func (w *workbook) cell(at position, text []byte) {
	if len(text) == 0 {
		return
	}
	if w.hiddenRows.has(at.row) || w.hiddenColumns.has(at.column) {
		w.out.Meta().HiddenContent = true
	}
	if w.midRow && at.row == w.row {
		w.buffer = append(w.buffer, '\t')
	} else {
		w.endRow()
	}
	w.buffer = append(w.buffer, text...)
	w.row = at.row
	w.midRow = true
}

func (w *workbook) endRow() {
	if w.midRow {
		w.buffer = append(w.buffer, '\n')
		w.midRow = false
	}
}

// line writes text that belongs to no cell.
func (w *workbook) line(text []byte) {
	if len(text) > 0 {
		w.endRow()
		w.buffer = append(w.buffer, text...)
		w.row = -1
		w.midRow = true
	}
}

func (w *workbook) flush() error {
	_, err := w.out.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}
