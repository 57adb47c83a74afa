package mapi

import (
	"bytes"
	"encoding/base64"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"custody/shared/evidence"
)

const (
	crlf = "\r\n"
	// maxLine is the longest line of RFC 5322 2.1.1, and maxValue leaves room for a field's name.
	maxLine  = 998
	maxValue = 900
	// boundaryMark opens every boundary. It cannot occur in base64.
	boundaryMark = "=_custody_"
	flushSize    = 64 << 10
)

// A mimeWriter buffers a rendition. It keeps its destination's first error.
type mimeWriter struct {
	to     io.Writer
	buffer []byte
	err    error
}

func (w *mimeWriter) flush() error {
	if w.err == nil && len(w.buffer) > 0 {
		_, w.err = w.to.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
	return w.err
}

func (w *mimeWriter) Write(p []byte) (int, error) {
	if len(w.buffer)+len(p) <= flushSize {
		w.buffer = append(w.buffer, p...)
	} else if w.flush() == nil {
		_, w.err = w.to.Write(p)
	}
	return len(p), w.err
}

func (w *mimeWriter) put(parts ...string) {
	for _, part := range parts {
		w.buffer = append(w.buffer, part...)
	}
	if len(w.buffer) >= flushSize {
		_ = w.flush() // kept in w.err
	}
}

// isBare reports whether s reads back the same from a header without being encoded.
func isBare(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return len(s) <= maxValue && !strings.Contains(s, "=?")
}

// encodedWords writes s as RFC 2047 does, a word to a line.
func (w *mimeWriter) encodedWords(s string) {
	const bytesInWord = 45
	for s != "" {
		n := min(len(s), bytesInWord)
		for n < len(s) && n > bytesInWord-utf8.UTFMax && !utf8.RuneStart(s[n]) {
			n--
		}
		w.put("=?utf-8?B?")
		w.buffer = base64.StdEncoding.AppendEncode(w.buffer, []byte(s[:n]))
		w.put("?=")
		s = s[n:]
		if s != "" {
			w.put(crlf, " ")
		}
	}
}

// field writes an unstructured field, unless it is empty.
func (w *mimeWriter) field(name, value string) {
	if value == "" {
		return
	}
	w.put(name, ": ")
	if isBare(value) {
		w.put(value)
	} else {
		w.encodedWords(value)
	}
	w.put(crlf)
}

// identifiers writes a field of message ids, which may be folded but not encoded.
func (w *mimeWriter) identifiers(name, value string) {
	value = oneLine(value)
	if len(value) > maxValue {
		value = strings.Join(strings.Fields(value), crlf+" ")
	}
	if value != "" {
		w.put(name, ": ", value, crlf)
	}
}

func (w *mimeWriter) quoted(s string) {
	w.buffer = append(w.buffer, '"')
	for _, c := range []byte(s) {
		if c == '"' || c == '\\' {
			w.buffer = append(w.buffer, '\\')
		}
		w.buffer = append(w.buffer, c)
	}
	w.buffer = append(w.buffer, '"')
}

// addresses writes a name that has no address as an empty group, the one form that RFC 5322 has for it.
func (w *mimeWriter) addresses(name string, list ...evidence.Address) {
	if len(list) == 0 || len(list) == 1 && list[0] == (evidence.Address{}) {
		return
	}
	w.put(name, ": ")
	for i, a := range list {
		if i > 0 {
			w.put(",", crlf, " ")
		}
		if a.Email != "" && (a.Name == "" || a.Name == a.Email) {
			w.put(a.Email)
			continue
		}
		if isBare(a.Name) {
			w.quoted(a.Name)
		} else {
			w.encodedWords(a.Name)
		}
		if a.Email == "" {
			w.put(" :;")
		} else {
			w.put(" <", a.Email, ">")
		}
	}
	w.put(crlf)
}

// parameter writes a MIME parameter, as RFC 2231 does if it needs encoding.
func (w *mimeWriter) parameter(name, value string) {
	w.put(";", crlf, " ", name)
	if isBare(value) {
		w.put("=")
		w.quoted(value)
		return
	}
	const hex, bytesInSection = "0123456789ABCDEF", 255
	for section := 0; value != ""; section++ {
		n := min(len(value), bytesInSection)
		switch {
		case section > 0:
			w.put(";", crlf, " ", name, "*", strconv.Itoa(section), "*=")
		case n < len(value):
			w.put("*0*=utf-8''")
		default:
			w.put("*=utf-8''")
		}
		for _, c := range []byte(value[:n]) {
			if c == '.' || c == '-' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' {
				w.buffer = append(w.buffer, c)
			} else {
				w.buffer = append(w.buffer, '%', hex[c>>4], hex[c&0xF])
			}
		}
		value = value[n:]
	}
}

// text ends a part's header and writes a body: as it is if MIME allows that.
func (w *mimeWriter) text(data []byte) {
	if !is8bit(data) {
		_ = w.base64(func(to io.Writer) error { _, err := to.Write(data); return err }) // kept in w.err
		return
	}
	w.put("Content-Transfer-Encoding: 8bit", crlf, crlf)
	_, _ = w.Write(data) // kept in w.err
}

// is8bit reports whether data is "8bit data" of RFC 2045 2.8 that cannot pass for a boundary.
func is8bit(data []byte) bool {
	if bytes.IndexByte(data, 0) >= 0 {
		return false
	}
	lines := 0
	for rest := data; len(rest) > 0; lines++ {
		end := bytes.IndexByte(rest, '\n')
		if bytes.HasPrefix(rest, []byte("--"+boundaryMark)) || end > maxLine || end == 0 || end > 0 && rest[end-1] != '\r' {
			return false
		}
		if end < 0 {
			if len(rest) > maxLine {
				return false
			}
			break
		}
		rest = rest[end+1:]
	}
	return bytes.Count(data, []byte{'\r'}) == lines
}

// base64 ends a part's header and writes all that data gives, even if it then fails.
func (w *mimeWriter) base64(data Source) error {
	w.put("Content-Transfer-Encoding: base64", crlf, crlf)
	lines := base64Lines{to: w}
	err := data(&lines)
	if lines.held > 0 {
		lines.put(lines.pending[:lines.held])
	}
	return err
}

const bytesInLine = 57

type base64Lines struct {
	to      *mimeWriter
	pending [bytesInLine]byte
	held    int
}

func (b *base64Lines) Write(p []byte) (int, error) {
	size := len(p)
	if b.held > 0 {
		n := copy(b.pending[b.held:], p)
		b.held += n
		if b.held < bytesInLine {
			return size, b.to.err
		}
		b.put(b.pending[:])
		p = p[n:]
	}
	for ; len(p) >= bytesInLine; p = p[bytesInLine:] {
		b.put(p[:bytesInLine])
	}
	b.held = copy(b.pending[:], p)
	return size, b.to.err
}

func (b *base64Lines) put(line []byte) {
	w := b.to
	w.buffer = append(base64.StdEncoding.AppendEncode(w.buffer, line), '\r', '\n')
	if len(w.buffer) >= flushSize {
		_ = w.flush() // kept in w.err
	}
}
