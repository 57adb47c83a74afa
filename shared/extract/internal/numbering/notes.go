package numbering

import "custody/shared/evidence"

// A Restart says where the count of notes begins again. The values are those that DOC stores.
type Restart int

// The places at which a count restarts.
const (
	Never Restart = iota
	EachSection
	EachPage
)

// Notes says how a section numbers its footnotes, or its endnotes.
type Notes struct {
	Style   Style
	Start   int
	Restart Restart
}

// A NoteCounter counts the footnotes, or the endnotes, of a document. The zero value is ready for use.
type NoteCounter struct {
	inDocument, inSection int
}

// EndSection says that the next note is in another section.
func (c *NoteCounter) EndSection() { c.inSection = 0 }

// Next counts a note and returns its number. Pages are not laid out here, and no number
// is better than a wrong one, so a number that depends on the page gives a Fault in its place.
func (c *NoteCounter) Next(notes Notes) (string, error) {
	before := c.inDocument
	if notes.Restart == EachSection {
		before = c.inSection
	}
	c.inDocument++
	c.inSection++
	if notes.Restart == EachPage && before > 0 {
		return "", evidence.Partial.Faultf("Its notes are numbered anew on each page. Their text was read, but their numbers were left out.")
	}
	return notes.Style.Format(max(notes.Start, 1) + before), nil
}
