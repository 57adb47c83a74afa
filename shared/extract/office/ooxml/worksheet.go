package ooxml

import (
	"bytes"
	"strconv"

	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

// readWorksheet writes a line for each row (ECMA-376 Part 1, 18.3).
func (r *reader) readWorksheet(s *xmlscan.Scanner) {
	rest := newWalker(r, s, "worksheet")
	for s.NextStart() && r.Text.Err() == nil {
		switch string(s.Name) {
		case "c":
			r.readCell(s)
		case "row":
			r.Text.Gap(textwriter.Line)
			r.meta.HiddenContent = r.meta.HiddenContent || isHidden(s, "ht")
		case "col":
			r.meta.HiddenContent = r.meta.HiddenContent || isHidden(s, "width")
		case "dataValidation":
			for _, name := range []string{"promptTitle", "prompt", "errorTitle", "error"} {
				r.Text.Line(unescapeUnits(s.Attr(name)))
			}
		case "headerFooter":
			for depth := s.Depth; s.Inside(depth); {
				rest.step()
			}
		}
	}
}

// isHidden reports whether a row or column is marked as hidden, or has no extent.
func isHidden(s *xmlscan.Scanner, extent string) bool {
	return s.Bool("hidden", false) || s.Int(extent, 1) == 0
}

func (r *reader) readCell(s *xmlscan.Scanner) {
	var typeBuffer [len("inlineStr")]byte
	kind := append(typeBuffer[:0], s.Attr("t")...)
	style := s.Int("s", 0)
	text := r.scratch[:0]
	formula := false
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Kind != xmlscan.Start:
		case s.Is("f") && len(text) == 0:
			text = s.Content(append(text, '='))
			formula = true
		case s.Is("is"):
			text = appendRichText(text[:0], s)
			formula = false
			kind = append(kind[:0], "inlineStr"...)
		case s.Is("v"):
			// A formula that was never calculated stands for its value.
			before := len(text)
			text = s.Content(text)
			if len(text) > before || string(kind) == "str" {
				text = append(text[:0], text[before:]...)
				formula = false
			}
		}
	}
	r.scratch = text
	if len(text) == 0 || formula && len(text) == 1 {
		return
	}
	if !formula {
		text = r.cellValue(text, string(kind), style)
		// A number stays a number, whatever it is drawn as.
		if font := r.book.cellFonts[style]; font != nil && len(kind) > 0 && string(kind) != "n" {
			text = font.Convert(text)
		}
	}
	r.Text.Gap(textwriter.Cell)
	r.Text.Text(text)
}

// cellValue displays a value of an ST_CellType (18.18.11), and may overwrite it.
func (r *reader) cellValue(value []byte, kind string, style int) []byte {
	switch kind {
	case "s":
		i, err := strconv.Atoi(string(bytes.TrimSpace(value)))
		if err != nil {
			return value
		}
		return r.sharedString(i)
	case "b":
		return numfmt.AppendBool(value[:0], value[0] == '1' || value[0] == 't')
	case "str":
		return unescapeUnits(value)
	case "d":
		if t := xmlscan.Time(string(value)); t.Year() > 1904 && style > 0 {
			unixDay := 25569.0
			if r.book.date1904 {
				unixDay = 24107
			}
			return r.book.appendNumber(value[:0], unixDay+float64(t.UnixMilli())/86400e3, style)
		}
	case "", "n":
		if v, err := strconv.ParseFloat(string(value), 64); err == nil {
			return r.book.appendNumber(value[:0], v, style)
		}
	}
	return value
}
