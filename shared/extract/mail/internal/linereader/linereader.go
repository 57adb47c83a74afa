// Package linereader gives line-based formats cheap access to any part of a file
// through one buffer of fixed size.
package linereader

import (
	"bytes"
	"io"
	"slices"

	"custody/shared/extract"
)

// Reach is how much View returns at least, and the most that Line does.
const Reach = 64 << 10

const capacity = 4 * Reach

// A Span is a range of offsets, without its End.
type Span struct{ Start, End int64 }

// Len returns the number of bytes in s.
func (s Span) Len() int64 { return s.End - s.Start }

// A Window shows a file. The slices that it returns are valid until its next
// call. The zero Window is ready for Reset.
type Window struct {
	file  io.ReaderAt
	size  int64
	start int64
	data  []byte
	store []byte
	err   error
}

// Of returns a Window on bytes in memory.
func Of(data []byte) *Window { return &Window{size: int64(len(data)), data: data} }

// Reset shows another file and keeps the buffer.
func (w *Window) Reset(in *extract.Input) {
	*w = Window{file: in.ReaderAt, size: in.Size, data: in.Head, store: w.store}
}

// All returns the span of the whole file.
func (w *Window) All() Span { return Span{End: w.size} }

// Err returns the first read error. What could not be read is shown as zeros,
// so that callers need check only once, at the end.
func (w *Window) Err() error { return w.err }

// View returns the start of s: all of it, or at least Reach bytes.
func (w *Window) View(s Span) []byte {
	s.End = min(s.End, w.size)
	if s.Len() <= 0 {
		return nil
	}
	if s.Start < w.start || min(s.End, s.Start+Reach) > w.start+int64(len(w.data)) {
		w.start = s.Start
		if w.size <= capacity {
			w.start = 0
		}
		length := int(min(capacity, w.size-w.start))
		w.store = slices.Grow(w.store[:0], length)[:length]
		if n, err := w.file.ReadAt(w.store, w.start); n < length {
			clear(w.store[n:])
			w.err = err
		}
		w.data = w.store
	}
	return w.data[s.Start-w.start : min(s.End-w.start, int64(len(w.data)))]
}

// Line returns the first line of s with its line end, or Reach bytes of a longer one.
func (w *Window) Line(s Span) []byte {
	view := w.View(s)
	view = view[:min(len(view), Reach)]
	if i := bytes.IndexByte(view, '\n'); i >= 0 {
		return view[:i+1]
	}
	return view
}

// Index returns the offset of the first pattern in s, or -1. The pattern must
// be much shorter than Reach.
func (w *Window) Index(s Span, pattern []byte) int64 {
	for {
		view := w.View(s)
		if i := bytes.Index(view, pattern); i >= 0 {
			return s.Start + int64(i)
		}
		if s.Start+int64(len(view)) >= min(s.End, w.size) {
			return -1
		}
		s.Start += int64(len(view) - len(pattern) + 1)
	}
}

// IndexLine returns the offset of the first line in s that starts with what
// follows the "\n" which begins pattern, or -1.
func (w *Window) IndexLine(s Span, pattern []byte) int64 {
	if bytes.HasPrefix(w.View(s), pattern[1:]) {
		return s.Start
	}
	if at := w.Index(s, pattern); at >= 0 {
		return at + 1
	}
	return -1
}

// Blank reports whether s holds only white space.
func (w *Window) Blank(s Span) bool {
	for view := w.View(s); len(view) > 0; view = w.View(s) {
		if len(bytes.TrimLeft(view, " \t\r\n\x00\x1A")) > 0 {
			return false
		}
		s.Start += int64(len(view))
	}
	return true
}

// Chomp returns s without the one line end that it may finish with.
func (w *Window) Chomp(s Span) Span {
	tail := w.View(Span{max(s.Start, s.End-2), s.End})
	if bytes.HasSuffix(tail, []byte("\r\n")) {
		s.End -= 2
	} else if bytes.HasSuffix(tail, []byte("\n")) {
		s.End--
	}
	return s
}

// Copy writes s to to.
func (w *Window) Copy(to io.Writer, s Span) error {
	for view := w.View(s); len(view) > 0; view = w.View(s) {
		if _, err := to.Write(view); err != nil {
			return err
		}
		s.Start += int64(len(view))
	}
	return w.err
}
