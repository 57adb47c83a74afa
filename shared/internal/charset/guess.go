package charset

import (
	"math"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// Guessing asks how surprising a sample's foreign bytes would be in each
// language and set, in bits, and takes the least. Each reading starts with a
// handicap for being rare, so a byte or two stay Western and a word can decide.

// enough is how many foreign bytes are looked at. More would change nothing.
const enough = 600

// impossible is the cost of a byte that a set does not define.
const impossible = 30

// A sample is the bytes to be judged.
type sample struct {
	text []byte
	// foreign holds the offsets of the bytes outside ASCII.
	foreign []int
	// names is set for file names, which have little punctuation.
	names bool
}

// A language prices a sample as read in enc. It may stop once past limit.
type language interface {
	cost(s *sample, enc encoding.Encoding, limit int) int
}

// A reading is one hypothesis, with its handicap in a text and in file names,
// which archivers write in the DOS code pages.
type reading struct {
	enc             encoding.Encoding
	language        language
	inText, inNames int
}

// readings are in order of preference.
func readings() []reading {
	western, central, cyrillic, greek, arabic := westernLatin(), centralLatin(), cyrillicLetters(), greekLetters(), arabicLetters()
	return []reading{
		{charmap.Windows1252, western, 0, 4},
		{charmap.CodePage437, western, 9, 0},
		{charmap.CodePage850, western, 9, 1},
		{charmap.Macintosh, western, 10, 12},
		{charmap.Windows1250, central, 5, 10},
		{charmap.ISO8859_2, central, 6, 12},
		{charmap.CodePage852, central, 14, 6},
		{charmap.Windows1254, latin{alphabets: []string{"ıüşçğöâîİ"}}, 5, 10},
		{charmap.Windows1257, latin{alphabets: []string{"ąčęėįšųūž", "āčēģīķļņšūž"}}, 9, 14},
		{CodePage(932), shiftJIS(), 6, 2},
		{CodePage(936), simplifiedChinese(), 6, 3},
		{CodePage(949), hangul(), 7, 4},
		{CodePage(950), traditionalChinese(), 7, 4},
		{CodePage(51932), eucJP(), 9, 10},
		{charmap.Windows1251, cyrillic, 6, 8},
		{charmap.KOI8U, cyrillic, 9, 12},
		{charmap.CodePage866, cyrillic, 10, 4},
		{charmap.ISO8859_5, cyrillic, 14, 18},
		{charmap.MacintoshCyrillic, cyrillic, 14, 18},
		{charmap.Windows1253, greek, 9, 12},
		{charmap.ISO8859_7, greek, 10, 13},
		{charmap.Windows1255, hebrewLetters(), 9, 12},
		{charmap.Windows1256, arabic, 9, 12},
		{charmap.ISO8859_6, arabic, 14, 18},
		{charmap.Windows874, thaiLetters(), 10, 8},
	}
}

// GuessNames returns the set in which some file names, one a line, read best.
func GuessNames(names []byte) encoding.Encoding { return guess(names, true) }

func guess(text []byte, names bool) (best encoding.Encoding) {
	s, letters := &sample{text: text, names: names}, 0
	for i := 0; i < len(text) && len(s.foreign) < enough; i++ {
		if text[i] >= utf8.RuneSelf {
			s.foreign = append(s.foreign, i)
		} else if s.letterAt(i) {
			letters++
		}
	}
	least := math.MaxInt
	for _, r := range readings() {
		cost := r.inText
		if names {
			cost = r.inNames
		}
		if _, ok := r.language.(latin); !ok {
			// Words in ASCII speak for a Latin script, though any text has some.
			cost += min(letters/4, 6)
		}
		cost += r.language.cost(s, r.enc, least-cost)
		if cost < least {
			best, least = r.enc, cost
		}
	}
	return best
}

// letterAt reports whether there is an ASCII letter at i.
func (s *sample) letterAt(i int) bool {
	return i >= 0 && i < len(s.text) && s.text[i]|0x20 >= 'a' && s.text[i]|0x20 <= 'z'
}

// around returns the character at i in a single-byte set, and its neighbours.
func (s *sample) around(i int, set *charmap.Charmap) (before, r, after rune) {
	before, after = ' ', ' '
	if i > 0 {
		before = set.DecodeByte(s.text[i-1])
	}
	if i+1 < len(s.text) {
		after = set.DecodeByte(s.text[i+1])
	}
	return before, set.DecodeByte(s.text[i]), after
}
