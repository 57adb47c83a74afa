package query

import (
	"errors"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MaxWord is how many characters of a word count. The rest are ignored, in a text and in a term.
const MaxWord = 32

// maxWordBytes leaves room for MaxWord Korean syllables, which are decomposed until the word ends.
const maxWordBytes = MaxWord * 9

// A class says what a character does to the word in which it stands.
type class uint8

const (
	divides class = iota
	ignored
	letter
	// alone is for scripts that put no spaces between words. Each character is a word.
	alone
	// mark belongs to the character before it.
	mark
)

// A folding is a character as it is compared: in lower case, and without accents.
type folding struct {
	char  rune
	class class
	text  string
}

func fold(r rune) folding {
	switch {
	case r == '%' || isAccent(r) || unicode.Is(unicode.Cf, r):
		return folding{char: r, class: ignored}
	case r == '\u02BC', r != '_' && !unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl):
		// U+02BC is an apostrophe that Unicode counts as a letter.
		return folding{char: r, class: divides}
	}
	var text []rune
	for _, part := range norm.NFKD.String(cases.Fold().String(norm.NFKD.String(string(r)))) {
		if !isAccent(part) && (part == '_' || unicode.In(part, unicode.L, unicode.M, unicode.N)) {
			text = append(text, withoutStroke(part))
		}
	}
	f := folding{char: r, class: letter, text: string(text)}
	switch {
	case len(text) == 0:
		f.class = ignored
	case unicode.IsMark(text[0]):
		f.class = mark
	case text[0] == 'ー' || unicode.In(text[0], unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao,
		unicode.Khmer, unicode.Myanmar):
		f.class = alone
	}
	return f
}

// isAccent picks out the marks that writers add or leave off at will: accents, the vowel
// points of Hebrew and Arabic, and selectors of a glyph. Other scripts' marks spell the word.
func isAccent(r rune) bool {
	const tatweel = '\u0640'
	return r == tatweel || unicode.Is(unicode.Variation_Selector, r) ||
		unicode.Is(unicode.Mn, r) && (r <= '\u036F' || r >= '\u0591' && r <= '\u06FF')
}

// withoutStroke covers the accented letters that Unicode does not decompose.
func withoutStroke(r rune) rune {
	switch r {
	case 'ø':
		return 'o'
	case 'ł':
		return 'l'
	case 'đ':
		return 'd'
	case 'ı':
		return 'i'
	}
	return r
}

// A splitter cuts text into words. Terms and texts go through the same one.
type splitter struct {
	// ascii holds each ASCII character as it is written in a word, or 0 if it is not part of one.
	ascii [256]byte
	// foldings caches fold, which is slow.
	foldings []folding
	// buffer holds a part of the text, and folded the same through ascii.
	buffer, folded []byte

	// emit is given each word with its place in the text, in bytes. The word is valid until emit returns.
	emit       func(word []byte, start, end int64)
	word       []byte
	start      int64
	unicode    bool
	standalone bool
}

// newSplitter returns a splitter that also keeps the characters of extra within words.
func newSplitter(extra string, emit func(word []byte, start, end int64)) *splitter {
	s := &splitter{emit: emit, word: make([]byte, 0, MaxWord)}
	for _, c := range []byte("abcdefghijklmnopqrstuvwxyz0123456789_" + extra) {
		s.ascii[c] = c
	}
	for c := byte('A'); c <= 'Z'; c++ {
		s.ascii[c] = c - 'A' + 'a'
	}
	return s
}

// split reads a whole text.
func (s *splitter) split(text io.Reader) error {
	if s.buffer == nil {
		s.buffer = make([]byte, 32<<10)
	}
	s.word = s.word[:0]
	var offset int64
	held := 0
	for {
		n, err := text.Read(s.buffer[held:])
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return err
		}
		data := s.buffer[:held+n]
		used := s.write(data, offset, last)
		offset += int64(used)
		held = copy(s.buffer, data[used:])
		if last {
			s.endWord(offset)
			return nil
		}
	}
}

// write takes the data that starts at offset, and returns how much it used. Unless
// this is the last of the text, it leaves a character or a code that the end of data cuts.
func (s *splitter) write(data []byte, offset int64, last bool) int {
	s.folded = slices.Grow(s.folded[:0], len(data))[:len(data)]
	folded := s.folded
	for i, c := range data {
		folded[i] = s.ascii[c]
	}
	for i := 0; i < len(data); {
		c := data[i]
		switch {
		case folded[i] != 0:
			start := i
			for i < len(folded) && folded[i] != 0 {
				i++
			}
			ends := i < len(data) && data[i] < utf8.RuneSelf && data[i] != '%' && data[i] != escape
			if ends && len(s.word) == 0 && i-start <= MaxWord {
				// Most words are whole, short and ASCII, and need no copy.
				s.emit(folded[start:i], offset+int64(start), offset+int64(i))
				i++
				continue
			}
			s.beginLetter(offset + int64(start))
			room := max(0, maxWordBytes-len(s.word))
			s.word = append(s.word, folded[start:min(i, start+room)]...)
		case c == escape:
			size, whole := controlSequence(data[i:])
			if !whole && !last {
				return i
			}
			if size == 0 {
				s.endWord(offset + int64(i))
			}
			i += max(1, size)
		case c < utf8.RuneSelf:
			if c != '%' && len(s.word) > 0 {
				s.endWord(offset + int64(i))
			}
			i++
		case !last && !utf8.FullRune(data[i:]):
			return i
		default:
			r, size := utf8.DecodeRune(data[i:])
			s.writeRune(r, offset+int64(i))
			i += size
		}
	}
	return len(data)
}

const escape = 0x1B

// controlSequence returns the length of the terminal's code that data starts with, or 0
// (ECMA-48, 5.4). A log that was saved in colour has these inside and against its words,
// where the "31m" of one would hide the word. Whole is false if data ends too soon to tell.
func controlSequence(data []byte) (size int, whole bool) {
	const longest = 64
	for i := 1; i < min(len(data), longest); i++ {
		switch c := data[i]; {
		case i == 1 && c == '[', i > 1 && c >= '0' && c <= '?':
		case i > 1 && c >= '@' && c <= '~':
			return i + 1, true
		default:
			return 0, true
		}
	}
	return 0, len(data) >= longest
}

func (s *splitter) beginLetter(at int64) {
	if s.standalone {
		s.endWord(at)
	}
	if len(s.word) == 0 {
		s.start = at
	}
}

func (s *splitter) writeRune(r rune, at int64) {
	if s.foldings == nil {
		s.foldings = make([]folding, 1<<13)
	}
	f := &s.foldings[int(r)%len(s.foldings)]
	if f.char != r {
		*f = fold(r)
	}
	switch f.class {
	case ignored:
		return
	case divides:
		s.endWord(at)
		return
	case mark:
		if len(s.word) == 0 {
			return
		}
	case alone:
		s.endWord(at)
		s.start = at
		s.standalone = true
	case letter:
		s.beginLetter(at)
	}
	s.unicode = true
	if len(s.word) < maxWordBytes {
		s.word = append(s.word, f.text...)
	}
}

func (s *splitter) endWord(at int64) {
	word := s.word
	if s.unicode {
		word = norm.NFC.Bytes(word)
	}
	if len(word) > MaxWord {
		word = cut(word)
	}
	if len(word) > 0 {
		s.emit(word, s.start, at)
	}
	s.word = s.word[:0]
	s.unicode = false
	s.standalone = false
}

// cut returns the first MaxWord characters of a word. The signs that a term may have,
// but which stand for no character of their own, are not counted.
func cut(word []byte) []byte {
	count := 0
	for i, r := range string(word) {
		if r == '*' || r == '%' {
			continue
		}
		if count == MaxWord {
			return word[:i]
		}
		count++
	}
	return word
}
