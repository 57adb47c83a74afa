package rtf

import "custody/shared/extract/office/internal/textwriter"

// A form is a \formfield. A check box or a drop-down list has no field result: its answer is only here.
type form struct {
	kind, result, fallback int
	entries                []string
}

// The values of \fftype, and the \ffres that leaves the answer to \ffdefres.
const (
	checkBox = 1
	dropDown = 2
	noResult = 25
)

// Word allows 25 entries of 255 characters.
const (
	maxEntries    = 1024
	maxEntryBytes = 4096
)

func (p *parser) formWord() bool {
	switch string(p.text) {
	case "fftype":
		p.form.kind = p.number
	case "ffres":
		p.form.result = p.number
	case "ffdefres":
		p.form.fallback = p.number
	case "ffl":
		p.destination = skipped
		if len(p.form.entries) < maxEntries {
			p.destination = formEntry
			p.form.entries = append(p.form.entries, "")
		}
	default:
		return false
	}
	return true
}

func (f *form) addToEntry(text []byte) {
	if last := len(f.entries) - 1; last >= 0 && len(f.entries[last]) < maxEntryBytes {
		f.entries[last] += string(text)
	}
}

// writeForm writes the answer of the form field that has just ended. The choices that were not taken follow the paragraph.
func (p *parser) writeForm() {
	field := p.form
	p.form = form{}
	if field.result == noResult {
		field.result = field.fallback
	}
	switch field.kind {
	case checkBox:
		p.write(textwriter.CheckBox(field.result != 0))
	case dropDown:
		for i, entry := range field.entries {
			if i == field.result {
				p.write([]byte(entry))
			} else {
				p.flow.Note([]byte(entry))
			}
		}
	}
}
