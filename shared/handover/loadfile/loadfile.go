// Package loadfile writes the files that review platforms load: Concordance
// DAT, CSV, and Opticon OPT.
package loadfile

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Format is a kind of load file, and its extension.
type Format string

// The formats of a load file with fields.
const (
	DAT Format = "dat"
	CSV Format = "csv"
)

// The delimiters of a DAT. The separator is a control character, which some
// editors show as a pilcrow.
const (
	datSeparator = '\x14'
	datQuote     = 'þ'
	datLineBreak = '®'
)

// A DAT has no agreed escapes. Ours are look-alikes, so that a value still reads
// well in a platform that knows nothing of them.
const (
	circledR        = 'Ⓡ'
	controlPictures = '␀'
	// A wordJoiner, which is invisible, goes before a look-alike that stands for itself.
	wordJoiner = '\u2060'
)

// A Writer writes rows in UTF-8, each ending in CRLF. The first is the header.
type Writer struct {
	// Escaped, unless it is nil, is called during Write with the index of each value
	// that a reader which knows only the format's delimiters would get back changed.
	Escaped func(field int)

	out    *bufio.Writer
	format Format
	fields int
	line   []byte
}

// NewWriter returns a Writer, which must be flushed. Relativity and Excel need
// the byte order mark to recognise UTF-8, and Nuix wants none.
func NewWriter(w io.Writer, format Format, bom bool) *Writer {
	writer := &Writer{out: bufio.NewWriterSize(w, 64<<10), format: format}
	if bom {
		// A bufio.Writer keeps its error for the next write.
		_, _ = writer.out.WriteString("\uFEFF")
	}
	return writer
}

// Write adds one row, which must have as many values as the header.
func (w *Writer) Write(values ...string) error {
	if w.fields == 0 {
		w.fields = len(values)
	}
	if len(values) != w.fields {
		return fmt.Errorf("a row of the load file has %d fields, and its header %d", len(values), w.fields)
	}
	separator, appendValue := byte(datSeparator), appendDAT
	if w.format == CSV {
		separator, appendValue = ',', appendCSV
	}
	w.line = w.line[:0]
	for i, value := range values {
		if i > 0 {
			w.line = append(w.line, separator)
		}
		var escaped bool
		w.line, escaped = appendValue(w.line, value)
		if escaped && w.Escaped != nil {
			w.Escaped(i)
		}
	}
	w.line = append(w.line, '\r', '\n')
	_, err := w.out.Write(w.line)
	return err
}

// Flush writes out what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func appendDAT(line []byte, value string) (_ []byte, escaped bool) {
	line = utf8.AppendRune(line, datQuote)
	for i, r := range value {
		switch {
		case r >= ' ' && r < utf8.RuneSelf || r == '\t':
		case r == '\n':
			r = datLineBreak
		case r == '\r':
			escaped = true
			if strings.HasPrefix(value[i:], "\r\n") {
				continue
			}
			r = datLineBreak
		case r < ' ':
			r, escaped = controlPictures+r, true
		case r == datLineBreak:
			r, escaped = circledR, true
		case r == datQuote:
			line, escaped = utf8.AppendRune(line, datQuote), true
		case r == circledR || r == wordJoiner || r >= controlPictures && r < controlPictures+' ':
			line, escaped = utf8.AppendRune(line, wordJoiner), true
		}
		line = utf8.AppendRune(line, r)
	}
	return utf8.AppendRune(line, datQuote), escaped
}

func appendCSV(line []byte, value string) (_ []byte, guarded bool) {
	line = append(line, '"')
	guarded = formula(value)
	if guarded {
		line = append(line, '\'')
	}
	for _, r := range value {
		if r == '"' {
			line = append(line, '"')
		}
		line = utf8.AppendRune(line, r)
	}
	return append(line, '"'), guarded
}

// formula reports whether a spreadsheet might compute value. It looks past white
// space, which an import may trim, and past apostrophes, so that taking one
// apostrophe off each such value undoes the guard.
func formula(value string) bool {
	rest := strings.TrimLeftFunc(value, func(r rune) bool { return r == '\'' || unicode.IsSpace(r) })
	return rest != "" && strings.IndexByte("=+-@", rest[0]) >= 0
}
