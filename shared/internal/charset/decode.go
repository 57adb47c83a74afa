package charset

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Choice is the character set in which a text was read.
type Choice struct {
	Name string
	// Guessed is set when the text is not UTF-8, and neither a label nor a byte
	// order mark named the set.
	Guessed bool
}

// Or returns the choice that says more about a document in several parts: the
// first that is not UTF-8, as a part in plain ASCII also is.
func (c Choice) Or(other Choice) Choice {
	if c.Name == "" || c.Name == "UTF-8" && other.Name != "" {
		return other
	}
	return c
}

// Decode returns data as valid UTF-8. The declared encoding, which may be nil,
// is a hint: a byte order mark, evident UTF-16 and valid UTF-8 outrank it, and
// it is dropped if the bytes do not fit it.
func Decode(data []byte, declared encoding.Encoding) string {
	text, _ := DecodeChoice(data, declared)
	return text
}

// DecodeChoice is Decode, and also says which character set it used.
func DecodeChoice(data []byte, declared encoding.Encoding) (string, Choice) {
	d := decoder{declared: declared}
	text, _ := d.block(data, true)
	return string(text), d.choice()
}

// A decoder turns one text into UTF-8, a block at a time.
type decoder struct {
	declared encoding.Encoding
	started  bool
	// chosen is nil for as long as the text is UTF-8.
	chosen encoding.Encoding
	marked bool
	// whole decodes every byte of a text whose encoding is not based on ASCII.
	whole transform.Transformer
	// settled is set once chosen rests on enough bytes to be kept for later blocks.
	settled bool
	out     []byte
}

func (d *decoder) choice() Choice {
	if d.chosen == nil {
		return Choice{Name: "UTF-8"}
	}
	return Choice{Name: Name(d.chosen), Guessed: !d.marked && d.chosen != d.declared}
}

// block decodes a prefix of raw, or all of it if it is the last.
func (d *decoder) block(raw []byte, last bool) (text []byte, used int) {
	d.out = d.out[:0]
	if !d.started {
		d.started = true
		d.chosen, used = wholeEncoding(raw, d.declared, last)
		d.marked = d.chosen != nil && used > 0
		if d.chosen != nil {
			d.whole = d.chosen.NewDecoder()
		}
		raw = raw[used:]
	}
	if d.whole != nil {
		used += d.convert(d.whole, raw, last)
		return d.out, used
	}
	if !last {
		raw = raw[:wholeCharacters(raw)]
	}
	if utf8.Valid(raw) {
		return raw, used + len(raw)
	}

	// A log or a mailbox may hold lines of UTF-8 among lines of another set.
	valid, invalid := countUTF8(raw)
	mostlyUTF8 := valid > invalid
	var legacy transform.Transformer
	for line := range bytes.Lines(raw) {
		if isUTF8(line, mostlyUTF8) {
			used += d.convert(westernFallback{}, line, true)
			continue
		}
		if legacy == nil {
			if !d.settled {
				d.chosen = legacyEncoding(raw, d.declared)
				d.settled = invalid >= 64
			}
			legacy = d.chosen.NewDecoder()
		}
		// Only a block that is one long line can end inside a character.
		used += d.convert(legacy, line, last || len(line) < len(raw))
	}
	return d.out, used
}

// isUTF8 reports whether a line is UTF-8, perhaps with a few stray bytes. A short
// line of a double-byte set can be valid by chance, so its neighbours count too.
func isUTF8(line []byte, neighboursAre bool) bool {
	valid, invalid := countUTF8(line)
	return valid+invalid == 0 || valid >= 6+4*invalid || neighboursAre && valid >= invalid
}

// wholeEncoding returns the encoding of a text that cannot be decoded line by
// line, because it is wide, has shift states or is not based on ASCII. It also
// returns the length of any byte order mark.
func wholeEncoding(head []byte, declared encoding.Encoding, complete bool) (enc encoding.Encoding, mark int) {
	if bytes.HasPrefix(head, []byte(utf8Mark)) {
		return nil, len(utf8Mark)
	}
	if enc, mark := Wide(head); enc != nil {
		return enc, mark
	}
	if bytes.Contains(head, []byte("\x1B$B")) || bytes.Contains(head, []byte("\x1B$@")) {
		if isASCII(head) || declared == japanese.ISO2022JP {
			return japanese.ISO2022JP, 0
		}
	}
	believed := false
	switch declared {
	case nil, unicode.UTF8:
		if isEBCDIC(head) {
			return charmap.CodePage037, 0
		}
	case japanese.ISO2022JP, simplifiedchinese.HZGB2312, utf7{}, iso2022KR{}:
		believed = isASCII(head)
	case charmap.CodePage037, charmap.CodePage1047, charmap.CodePage1140:
		believed = true
	case CodePage(1200), CodePage(1201):
		// A page saved again as UTF-8 or ANSI often keeps its label "unicode".
		valid, invalid := countUTF8(head)
		believed = bytes.IndexByte(head, 0) >= 0 || valid+invalid > len(head)/8 && invalid > valid
	case CodePage(12000), CodePage(12001):
		believed = bytes.IndexByte(head, 0) >= 0
	default:
		believed = complete && isDoubleByte(declared) && mayBeUTF8ByChance(head) && fits(head, declared)
	}
	if believed {
		return declared, 0
	}
	return nil, 0
}

// legacyEncoding chooses the ASCII-based set for the lines that are not UTF-8.
func legacyEncoding(text []byte, declared encoding.Encoding) encoding.Encoding {
	if declared == charmap.Windows1252 {
		return declared
	}
	sample := sampleOf(text)
	_, singleByte := declared.(*charmap.Charmap)
	if (singleByte || isDoubleByte(declared) || declared == charmap.ISO8859_8I) && fits(sample, declared) {
		return declared
	}
	return guess(sample)
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}

func isDoubleByte(enc encoding.Encoding) bool {
	switch enc {
	case japanese.ShiftJIS, japanese.EUCJP, korean.EUCKR, simplifiedchinese.GB18030, simplifiedchinese.GBK, traditionalchinese.Big5:
		return true
	}
	return false
}

// mayBeUTF8ByChance reports whether text is valid UTF-8 with only a few two-byte
// characters, as about one in fifty words of a double-byte set happens to be.
func mayBeUTF8ByChance(text []byte) bool {
	valid, invalid := countUTF8(text)
	return invalid == 0 && valid > 0 && valid < 6 && !bytes.ContainsFunc(text, func(r rune) bool { return r >= 0x800 })
}

// wholeCharacters returns a length of raw that splits no character, if that can be told.
func wholeCharacters(raw []byte) int {
	if i := bytes.LastIndexByte(raw, '\n'); i >= 0 {
		return i + 1
	}
	end := len(raw)
	for i := end - 1; i > 0 && i > end-utf8.UTFMax; i-- {
		if utf8.RuneStart(raw[i]) && !utf8.FullRune(raw[i:]) {
			return i
		}
	}
	return end
}

// convert appends the text of raw to d.out, and returns how much of raw it used.
func (d *decoder) convert(t transform.Transformer, raw []byte, last bool) (used int) {
	for {
		d.out = slices.Grow(d.out, 2*(len(raw)-used)+16)
		written, read, err := t.Transform(d.out[len(d.out):cap(d.out)], raw[used:], last)
		d.out = d.out[:len(d.out)+written]
		used += read
		switch {
		case errors.Is(err, transform.ErrShortDst):
		case used == len(raw) || !last && used > 0 && errors.Is(err, transform.ErrShortSrc):
			return used
		default:
			d.out = utf8.AppendRune(d.out, utf8.RuneError)
			used++
		}
	}
}
