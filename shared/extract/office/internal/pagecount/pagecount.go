// Package pagecount judges the page count that a word processor stored.
//
// Word stores 1 for any document that it has not laid out, and other programs
// copy the count of their template. Pages are not laid out here either, so a
// count is kept only where the text agrees with it.
package pagecount

// A Body is what is known about the length of a document's main text.
type Body struct {
	// Bytes is its length in UTF-8.
	Bytes int64
	// Lines counts its paragraphs or lines, and Breaks the page breaks in it.
	Lines, Breaks int64
}

const (
	// No ordinary page holds more than this, even in small type and two bytes a letter.
	fullPageBytes = 8000
	// This much fits on one page even with wide spacing.
	shortBytes = 1500
	shortLines = 40
)

// Plausible returns the stored count if the body can fit in it, and otherwise 0.
func Plausible(stored int64, body Body) int64 {
	if stored <= body.Breaks || body.Bytes/fullPageBytes >= stored {
		return 0
	}
	return stored
}

// OfWord is Plausible for Word's formats, where a count of 1 is believed only of a text too short to need more.
func OfWord(stored int64, body Body) int64 {
	if stored == 1 && (body.Bytes > shortBytes || body.Lines > shortLines) {
		return 0
	}
	return Plausible(stored, body)
}
