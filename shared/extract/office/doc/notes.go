package doc

import (
	"cmp"

	"custody/shared/extract/internal/numbering"
)

// notes numbers the notes of one story.
type notes struct {
	numbering.Notes
	counter numbering.NoteCounter
	// sections holds the section of each note that is still to come, and section that of the last one.
	sections []int64
	section  int64
}

func (d *document) notesOf(story int64) notes {
	const referenceSize, sedSize = 2, 12
	n := notes{Notes: d.noteSettings(story)}
	if n.Restart != numbering.EachSection {
		return n
	}
	table := int64(plcffndRef)
	if story == endnotes {
		table = plcfendRef
	}
	references := newPLC(d.readTable(table), referenceSize)
	sections := newPLC(d.readTable(plcfSed), sedSize)
	for i := range references.count {
		// Zero stands for a note with a mark of its own, which is not counted ([MS-DOC] 2.8.19).
		if references.element(i).U16(0) != 0 {
			n.sections = append(n.sections, sections.find(references.position(i)))
		}
	}
	return n
}

// writeNoteNumber writes the number at the head of a note.
func (d *document) writeNoteNumber(props *properties) {
	n := &d.notes
	if len(n.sections) > 0 {
		if n.sections[0] != n.section {
			n.counter.EndSection()
		}
		n.section = n.sections[0]
		n.sections = n.sections[1:]
	}
	if !props.deleted {
		label, err := n.counter.Next(n.Notes)
		d.flow.Label(label)
		d.omitted = cmp.Or(d.omitted, err)
	}
}

// noteSettings reads from the Dop ([MS-DOC] 2.7.2 and 2.7.4) how the notes of a story are numbered.
func (d *document) noteSettings(story int64) numbering.Notes {
	const atRncFtn, atRncEdn, atOldFormats, atNfcFtnRef, atNfcEdnRef = 2, 52, 54, 492, 494
	if d.fib.version == word2 || story != footnotes && story != endnotes {
		return numbering.Notes{Style: numbering.None}
	}
	settings := d.readTable(dop)
	counting := settings.U16(atRncFtn)
	format := settings.U16(atNfcFtnRef)
	oldFormat := settings.U16(atOldFormats) >> 2 & 0xf
	if story == endnotes {
		counting = settings.U16(atRncEdn)
		format = settings.U16(atNfcEdnRef)
		oldFormat = settings.U16(atOldFormats) >> 6 & 0xf
	}
	// The older field holds only the first 16 formats, but some writers fill in no other.
	if format == 0 {
		format = oldFormat
	}
	return numbering.Notes{Style: numbering.StyleOfCode(int(format)), Start: int(counting >> 2), Restart: numbering.Restart(counting & 3)}
}
