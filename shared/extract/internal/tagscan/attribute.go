package tagscan

import (
	"bytes"
	"html"
	"iter"

	"golang.org/x/text/encoding"

	"custody/shared/internal/charset"
)

const (
	space = " \t\r\n\f"
	// maxReference is above the length of the longest named character reference.
	maxReference = 40
)

// Attributes yields the names and values of the current tag, with references
// resolved. A value is valid until the next one is asked for.
func (s *Scanner) Attributes() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := s.attributes; len(rest) > 0; {
			var name, value []byte
			name, value, rest = cutAttribute(rest)
			if !yield(name, s.resolve(value)) {
				return
			}
		}
	}
}

// Attribute returns the value of the current tag's attribute, or nil. It is
// valid until the next call.
func (s *Scanner) Attribute(name string) []byte {
	for rest := s.attributes; len(rest) > 0; {
		var key, value []byte
		key, value, rest = cutAttribute(rest)
		if bytes.EqualFold(key, []byte(name)) {
			return s.resolve(value)
		}
	}
	return nil
}

// HasAttribute reports whether the current tag has an attribute, even one with no value.
func (s *Scanner) HasAttribute(name string) bool {
	for key := range s.Attributes() {
		if bytes.EqualFold(key, []byte(name)) {
			return true
		}
	}
	return false
}

// Mentions reports whether the current tag's attributes, as they are written,
// hold any of these texts. It is much quicker than Attribute.
func (s *Scanner) Mentions(texts ...string) bool {
	for _, text := range texts {
		if bytes.Contains(s.attributes, []byte(text)) {
			return true
		}
	}
	return false
}

func cutAttribute(b []byte) (name, value, rest []byte) {
	b = bytes.TrimLeft(b, space+"/")
	end := bytes.IndexAny(b, space+"=")
	if end < 0 {
		return b, nil, nil
	}
	name = b[:end]
	b, assigned := bytes.CutPrefix(bytes.TrimLeft(b[end:], space), []byte("="))
	b = bytes.TrimLeft(b, space)
	if !assigned || len(b) == 0 {
		return name, nil, b
	}
	if b[0] == '"' || b[0] == '\'' {
		value, rest, _ = bytes.Cut(b[1:], b[:1])
		return name, value, rest
	}
	end = bytes.IndexAny(b, space)
	if end < 0 {
		end = len(b)
	}
	return name, b[:end], b[end:]
}

// resolve replaces numeric references and HTML's named ones, which include XML's.
func (s *Scanner) resolve(text []byte) []byte {
	i := bytes.IndexByte(text, '&')
	if i < 0 {
		return text
	}
	out := s.resolved[:0]
	for ; i >= 0; i = bytes.IndexByte(text, '&') {
		out = append(out, text[:i]...)
		text = text[i:]
		end := 1
		for end < len(text) && end < maxReference && (text[end] == '#' || alphanumeric(text[end])) {
			end++
		}
		if end < len(text) && text[end] == ';' {
			end++
		}
		switch reference := text[:end]; string(reference) {
		case "&nbsp;":
			out = append(out, "\u00A0"...)
		case "&amp;":
			out = append(out, '&')
		case "&lt;":
			out = append(out, '<')
		case "&gt;":
			out = append(out, '>')
		case "&quot;":
			out = append(out, '"')
		case "&shy;":
			// A soft hyphen is invisible, and would split its word for a search.
		default:
			if end < len(text) && text[end] == '=' && text[end-1] != ';' {
				// In "?a=1&copy=2" the name is a parameter.
				out = append(out, reference...)
			} else {
				out = append(out, html.UnescapeString(string(reference))...)
			}
		}
		text = text[end:]
	}
	s.resolved = append(out, text...)
	return s.resolved
}

func alphanumeric(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }

// DeclaredEncoding returns the encoding that an XML declaration names, or nil.
func DeclaredEncoding(head []byte) encoding.Encoding {
	rest, ok := bytes.CutPrefix(bytes.TrimLeft(head, space), []byte("<?xml"))
	if !ok {
		return nil
	}
	s := Scanner{}
	s.attributes, _, _ = bytes.Cut(rest, []byte("?>"))
	return charset.Lookup(string(s.Attribute("encoding")))
}
