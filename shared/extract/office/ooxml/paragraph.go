package ooxml

import (
	"cmp"
	"slices"
	"strconv"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

// readParagraphProperties reads the pPr of a Word paragraph (ECMA-376 Part 1, 17.3.1.26) and writes its number.
func (w *walker) readParagraphProperties() {
	s := w.s
	direct := wordStyle{numID: unset, level: unset}
	var styleID string
	var markDeleted, markHidden bool
	for depth := s.Depth; s.Inside(depth); {
		if s.Kind != xmlscan.Start {
			continue
		}
		switch string(s.Name) {
		case "pStyle":
			styleID = string(s.Attr("val"))
		case "numId":
			direct.numID = s.Int("val", unset)
		case "ilvl":
			direct.level = s.Int("val", unset)
		case "vanish":
			markHidden = s.Bool("val", true)
		case "del", "moveFrom":
			markDeleted = true
			w.revision()
		case "ins", "moveTo":
			w.revision()
		case "sectPr":
			w.endsSection = w.role == ""
		case "footnotePr", "endnotePr":
			w.notesOf(s.Name).readSettings(s)
		case "pPrChange", "rPrChange", "sectPrChange":
			// These hold the properties as they were before a tracked change.
			s.Skip()
		}
	}
	w.paragraphStyle = w.styles.resolve(styleID)
	// The building blocks of a glossary have lists of their own, and no place in any count.
	if markDeleted || w.role == "glossaryDocument" {
		return
	}
	label := w.countParagraph(direct, styleID)
	if markHidden {
		// Word skips numbers with empty hidden paragraphs, so the label waits for some text.
		w.pendingLabel = label
	} else {
		w.Text.Label(label)
	}
}

func (w *walker) countParagraph(direct wordStyle, styleID string) string {
	id := direct.numID
	if id == unset {
		id = w.paragraphStyle.numID
	}
	list := w.numOf(id)
	if list == nil {
		return ""
	}
	level := direct.level
	for _, tied := range [...]string{styleID, w.paragraphStyle.listStyle} {
		if level == unset && tied != "" {
			level = slices.Index(list.abstract.styles[:], tied)
		}
	}
	if level == unset {
		level = max(w.paragraphStyle.level, 0)
	}
	return w.currentCounters().Next(list.list, level)
}

func (w *walker) currentCounters() *numbering.Counters {
	if w.textBoxes > 0 {
		return &w.boxCounters
	}
	return &w.counters
}

// writeField writes what a field's instruction holds or stands for. The field's stored result is ordinary text.
func (w *walker) writeField(instruction []byte) {
	w.write(textwriter.Shown(instruction))
	w.Text.Note(textwriter.Link(instruction))
	if w.deletions == 0 && w.role != "glossaryDocument" {
		number, err := w.currentCounters().Field(instruction, w.paragraphStyle.heading)
		w.write([]byte(number))
		w.omitted = cmp.Or(w.omitted, err)
	}
}

// notesOf returns the kind of notes that an element such as footnoteReference or endnotePr is about.
func (w *walker) notesOf(element []byte) *wordNotes {
	if element[0] == 'f' {
		return &w.footnotes
	}
	return &w.endnotes
}

// symbol writes a character that is given by its font and code, 17.3.3.30.
func (w *walker) symbol() {
	code, err := strconv.ParseUint(string(w.s.Attr("char")), 16, 16)
	if err != nil || code < ' ' {
		w.Text.Gap(textwriter.Space)
		return
	}
	shown := symbolfont.Named(string(w.s.Attr("font"))).Rune(rune(code))
	w.write([]byte(string(shown)))
}

// readFormField writes the answer in a check box or drop-down list, which have
// no field result (17.16.17). The choices that were not taken follow the paragraph.
func (w *walker) readFormField() {
	s := w.s
	var entries []string
	var isCheckBox, ticked bool
	fallback := 0
	result := unset
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Is("checkBox"):
			isCheckBox = true
		case s.Is("default"):
			fallback = s.Int("val", 0)
			ticked = ticked || result == unset && s.Bool("val", true)
		case s.Is("checked"):
			ticked = s.Bool("val", true)
			result = 0
		case s.Is("result"):
			result = s.Int("val", unset)
		case s.Is("listEntry") && len(entries) < maxList:
			entries = append(entries, string(s.Attr("val")))
		}
	}
	if isCheckBox {
		w.write(textwriter.CheckBox(ticked))
		return
	}
	if result == unset {
		result = fallback
	}
	for i, entry := range entries {
		if i == result {
			w.write([]byte(entry))
		} else {
			w.Text.Note([]byte(entry))
		}
	}
}
