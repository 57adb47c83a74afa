package mailtext

import (
	"iter"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A wordSet is an open-addressed table of word hashes, in which 0 is free.
type wordSet []uint64

// lacksAny reports whether other holds a word that text does not.
func (s *wordSet) lacksAny(text, other []byte) bool {
	// Words are at least two bytes apart, so the table cannot fill.
	size := 1 << bits.Len(uint(len(text)/2+len(text)/8+1))
	*s = slices.Grow((*s)[:0], size)[:size]
	clear(*s)
	for word := range words(text) {
		*s.slot(word) = word
	}
	for word := range words(other) {
		if *s.slot(word) == 0 {
			return true
		}
	}
	return false
}

func (s wordSet) slot(word uint64) *uint64 {
	for i := word >> 20; ; i++ {
		if slot := &s[i&uint64(len(s)-1)]; *slot == 0 || *slot == word {
			return slot
		}
	}
}

// words yields a hash, never 0, of each run of letters and digits, whatever its case.
func words(text []byte) iter.Seq[uint64] {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	return func(yield func(uint64) bool) {
		sum := uint64(offset)
		for i := 0; i < len(text); {
			r := rune(text[i])
			size := 1
			inWord := true
			switch {
			case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
			case r >= 'A' && r <= 'Z':
				r += 'a' - 'A'
			case r < utf8.RuneSelf:
				inWord = false
			default:
				r, size = utf8.DecodeRune(text[i:])
				r, inWord = unicode.ToLower(r), unicode.In(r, unicode.L, unicode.N, unicode.M)
			}
			i += size
			if inWord {
				sum = (sum ^ uint64(r)) * prime
			}
			if (!inWord || i == len(text)) && sum != offset {
				if !yield(sum | 1) {
					return
				}
				sum = offset
			}
		}
	}
}
