package xls

import (
	"unicode/utf16"

	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/ole"
)

// fonts holds the workbook's symbol fonts. Most workbooks have none.
type fonts struct {
	count   int64
	byIndex map[int64]*symbolfont.Font
	// byStyle holds the cell styles that use one.
	byStyle map[int64]*symbolfont.Font
}

// font reads a Font record, [MS-XLS] 2.4.122.
func (w *workbook) font(data ole.Data) {
	// No font has the index 4, [MS-XLS] 2.5.129.
	const atFontName, skippedIndex = 14, 4
	if w.fonts.count == skippedIndex {
		w.fonts.count++
	}
	if font := symbolfont.Named(string(w.text(data.From(atFontName), 1))); font != nil && w.fonts.count < maxEntries {
		w.fonts.byIndex[w.fonts.count] = font
	}
	w.fonts.count++
}

// applyRuns reads the count FormatRuns ([MS-XLS] 2.5.132) of a string, and returns it as their fonts show it.
func (w *workbook) applyRuns(text []byte, c *cursor, count int64) []byte {
	units := utf16.Encode([]rune(string(text)))
	var shown []byte
	var font *symbolfont.Font
	from := 0
	addUpTo := func(end int) {
		end = min(max(end, from), len(units))
		shown = append(shown, font.Convert([]byte(string(utf16.Decode(units[from:end]))))...)
		from = end
	}
	for ; count > 0 && !c.short; count-- {
		addUpTo(int(c.number(2)))
		font = w.fonts.byIndex[c.number(2)]
	}
	addUpTo(len(units))
	return shown
}
