// Package xmlscan streams the elements and text of an office document's XML.
// It matches on local names, so the Strict and Transitional namespaces and any
// choice of prefixes read alike. It expands no declared entities.
package xmlscan

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"strconv"
	"sync"

	"iter"

	"github.com/orisano/gosax"
)

// Errors that Scan returns besides the source's own.
var (
	ErrMalformed = errors.New("the XML is malformed or cut short")
	ErrTooLong   = errors.New("one tag or run of text is over 64 MiB")
)

// A Kind is the kind of a token.
type Kind uint8

// An empty-element tag gives both Start and End.
const (
	Start Kind = iota + 1
	End
	Text
)

// A Scanner holds the current token. Every slice that it gives is valid until
// the next token.
type Scanner struct {
	Kind Kind
	// Name is the local name of a Start or End.
	Name []byte
	// Depth counts the open elements, with that of a Start and without that of an End.
	Depth int

	sax     *gosax.Reader
	store   []byte // what sax starts with
	source  source
	raw     []byte // the attributes of a Start, or the bytes of a Text
	scratch []byte
	err     error

	literal, empty, rooted, done bool
}

var scanners = sync.Pool{New: func() any {
	return &Scanner{store: make([]byte, 0, 32<<10), source: source{buffer: bufio.NewReaderSize(nil, headSize)}}
}}

// Scan lends read a Scanner on r. It returns why the Scanner stopped before the
// end of a whole document, or nil.
func Scan(r io.Reader, read func(*Scanner)) error {
	s := scanners.Get().(*Scanner)
	defer scanners.Put(s)
	*s = Scanner{store: s.store, scratch: s.scratch, source: source{buffer: s.source.buffer}}
	s.source.reset(r)
	// A buffer that another document had grown would move the point at which maxToken is noticed.
	s.sax = gosax.NewReaderBuf(&s.source, s.store)
	read(s)
	return s.err
}

// Next moves to the next token and reports whether there is one.
func (s *Scanner) Next() bool {
	if s.empty {
		s.empty = false
		s.Kind = End
		s.Depth--
		return true
	}
	for !s.done {
		s.source.pending = 0
		event, err := s.sax.Event()
		b := event.Bytes
		switch event.Type() {
		case gosax.EventStart:
			s.Kind = Start
			s.rooted = true
			s.empty = b[len(b)-2] == '/'
			s.Depth++
			s.split(b[1 : len(b)-1])
			return true
		case gosax.EventEnd:
			s.Kind = End
			s.Depth--
			s.split(b[2 : len(b)-1])
			return true
		case gosax.EventText:
			s.Kind = Text
			s.raw = b
			s.literal = false
			return true
		case gosax.EventCData:
			b = bytes.TrimPrefix(b[:len(b)-len("]]>")], []byte("<![CDATA["))
			s.Kind = Text
			s.raw = b
			s.literal = true
			return true
		}
		if err != nil || event.Type() == gosax.EventEOF {
			s.finish(err)
		}
	}
	return false
}

func (s *Scanner) finish(err error) {
	s.done = true
	switch {
	case s.source.err != nil:
		s.err = s.source.err
	case err != nil || s.Depth != 0 || !s.rooted:
		s.err = ErrMalformed
	}
}

func (s *Scanner) split(tag []byte) {
	from := 0
	i := 0
	for ; i < len(tag) && tag[i] > ' ' && tag[i] != '/'; i++ {
		if tag[i] == ':' {
			from = i + 1
		}
	}
	s.Name = tag[from:i]
	s.raw = tag[i:]
}

// Text returns the characters of a Text.
func (s *Scanner) Text() []byte {
	if s.literal {
		return s.raw
	}
	return s.unescape(s.raw)
}

// Attr returns the value of a Start's attribute with this local name, or nil.
// The next call of Attr may overwrite it.
func (s *Scanner) Attr(name string) []byte { return s.attr(name, false) }

// PrefixedAttr is Attr for an attribute in a namespace, to tell r:id from id.
func (s *Scanner) PrefixedAttr(name string) []byte { return s.attr(name, true) }

func (s *Scanner) attr(name string, prefixed bool) []byte {
	for rest := s.raw; ; {
		open := 0
		for open < len(rest) && rest[open] != '"' && rest[open] != '\'' {
			open++
		}
		if open == len(rest) {
			return nil
		}
		length := bytes.IndexByte(rest[open+1:], rest[open])
		if length < 0 {
			return nil
		}
		end := open
		for end > 0 && (rest[end-1] == '=' || rest[end-1] <= ' ') {
			end--
		}
		if at := end - len(name); at > 0 && string(rest[at:end]) == name {
			if before := rest[at-1]; before <= ' ' && !prefixed || before == ':' && !bytes.HasSuffix(rest[:at], []byte("xmlns:")) {
				return s.unescape(rest[open+1 : open+1+length])
			}
		}
		rest = rest[open+length+2:]
	}
}

// Values yields the value of each of a Start's attributes.
func (s *Scanner) Values() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := s.raw; ; {
			open := bytes.IndexAny(rest, `"'`)
			if open < 0 {
				return
			}
			value, after, closed := bytes.Cut(rest[open+1:], rest[open:open+1])
			if !closed || !yield(s.unescape(value)) {
				return
			}
			rest = after
		}
	}
}

// Int returns an attribute as a number, or fallback if it is none.
func (s *Scanner) Int(name string, fallback int) int {
	if value := s.Attr(name); len(value) > 0 {
		if n, err := strconv.Atoi(string(value)); err == nil {
			return n
		}
	}
	return fallback
}

// Bool returns an attribute as a truth value, or fallback if it is none.
func (s *Scanner) Bool(name string, fallback bool) bool {
	switch string(s.Attr(name)) {
	case "1", "true", "on":
		return true
	case "0", "false", "off":
		return false
	}
	return fallback
}

func (s *Scanner) unescape(b []byte) []byte {
	if bytes.IndexByte(b, '&') < 0 {
		return b
	}
	s.scratch = append(s.scratch[:0], b...)
	if text, err := gosax.Unescape(s.scratch); err == nil {
		return text
	}
	return []byte(html.UnescapeString(string(b)))
}

// Inside is Next, but stops at the End of the element that was at this depth.
func (s *Scanner) Inside(depth int) bool { return s.Next() && s.Depth >= depth }

// Skip moves from a Start to its End.
func (s *Scanner) Skip() {
	for depth := s.Depth; s.Inside(depth); {
		continue
	}
}

// Content moves from a Start to its End and adds the text between them to dst.
func (s *Scanner) Content(dst []byte) []byte {
	for depth := s.Depth; s.Inside(depth); {
		if s.Kind != Text {
			continue
		}
		if len(dst) > maxToken {
			s.done = true
			s.empty = false
			s.err = ErrTooLong
			break
		}
		dst = append(dst, s.Text()...)
	}
	return dst
}

// NextStart moves to the next Start and reports whether there is one.
func (s *Scanner) NextStart() bool {
	for s.Next() {
		if s.Kind == Start {
			return true
		}
	}
	return false
}

// Is reports whether the token is the Start of an element with this name.
func (s *Scanner) Is(name string) bool { return s.Kind == Start && string(s.Name) == name }
