// Package tagscan splits HTML and XML into tags and text. It accepts any input,
// holds a fixed amount of it, and never expands an entity that a document defines.
package tagscan

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// A Token is what Scanner.Next found.
type Token int

// The tokens. Long text, character data and comments come in several pieces.
const (
	End Token = iota
	Text
	CharacterData
	Comment
	StartTag
	EndTag
)

const (
	// lookahead is how much input the scanner has in hand at the start of a token.
	lookahead = 16 << 10
	// maxTag bounds the attributes of one tag that are held at once.
	maxTag = 8 << 20
)

// A Scanner reads UTF-8 markup. The zero Scanner is ready for Reset. Its slices
// are valid until the next call of Next.
type Scanner struct {
	// Text is the content of a token that is no tag. References in the token
	// Text are resolved.
	Text []byte
	// Name is a tag's name, with its prefix, in lower case.
	Name        []byte
	SelfClosing bool
	// Unfinished is set once the input has ended inside a tag, comment or section.
	Unfinished bool
	// AsOffice makes the content of a comment such as <!--[if gte vml 1]> ... <![endif]-->
	// ordinary markup, as it is to Outlook and Word. Reset clears it.
	AsOffice bool

	source io.Reader
	err    error
	store  []byte
	// rest is the unread part of store.
	rest       []byte
	attributes []byte
	resolved   []byte
	// inside is the comment or section that is open, or End.
	inside Token
}

// Reset starts on another document and keeps the buffers.
func (s *Scanner) Reset(source io.Reader) {
	*s = Scanner{source: source, store: s.store[:0], Name: s.Name[:0], attributes: s.attributes[:0], resolved: s.resolved}
}

// Of returns a Scanner on bytes in memory, which it neither copies nor changes.
func Of(data []byte) *Scanner { return &Scanner{rest: data, err: io.EOF} }

// Err returns the error of the source, if it was not io.EOF.
func (s *Scanner) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// fill reports whether any input is left.
func (s *Scanner) fill() bool {
	if len(s.rest) >= lookahead || s.err != nil {
		return len(s.rest) > 0
	}
	s.store = append(s.store[:0], s.rest...)
	for len(s.store) < 4*lookahead && s.err == nil {
		if len(s.store) == cap(s.store) {
			s.store = slices.Grow(s.store, max(4<<10, 3*len(s.store)))
		}
		var n int
		n, s.err = s.source.Read(s.store[len(s.store):min(cap(s.store), 4*lookahead)])
		s.store = s.store[:len(s.store)+n]
	}
	s.rest = s.store
	return len(s.rest) > 0
}

// AtText reports whether text comes next.
func (s *Scanner) AtText() bool { return s.fill() && !opensMarkup(s.rest) }

// Continues reports whether the next token is another piece of the current one.
func (s *Scanner) Continues() bool { return s.inside != End || s.AtText() }

func opensMarkup(b []byte) bool {
	if len(b) < 2 || b[0] != '<' {
		return false
	}
	c := b[1]
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '/' || c == '!' || c == '?' || c == '_' || c >= 0xC3
}

// Next moves to the next token.
func (s *Scanner) Next() Token {
	for s.fill() {
		switch {
		case s.inside != End:
			return s.section()
		case !opensMarkup(s.rest):
			s.text()
			return Text
		case bytes.HasPrefix(s.rest, []byte("<!ENTITY")):
			// It is never expanded, so this is the only place where its words appear.
			definition := s.rest[len("<!ENTITY"):]
			s.declaration()
			s.Text, _, _ = bytes.Cut(definition[:max(0, len(definition)-len(s.rest))], []byte(">"))
			return Comment
		case s.rest[1] == '!' || s.rest[1] == '?':
			s.declaration()
		case s.rest[1] == '/':
			s.rest = s.rest[2:]
			s.tag()
			return EndTag
		default:
			s.rest = s.rest[1:]
			s.tag()
			return StartTag
		}
	}
	s.Unfinished = s.Unfinished || s.inside != End
	return End
}

func (s *Scanner) text() {
	end := bytes.IndexByte(s.rest[1:], '<') + 1
	if end == 0 {
		end = s.pieceEnd()
	}
	s.Text = s.resolve(s.rest[:end])
	s.rest = s.rest[end:]
}

// pieceEnd cuts text that runs past the input in hand, where that splits
// neither a character, a reference nor the mark that closes a section.
func (s *Scanner) pieceEnd() int {
	if s.err != nil {
		return len(s.rest)
	}
	end := len(s.rest) - utf8Max
	if i := bytes.LastIndexByte(s.rest[end-maxReference:end], '&'); i >= 0 {
		return end - maxReference + i
	}
	for i := 0; i < utf8Max && s.rest[end]&0xC0 == 0x80; i++ {
		end--
	}
	return end
}

const utf8Max = 4

func (s *Scanner) section() Token {
	token := s.inside
	closer := "-->"
	if token == CharacterData {
		closer = "]]>"
	}
	end := bytes.Index(s.rest, []byte(closer))
	if end < 0 && token == Comment && s.err != nil {
		// A comment that is never closed would hide the rest of the page.
		closer = ">"
		end = bytes.IndexByte(s.rest, '>')
	}
	if end >= 0 {
		s.inside = End
	} else {
		closer = ""
		end = s.pieceEnd()
	}
	s.Text = s.rest[:end]
	s.rest = s.rest[end+len(closer):]
	return token
}

func (s *Scanner) declaration() {
	if rest, ok := bytes.CutPrefix(s.rest, []byte("<![CDATA[")); ok {
		s.rest = rest
		s.inside = CharacterData
		return
	}
	rest, comment := bytes.CutPrefix(s.rest, []byte("<!--"))
	closesAtOnce := bytes.HasPrefix(rest, []byte(">")) || bytes.HasPrefix(rest, []byte("->"))
	if comment && !closesAtOnce && (!s.AsOffice || !isOfficeCondition(rest)) {
		s.rest = rest
		s.inside = Comment
		return
	}
	// Ending at "<" lets the declarations inside a DOCTYPE be met one by one.
	end := bytes.IndexAny(s.rest[1:], "<>") + 1
	switch {
	case end == 0:
		s.rest = s.rest[2:]
	case s.rest[end] == '<':
		s.rest = s.rest[end:]
	default:
		s.rest = s.rest[end+1:]
		if rest, ok := bytes.CutPrefix(bytes.TrimLeft(s.rest, " \t\r\n"), []byte("]>")); ok {
			s.rest = rest
		}
	}
}

// isOfficeCondition reports whether a comment opens with a condition that holds in Office.
func isOfficeCondition(comment []byte) bool {
	const longest = 100
	condition, ok := bytes.CutPrefix(comment[:min(len(comment), longest)], []byte("[if"))
	if !ok {
		return false
	}
	condition, _, closed := bytes.Cut(bytes.ToLower(condition), []byte("]>"))
	for _, feature := range [...]string{"mso", "vml", "msequation"} {
		if before, _, found := bytes.Cut(condition, []byte(feature)); found && closed {
			return !bytes.HasSuffix(bytes.TrimRight(before, " ("), []byte("!"))
		}
	}
	return false
}

// tag reads from the name to the closing ">".
func (s *Scanner) tag() {
	s.Name = s.Name[:0]
	s.attributes = s.attributes[:0]
	for _, c := range s.rest {
		if c <= ' ' || c == '>' || c == '/' {
			break
		}
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		s.Name = append(s.Name, c)
	}
	s.rest = s.rest[len(s.Name):]
	var quote, previous byte
	for s.fill() {
		i := 0
		for ; i < len(s.rest); i++ {
			if quote != 0 {
				skip := bytes.IndexByte(s.rest[i:], quote)
				if skip < 0 {
					break
				}
				i += skip
				previous = quote
				quote = 0
				continue
			}
			c := s.rest[i]
			if c == '>' {
				s.keep(s.rest[:i])
				s.rest = s.rest[i+1:]
				s.SelfClosing = previous == '/'
				return
			}
			// A quote that nothing closes would hide the rest of the page.
			if previous == '=' && (c == '"' || c == '\'') && (s.err == nil || bytes.IndexByte(s.rest[i+1:], c) >= 0) {
				quote = c
			}
			if c > ' ' {
				previous = c
			}
		}
		s.keep(s.rest)
		s.rest = nil
	}
	s.SelfClosing = false
	s.Unfinished = true
}

func (s *Scanner) keep(attributes []byte) {
	room := maxTag - len(s.attributes)
	s.attributes = append(s.attributes, attributes[:min(len(attributes), room)]...)
}

// SkipRaw skips to the end tag of the element just opened, whatever is inside.
// If the end of the input is in hand and has no such tag, it skips nothing.
func (s *Scanner) SkipRaw() {
	for s.fill() {
		for rest := s.rest; ; {
			i := bytes.Index(rest, []byte("</"))
			if i < 0 {
				break
			}
			if name := rest[i+2:]; len(name) >= len(s.Name) && bytes.EqualFold(name[:len(s.Name)], s.Name) {
				s.rest = rest[i:]
				return
			}
			rest = rest[i+2:]
		}
		if s.err != nil {
			return
		}
		s.rest = s.rest[len(s.rest)-min(len(s.Name)+2, lookahead/2):]
	}
}
