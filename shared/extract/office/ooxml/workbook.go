package ooxml

import (
	"strings"

	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/xmlscan"
)

// A workbook holds what the cells of every sheet refer to.
type workbook struct {
	date1904 bool
	formats  numfmt.Table
	// cellFormats holds the number format of each cell style.
	cellFormats []*numfmt.Format
	strings     stringTable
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

// readStyles finds a workbook's number formats (ECMA-376 Part 1, 18.8) and the
// styles of a Word document that hide text (17.7).
func (r *reader) readStyles(s *xmlscan.Scanner) {
	var style string
	for s.NextStart() {
		switch string(s.Name) {
		case "latentStyles", "cellStyleXfs", "dxfs":
			s.Skip()
		case "numFmt":
			r.book.define(s.Int("numFmtId", -1), string(s.Attr("formatCode")))
		case "xf":
			r.book.addStyle(s.Int("numFmtId", 0))
		case "style":
			style = string(s.Attr("styleId"))
		case "basedOn":
			if r.hiddenStyles[string(s.Attr("val"))] && len(r.hiddenStyles) < maxList {
				r.hiddenStyles[style] = true
			}
		case "vanish":
			if len(r.hiddenStyles) < maxList {
				r.hiddenStyles[style] = s.Bool("val", true)
			}
		}
	}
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

func (b *workbook) appendNumber(dst []byte, v float64, style int) []byte {
	var format *numfmt.Format
	if style >= 0 && style < len(b.cellFormats) {
		format = b.cellFormats[style]
	}
	return format.Append(dst, v, b.date1904)
}
