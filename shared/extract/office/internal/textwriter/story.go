package textwriter

import "unicode/utf8"

// A Story is one flow of text, such as the body or a footnote. It serves the formats
// that mark each run with its flow instead of nesting one in another. Any but Main is an aside.
type Story uint32

// The stories. A reader numbers its notes, boxes and so on upward from Aside.
const (
	Main Story = iota
	Deleted
	Hidden
	Aside
)

// InStory is Text for a run in a story.
func (w *Writer) InStory(story Story, text []byte) {
	if len(text) == 0 {
		return
	}
	if story != Main {
		w.BeginAside()
		defer w.EndAside()
		if story != w.story {
			w.Gap(Line)
		}
	}
	w.Text(text)
	w.story = story
}

// LabelInStory is Label for the number at the head of a note.
func (w *Writer) LabelInStory(story Story, label string) {
	w.InStory(story, []byte(label))
	w.aside.labelled = story != Main && label != ""
}

// Rune adds one character. A line feed in Main ends the paragraph, even an empty one.
func (w *Writer) Rune(story Story, r rune) {
	var buffer [utf8.UTFMax]byte
	switch {
	case r != '\n':
		w.InStory(story, utf8.AppendRune(buffer[:0], r))
	case story != Main:
		w.aside.gap = Line
	default:
		if w.main.gap == Line && w.main.started {
			// With no text of its own, this writes only the gap.
			w.main.add(nil)
		}
		w.Gap(Line)
		if len(w.main.text) > flushAt {
			w.flush()
		}
	}
}
