package vobject

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"custody/shared/extract/internal/mimecodec"
)

// A property is the name and parameters of a content line (RFC 5545, section
// 3.1; RFC 6350, section 3.3). A line that is not one has no name.
type property struct {
	name       string
	parameters []parameter
	encoding   mimecodec.Encoding
}

// A parameter has no name when vCard 2.1 gives a bare value.
type parameter struct{ name, value string }

func (p *property) get(name string) string {
	for _, param := range p.parameters {
		if param.name == name {
			return param.value
		}
	}
	return ""
}

func parseProperty(head string) (p property) {
	quoted := false
	fields := strings.FieldsFunc(head, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ';' && !quoted
	})
	for i, field := range fields {
		if i == 0 {
			p.name = strings.ToUpper(field[strings.LastIndexByte(field, '.')+1:])
			continue
		}
		name, value, found := strings.Cut(field, "=")
		if !found {
			name, value = "", name
		}
		name = strings.ToUpper(name)
		value = strings.ReplaceAll(value, `"`, "")
		switch encoding := mimecodec.Named(value); {
		case name == "ENCODING" && strings.EqualFold(value, "b"):
			p.encoding = mimecodec.Base64
		case name == "ENCODING", name == "" && encoding != mimecodec.Identity:
			p.encoding = encoding
		default:
			p.parameters = append(p.parameters, parameter{name, value})
		}
	}
	return p
}

// A lineReader unfolds content lines, and hands out a value piece by piece.
type lineReader struct {
	r   *bufio.Reader
	err error
	// first is the start of the value, read along with the property.
	first []byte
	// open is set while the current line has more pieces.
	open     bool
	encoding mimecodec.Encoding
}

// maxHead bounds a property's name and parameters, and is what a value's first
// piece is filled to.
const maxHead = 32 << 10

// property moves to the next content line.
func (l *lineReader) property() (p property, ok bool) {
	for l.open {
		l.physical()
	}
	if _, err := l.r.Peek(1); err != nil || l.err != nil {
		return p, false
	}
	l.first = l.first[:0]
	l.open = true
	l.encoding = mimecodec.Identity
	quoted := false
	for i := 0; i < len(l.first) || l.open && len(l.first) < maxHead; {
		if i == len(l.first) {
			l.first = append(l.first, l.physical()...)
			continue
		}
		quoted = quoted != (l.first[i] == '"')
		if l.first[i] == ':' && !quoted {
			p = parseProperty(string(l.first[:i]))
			if p.name == "" || strings.Trim(p.name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") != "" || strings.Contains(p.name, " ") {
				return property{}, true
			}
			l.first = l.first[i+1:]
			l.encoding = p.encoding
			l.first = l.continued(l.first)
			break
		}
		i++
	}
	return p, true
}

// physical reads one line, without its end and the next line's indent.
func (l *lineReader) physical() []byte {
	line, err := l.r.ReadSlice('\n')
	line = bytes.Clone(line)
	if errors.Is(err, bufio.ErrBufferFull) {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		l.err = err
	}
	line = bytes.TrimRight(line, "\r\n")
	next, _ := l.r.Peek(1)
	softBreak := l.encoding == mimecodec.QuotedPrintable && bytes.HasSuffix(line, []byte("="))
	l.open = !softBreak && len(next) == 1 && (next[0] == ' ' || next[0] == '\t')
	if l.open {
		_, _ = l.r.Discard(1)
	}
	return l.continued(line)
}

// continued applies the two ways in which vCard 2.1 goes on without an indent.
func (l *lineReader) continued(line []byte) []byte {
	if l.open || l.encoding == mimecodec.Identity {
		return line
	}
	next, _ := l.r.Peek(128)
	next, _, _ = bytes.Cut(next, []byte("\n"))
	switch l.encoding {
	case mimecodec.QuotedPrintable:
		line, l.open = bytes.CutSuffix(line, []byte("="))
		l.open = l.open && !bytes.HasPrefix(next, []byte("END:V"))
	case mimecodec.Base64:
		l.open = len(bytes.TrimSpace(next)) > 0 && !bytes.ContainsAny(next, ":;")
	}
	return line
}

// appendValue adds the unfolded value to text, until that has at least size bytes.
func (l *lineReader) appendValue(text []byte, size int) []byte {
	text = append(text, l.first...)
	l.first = l.first[:0]
	for l.open && len(text) < size {
		text = append(text, l.physical()...)
	}
	return text
}
