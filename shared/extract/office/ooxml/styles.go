package ooxml

import (
	"strconv"
	"strings"

	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/xmlscan"
)

// A wordStyle is what a style of a Word document (ECMA-376 Part 1, 17.7) does to the text.
type wordStyle struct {
	basedOn      string
	numID, level int
	// listStyle is the style in the chain that named numID.
	listStyle string
	// heading is the level of a built-in heading style, from 1. It is not inherited.
	heading int

	hidden, setsHidden bool
	font               *symbolfont.Font
	setsFont           bool
}

type wordStyles map[string]*wordStyle

// resolve returns a style with what it inherits.
func (all wordStyles) resolve(id string) wordStyle {
	resolved := wordStyle{numID: unset, level: unset}
	if own := all[id]; own != nil {
		resolved.heading = own.heading
	}
	// The bound also ends a chain that runs in a circle.
	for range maxChain {
		style := all[id]
		if style == nil {
			break
		}
		if resolved.numID == unset {
			resolved.numID = style.numID
			resolved.listStyle = id
		}
		if resolved.level == unset {
			resolved.level = style.level
		}
		if !resolved.setsHidden {
			resolved.hidden = style.hidden
			resolved.setsHidden = style.setsHidden
		}
		if !resolved.setsFont {
			resolved.font = style.font
			resolved.setsFont = style.setsFont
		}
		id = style.basedOn
	}
	return resolved
}

func (r *reader) readWordStyles(s *xmlscan.Scanner) {
	style := &wordStyle{}
	for s.NextStart() {
		switch string(s.Name) {
		case "latentStyles", "pPrChange", "rPrChange":
			s.Skip()
		case "style":
			style = &wordStyle{numID: unset, level: unset}
			if id := s.Attr("styleId"); len(id) > 0 && len(r.styles) < maxList {
				r.styles[string(id)] = style
			}
		case "name":
			if level, ok := strings.CutPrefix(strings.ToLower(string(s.Attr("val"))), "heading "); ok {
				style.heading, _ = strconv.Atoi(level)
			}
		case "basedOn":
			style.basedOn = string(s.Attr("val"))
		case "numId":
			style.numID = s.Int("val", unset)
		case "ilvl":
			style.level = s.Int("val", unset)
		case "vanish":
			style.hidden = s.Bool("val", true)
			style.setsHidden = true
		case "rFonts":
			style.font, style.setsFont = fontOf(s)
		}
	}
}

// fontOf reads an rFonts element, and reports whether it sets the font of Latin letters.
func fontOf(s *xmlscan.Scanner) (font *symbolfont.Font, sets bool) {
	// A theme's font outranks the one that is named, and is never a symbol font.
	if s.Attr("asciiTheme") != nil {
		return nil, true
	}
	name := s.Attr("ascii")
	return symbolfont.Named(string(name)), name != nil
}

// readCellStyles finds the number format and font of each of a workbook's cell styles (18.8).
func (r *reader) readCellStyles(s *xmlscan.Scanner) {
	var fonts []*symbolfont.Font
	for s.NextStart() {
		switch string(s.Name) {
		case "cellStyleXfs", "dxfs":
			s.Skip()
		case "numFmt":
			r.book.define(s.Int("numFmtId", -1), string(s.Attr("formatCode")))
		case "font":
			if len(fonts) < maxList {
				fonts = append(fonts, nil)
			}
		case "name":
			if len(fonts) > 0 {
				fonts[len(fonts)-1] = symbolfont.Named(string(s.Attr("val")))
			}
		case "xf":
			if id := s.Int("fontId", 0); id >= 0 && id < len(fonts) && fonts[id] != nil {
				r.book.setFont(len(r.book.cellFormats), fonts[id])
			}
			r.book.addStyle(s.Int("numFmtId", 0))
		}
	}
}
