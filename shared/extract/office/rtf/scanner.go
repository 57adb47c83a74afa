package rtf

import "io"

type tokenKind byte

const (
	endOfFile tokenKind = iota
	groupStart
	groupEnd
	controlWord
	controlSymbol
	// plainText may hold line ends, which mean nothing.
	plainText
	// escapedByte is \'hh, or an escaped brace or backslash.
	escapedByte
)

// A scanner splits RTF into tokens. Its fields describe the last one.
type scanner struct {
	source *io.SectionReader
	buffer []byte
	// base is the offset in source of buffer, and at the next byte in buffer.
	base int64
	at   int

	// text is a run of text or a control word's name, valid until the next token.
	text      []byte
	symbol    byte
	number    int
	hasNumber bool
}

// longestControl is more than any control word with its number takes.
const longestControl = 96

func newScanner(source *io.SectionReader) scanner {
	return scanner{source: source, buffer: make([]byte, 0, min(source.Size(), 32<<10))}
}

func (s *scanner) offset() int64 { return s.base + int64(s.at) }

// skip passes over the data of a \bin.
func (s *scanner) skip(length int64) {
	if length <= int64(len(s.buffer)-s.at) {
		s.at += int(length)
		return
	}
	s.base = s.offset() + length
	s.at = 0
	s.buffer = s.buffer[:0]
}

func (s *scanner) next() tokenKind {
	if len(s.buffer)-s.at < longestControl && s.base+int64(len(s.buffer)) < s.source.Size() {
		s.base = s.offset()
		s.at = 0
		n, _ := s.source.ReadAt(s.buffer[:cap(s.buffer)], s.base)
		s.buffer = s.buffer[:n]
	}
	rest := s.buffer[s.at:]
	if len(rest) == 0 {
		return endOfFile
	}
	switch rest[0] {
	case '{':
		s.at++
		return groupStart
	case '}':
		s.at++
		return groupEnd
	case '\\':
		return s.control(rest[:min(len(rest), longestControl)])
	}
	n := 1
	for n < len(rest) && rest[n] != '\\' && rest[n] != '{' && rest[n] != '}' {
		n++
	}
	s.text = rest[:n]
	s.at += n
	return plainText
}

func (s *scanner) control(rest []byte) tokenKind {
	n := 1
	for n < len(rest) && (rest[n]|0x20)-'a' < 26 {
		n++
	}
	if n == 1 {
		return s.escape(rest)
	}
	s.text = rest[1:n]
	s.number = 0
	s.hasNumber = false
	negative := n+1 < len(rest) && rest[n] == '-' && rest[n+1]-'0' < 10
	if negative {
		n++
	}
	for ; n < len(rest) && rest[n]-'0' < 10; n++ {
		s.number = int(min(int64(s.number)*10+int64(rest[n]-'0'), 1<<31-1))
		s.hasNumber = true
	}
	if negative {
		s.number = -s.number
	}
	if n < len(rest) && rest[n] == ' ' {
		n++
	}
	s.at += n
	return controlWord
}

func (s *scanner) escape(rest []byte) tokenKind {
	if len(rest) < 2 {
		s.at++
		return endOfFile
	}
	s.symbol = rest[1]
	s.at += 2
	switch s.symbol {
	case '\\', '{', '}':
		return escapedByte
	case '\'':
		if len(rest) >= 4 && nibble(rest[2])|nibble(rest[3]) < 16 {
			s.symbol = nibble(rest[2])<<4 | nibble(rest[3])
			s.at += 2
			return escapedByte
		}
	}
	return controlSymbol
}

// nibbles maps a byte to its value as a hexadecimal digit, or to "." (above 15).
// A table spares picture data a mispredicted branch on every digit.
const nibbles = "................................................" +
	"\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09.......\x0a\x0b\x0c\x0d\x0e\x0f" +
	"..........................\x0a\x0b\x0c\x0d\x0e\x0f........................." +
	"................................................................" +
	"................................................................"

func nibble(c byte) byte { return nibbles[c] }
