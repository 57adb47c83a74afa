package rtf

import (
	"bytes"
	"cmp"
	"strings"

	"custody/shared/extract/internal/numbering"
)

// notes numbers the footnotes, or the endnotes.
type notes struct {
	// The settings of the document apply until a section gives its own.
	document, section numbering.Notes
	counter           numbering.NoteCounter
}

// noteWord acts on a control word that bears on the numbers of notes, and reports whether it was one.
func (p *parser) noteWord() bool {
	switch string(p.text) {
	case "ftnalt":
		p.inEndnote = true
	case "chftn":
		p.writeNoteNumber()
	case "sectd":
		p.footnotes.section = p.footnotes.document
		p.endnotes.section = p.endnotes.document
	default:
		return bytes.Contains(p.text, []byte("ftn")) && p.noteSetting()
	}
	return true
}

// noteSetting acts on a word such as \ftnstart. An "a" before it is for endnotes, and an "s" before that for one section.
func (p *parser) noteSetting() bool {
	word, forSection := strings.CutPrefix(string(p.text), "s")
	word, forEndnotes := strings.CutPrefix(word, "a")
	kind := &p.footnotes
	if forEndnotes {
		kind = &p.endnotes
	}
	if !forSection {
		applyNoteSetting(&kind.document, word, p.number)
	}
	return applyNoteSetting(&kind.section, word, p.number)
}

func applyNoteSetting(to *numbering.Notes, word string, number int) bool {
	switch word {
	case "ftnstart":
		to.Start = number
	case "ftnrstcont":
		to.Restart = numbering.Never
	case "ftnrestart":
		to.Restart = numbering.EachSection
	case "ftnrstpg":
		to.Restart = numbering.EachPage
	case "ftnnar":
		to.Style = numbering.Decimal
	case "ftnnalc":
		to.Style = numbering.LowerLetter
	case "ftnnauc":
		to.Style = numbering.UpperLetter
	case "ftnnrlc":
		to.Style = numbering.LowerRoman
	case "ftnnruc":
		to.Style = numbering.UpperRoman
	case "ftnnchi":
		to.Style = numbering.Chicago
	default:
		return false
	}
	return true
}

// writeNoteNumber writes the number at the head of a note. The one in the body is left out, since it would join a word.
func (p *parser) writeNoteNumber() {
	if !p.inNote || p.noteDeleted || p.deleted || p.html {
		return
	}
	kind := &p.footnotes
	if p.inEndnote {
		kind = &p.endnotes
	}
	label, err := kind.counter.Next(kind.section)
	p.flow.LabelInStory(p.story, label)
	p.omitted = cmp.Or(p.omitted, err)
}
