// Package textwriter lays the pieces of an office document out as plain text, so that
// words neither fuse nor split.
package textwriter

import (
	"io"

	"strings"

	"custody/shared/internal/bufpool"
)

// A Gap separates two pieces of text. Where several meet, the widest is written.
type Gap uint8

// The gaps, narrowest first.
const (
	Space Gap = iota + 1
	Cell
	Line
)

const gapBytes = "  \t\n"

// flushAt is how much text a Writer holds back.
const flushAt = 32 << 10

// A Writer takes running text and asides. An aside is what interrupts a
// paragraph, perhaps in mid-word: a deletion, a note, a text box. It is written
// after that paragraph, so that the paragraph reads as it is displayed.
type Writer struct {
	to          io.Writer
	main, aside stream
	nesting     int
	// story is that of the last run given to InStory.
	story   Story
	written int64
	err     error
	// borrowed is what main.text starts in, until Close.
	borrowed []byte
}

type stream struct {
	text    []byte
	gap     Gap
	started bool
	// labelled is set just after an automatic number.
	labelled bool
}

// New returns a Writer, which must be closed.
func New(to io.Writer) *Writer {
	w := &Writer{to: to, borrowed: bufpool.Get(2 * flushAt)}
	w.main.text = w.borrowed[:0]
	return w
}

func (w *Writer) current() *stream {
	if w.nesting > 0 {
		return &w.aside
	}
	return &w.main
}

// Text continues the current word.
func (w *Writer) Text(text []byte) {
	if len(text) == 0 {
		return
	}
	s := w.current()
	s.add(text)
	w.written += int64(len(text))
	if len(w.aside.text) > 32*flushAt {
		w.placeAside()
	}
	if len(w.main.text) > flushAt {
		w.flush()
	}
}

func (s *stream) add(text []byte) {
	// A number must not join the word after it, but needs no space before a bracket or another space.
	if s.labelled && len(text) > 0 && strings.IndexByte(" \t)]", text[0]) < 0 {
		s.gap = max(s.gap, Space)
	}
	s.labelled = false
	if s.gap > 0 && s.started {
		s.text = append(s.text, gapBytes[s.gap])
	}
	s.text = append(s.text, text...)
	s.gap = 0
	s.started = true
}

// Gap ends the current word.
func (w *Writer) Gap(gap Gap) {
	s := w.current()
	s.gap = max(s.gap, gap)
	if gap == Line && w.nesting == 0 {
		w.placeAside()
	}
}

// Line writes text on a line of its own.
func (w *Writer) Line(text []byte) {
	if len(text) > 0 {
		w.Gap(Line)
		w.Text(text)
		w.Gap(Line)
	}
}

// Label writes a paragraph's automatic number, if it has one, before its text.
func (w *Writer) Label(label string) {
	if label != "" {
		w.Text([]byte(label))
		w.current().labelled = true
	}
}

// Note writes text as an aside.
func (w *Writer) Note(text []byte) {
	w.BeginAside()
	w.Line(text)
	w.EndAside()
}

// BeginAside diverts text until the matching EndAside. Unless the caller adds a
// Gap, it continues the last aside.
func (w *Writer) BeginAside() { w.nesting++ }

// EndAside undoes one BeginAside.
func (w *Writer) EndAside() { w.nesting = max(w.nesting-1, 0) }

// EndPart ends the line and any aside that damage has left open.
func (w *Writer) EndPart() {
	w.nesting = 0
	w.Gap(Line)
}

// Written counts the bytes of text so far, without gaps.
func (w *Writer) Written() int64 { return w.written }

// Err returns the first error of the output, after which text is dropped.
func (w *Writer) Err() error { return w.err }

// Close ends the line and writes what is held back. More text may follow.
func (w *Writer) Close() error {
	w.EndPart()
	if w.main.started {
		w.main.text = append(w.main.text, '\n')
	}
	w.flush()
	w.main = stream{gap: w.main.gap}
	bufpool.Put(w.borrowed)
	w.borrowed = nil
	return w.err
}

func (w *Writer) placeAside() {
	if len(w.aside.text) == 0 {
		return
	}
	w.main.gap = Line
	w.main.add(w.aside.text)
	w.main.gap = Line
	w.aside = stream{text: w.aside.text[:0]}
	if len(w.main.text) > flushAt {
		w.flush()
	}
}

func (w *Writer) flush() {
	if w.err == nil && len(w.main.text) > 0 {
		_, w.err = w.to.Write(w.main.text)
	}
	w.main.text = w.main.text[:0]
}
