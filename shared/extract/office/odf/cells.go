package odf

import (
	"bytes"
	"strconv"

	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

// A cell is the table cell that is being read.
type cell struct {
	// value is what it stores, and shown the start of the text that it displays.
	value, shown []byte
	// asides is how many notes and frames were open around it. The text of any other is not the cell's.
	asides int
	font   *symbolfont.Font
}

func (w *walker) beginCell() {
	w.cells++
	w.cell = cell{value: w.cell.value[:0], shown: w.cell.shown[:0], asides: w.asides}
	for _, name := range [...]string{"value", "date-value", "time-value", "boolean-value", "string-value"} {
		w.cell.value = append(w.cell.value, w.s.Attr(name)...)
	}
	// A number stays a number, whatever it is drawn as.
	if len(w.cell.value) == 0 && len(w.styles.fonts) > 0 {
		w.cell.font = w.styles.resolve("table-cell", w.s.Attr("style-name")).font
	}
}

func (w *walker) noteShown(text []byte) {
	const longestNumber = 256
	if len(w.cell.value) > 0 && w.asides == w.cell.asides && len(w.cell.shown) < longestNumber {
		w.cell.shown = append(w.cell.shown, text...)
	}
}

// endCell writes the stored value of a cell that displays nothing, or whose format hides part of it.
func (w *walker) endCell() {
	w.cells = max(w.cells-1, 0)
	w.text.Gap(textwriter.Cell)
	if len(w.cell.shown) == 0 {
		w.text.Text(w.cell.value)
		w.text.Gap(textwriter.Cell)
	}
	w.cell.value = w.cell.value[:0]
	w.cell.font = nil
}

// writeHiddenValue follows the paragraph of a cell with what its format leaves out.
func (w *walker) writeHiddenValue() {
	shown := w.cell.shown
	if len(w.cell.value) == 0 || len(shown) == 0 || w.asides != w.cell.asides || bytes.Equal(shown, w.cell.value) {
		return
	}
	if number, err := strconv.ParseFloat(string(w.cell.value), 64); err == nil {
		w.text.Text(numfmt.AppendHiddenNumber(nil, shown, number))
	} else if date := xmlscan.Time(string(w.cell.value)); date.Year() > 1900 {
		w.text.Text(numfmt.AppendHiddenDate(nil, shown, date))
	}
	w.cell.value = w.cell.value[:0]
}
