package ooxml

import (
	"strings"

	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/xmlscan"
)

// A workbook holds what the cells of every sheet refer to.
type workbook struct {
	date1904 bool
	formats  numfmt.Table
	// cellFormats holds the number format of each cell style.
	cellFormats []*numfmt.Format
	// cellFonts holds the styles that have a symbol font.
	cellFonts map[int]*symbolfont.Font
	strings   stringTable
}

type sheet struct {
	name, relationship string
}

// readSheets reads the sheets in the order of their tabs (ECMA-376 Part 1, 18.2.20).
func (r *reader) readSheets(rels []relationship) {
	var sheets []sheet
	if strings.HasSuffix(r.main.Name, ".bin") {
		sheets = r.listBinarySheets()
	} else {
		sheets = r.listSheets()
	}
	byID := indexByID(rels)
	for _, sheet := range sheets {
		r.Text.Line([]byte(sheet.name))
		if rel, ok := byID[sheet.relationship]; ok {
			r.visit(rel, 1)
		} else if sheet.relationship != "" { // An Excel 5 module is listed without a part.
			r.Damage("The workbook lists a sheet that it does not locate.")
		}
	}
}

func (r *reader) listSheets() (sheets []sheet) {
	r.Scan(r.main, func(s *xmlscan.Scanner) {
		for s.NextStart() {
			switch string(s.Name) {
			case "workbookPr":
				r.book.date1904 = s.Bool("date1904", r.book.date1904)
			case "sheet":
				if strings.HasSuffix(string(s.Attr("state")), "idden") { // hidden or veryHidden
					r.meta.HiddenContent = true
				}
				if len(sheets) < maxList {
					sheets = append(sheets, sheet{string(unescapeUnits(s.Attr("name"))), string(s.PrefixedAttr("id"))})
				}
			}
		}
	})
	return sheets
}

func (b *workbook) define(id int, code string) {
	if id >= 0 && id < maxList {
		b.formats.Define(id, code)
	}
}

func (b *workbook) addStyle(formatID int) {
	if len(b.cellFormats) < 16*maxList {
		b.cellFormats = append(b.cellFormats, b.formats.Lookup(min(max(formatID, 0), maxList)))
	}
}

func (b *workbook) setFont(style int, font *symbolfont.Font) {
	if b.cellFonts == nil {
		b.cellFonts = map[int]*symbolfont.Font{}
	}
	b.cellFonts[style] = font
}

func (b *workbook) appendNumber(dst []byte, v float64, style int) []byte {
	var format *numfmt.Format
	if style >= 0 && style < len(b.cellFormats) {
		format = b.cellFormats[style]
	}
	return format.AppendCell(dst, v, b.date1904)
}
