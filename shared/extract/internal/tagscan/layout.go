package tagscan

import "io"

// A Gap separates two runs of text. Of several in a row, the widest is written.
type Gap int

// The gaps, from narrow to wide.
const (
	Space Gap = iota + 1
	Cell
	Line
	Paragraph
)

// A Layout writes runs of text with their white space collapsed, and with no
// gap at the start. The zero Layout is ready for Reset.
type Layout struct {
	w       io.Writer
	buf     []byte
	gap     Gap
	started bool
	err     error
}

// Reset starts a new text on w and keeps the buffer.
func (l *Layout) Reset(w io.Writer) { *l = Layout{w: w, buf: l.buf[:0]} }

// Break asks for a gap before the next text.
func (l *Layout) Break(gap Gap) { l.gap = max(l.gap, gap) }

// NewLine ends the line, or leaves a blank one if it has already ended.
func (l *Layout) NewLine() { l.gap = min(max(l.gap+1, Line), Paragraph) }

// Add writes text. Verbatim text keeps its white space.
func (l *Layout) Add(text []byte, verbatim bool) {
	for len(text) > 0 {
		end := len(text)
		if !verbatim {
			// Single spaces need no care, so a run goes on through them.
			for end = 0; end < len(text); end++ {
				if c := text[end]; c <= ' ' && (c != ' ' || end == 0 || end+1 == len(text) || text[end+1] <= ' ') {
					break
				}
			}
		}
		if end == 0 {
			l.Break(Space)
			text = text[1:]
			continue
		}
		if l.started {
			l.buf = append(l.buf, [...]string{Space: " ", Cell: "\t", Line: "\n", Paragraph: "\n\n"}[l.gap]...)
		}
		l.buf = append(l.buf, text[:end]...)
		text = text[end:]
		l.gap = 0
		l.started = true
	}
	if len(l.buf) >= 16<<10 {
		l.flush()
	}
}

func (l *Layout) flush() {
	if l.err == nil && len(l.buf) > 0 {
		_, l.err = l.w.Write(l.buf)
	}
	l.buf = l.buf[:0]
}

// Err returns the first error of the writer.
func (l *Layout) Err() error { return l.err }

// Close ends the last line and returns Err.
func (l *Layout) Close() error {
	if l.started {
		l.buf = append(l.buf, '\n')
	}
	l.flush()
	return l.err
}
