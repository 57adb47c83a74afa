package textwriter

import "unicode/utf8"

// A Lane is a strand of text, for formats that mark each run with its strand
// instead of nesting one in another. Any but Main is an aside.
type Lane uint32

// The lanes. A reader numbers its notes, boxes and so on upward from Aside.
const (
	Main Lane = iota
	Deleted
	Hidden
	Aside
)

// InLane is Text for a run in a lane.
func (w *Writer) InLane(lane Lane, text []byte) {
	if len(text) == 0 {
		return
	}
	if lane != Main {
		w.BeginAside()
		defer w.EndAside()
		if lane != w.lane {
			w.Gap(Line)
		}
	}
	w.Text(text)
	w.lane = lane
}

// Rune adds one character. A line feed in Main ends the paragraph, even an empty one.
func (w *Writer) Rune(lane Lane, r rune) {
	var buffer [utf8.UTFMax]byte
	switch {
	case r != '\n':
		w.InLane(lane, utf8.AppendRune(buffer[:0], r))
	case lane != Main:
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
