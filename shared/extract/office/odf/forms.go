package odf

import (
	"strconv"

	"custody/shared/extract/office/internal/textwriter"
)

// readFieldmark writes the answer in one of Word's check boxes or drop-down lists, as LibreOffice keeps them.
// The choices that were not taken follow the paragraph.
func (w *walker) readFieldmark() {
	const prefix = "vnd.oasis.opendocument.field."
	s := w.s
	kind := string(s.Attr("type"))
	var entries []string
	ticked := false
	selected := 0
	for depth := s.Depth; s.Inside(depth); {
		if !s.Is("param") {
			continue
		}
		switch string(s.Attr("name")) {
		case "Checkbox_Checked":
			ticked = s.Bool("value", false)
		case "Dropdown_Selected":
			selected, _ = strconv.Atoi(string(s.Attr("value")))
		case "Dropdown_ListEntry":
			if len(entries) < maxEntries {
				entries = append(entries, string(s.Attr("value")))
			}
		}
	}
	if kind == prefix+"FORMCHECKBOX" {
		w.write(textwriter.CheckBox(ticked))
	}
	for i, entry := range entries {
		if i == selected {
			w.write([]byte(entry))
		} else {
			w.text.Note([]byte(entry))
		}
	}
}

// writeControl writes a form's control (OpenDocument 1.3 Part 3, 13.5), after a box if it can be ticked or chosen.
func (w *walker) writeControl() {
	s := w.s
	var line []byte
	switch {
	case s.Is("checkbox"):
		line = append(textwriter.CheckBox(string(s.Attr("current-state")) == "checked"), ' ')
	case s.Is("radio"), s.Is("option"):
		line = append(textwriter.CheckBox(s.Bool("current-selected", false)), ' ')
	}
	w.text.Note(append(line, s.Attr("label")...))
	w.text.Note(s.Attr("current-value"))
}
