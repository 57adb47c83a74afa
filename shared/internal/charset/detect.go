package charset

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

const (
	escape     = 0x1B
	sampleSize = 4 << 10
)

// Wide returns the UTF-16 or UTF-32 encoding that the start of a text shows, by
// a byte order mark or by where its zero bytes fall, and the length of the mark.
// It returns nil for any other text.
func Wide(head []byte) (enc encoding.Encoding, mark int) {
	switch {
	case bytes.HasPrefix(head, []byte("\xFF\xFE\x00\x00")):
		return CodePage(12000), 4
	case bytes.HasPrefix(head, []byte("\x00\x00\xFE\xFF")):
		return CodePage(12001), 4
	case bytes.HasPrefix(head, []byte("\xFF\xFE")):
		return CodePage(1200), 2
	case bytes.HasPrefix(head, []byte("\xFE\xFF")):
		return CodePage(1201), 2
	}
	head = head[:min(len(head), sampleSize)]
	if bytes.IndexByte(head, 0) < 0 {
		return nil, 0
	}
	// Even text in another script has ASCII spaces and line ends.
	var little, big int
	for i := 0; i+1 < len(head); i += 2 {
		switch first, second := head[i], head[i+1]; {
		case second == 0 && first >= '\t':
			little++
		case first == 0 && second >= '\t':
			big++
		}
	}
	switch enough := max(2, len(head)/24); {
	case little >= enough && little > 8*big:
		return CodePage(1200), 0
	case big >= enough && big > 8*little:
		return CodePage(1201), 0
	}
	return nil, 0
}

// Narrow returns the start of a text in a form in which ASCII can be matched:
// without a byte order mark, and decoded only if it is wide.
func Narrow(head []byte) []byte {
	if enc, mark := Wide(head); enc != nil {
		text, _ := enc.NewDecoder().Bytes(head[mark:])
		return text
	}
	return bytes.TrimPrefix(head, []byte("\uFEFF"))
}

// whole returns the encoding of a text that cannot be decoded line by line,
// because it is wide, has shift states or is not based on ASCII.
func whole(head []byte, declared encoding.Encoding) (enc encoding.Encoding, mark int) {
	if bytes.HasPrefix(head, []byte("\xEF\xBB\xBF")) {
		return nil, 3
	}
	if enc, mark := Wide(head); enc != nil {
		return enc, mark
	}
	if bytes.Contains(head, []byte("\x1B$B")) || bytes.Contains(head, []byte("\x1B$@")) {
		if good, bad := census(head); good+bad == 0 || declared == japanese.ISO2022JP {
			return japanese.ISO2022JP, 0
		}
	}
	switch declared {
	case nil, unicode.UTF8:
		if isEBCDIC(head) {
			return charmap.CodePage037, 0
		}
	case japanese.ISO2022JP, simplifiedchinese.HZGB2312, utf7{}, iso2022KR{}:
		if good, bad := census(head); good+bad == 0 {
			return declared, 0
		}
	case charmap.CodePage037, charmap.CodePage1047, charmap.CodePage1140:
		return declared, 0
	case CodePage(1200), CodePage(1201):
		// A page saved again as UTF-8 or ANSI often keeps its label "unicode".
		if good, bad := census(head); bytes.IndexByte(head, 0) >= 0 || good+bad > len(head)/8 && bad > good {
			return declared, 0
		}
	case CodePage(12000), CodePage(12001):
		if bytes.IndexByte(head, 0) >= 0 {
			return declared, 0
		}
	}
	return nil, 0
}

// census counts the multi-byte UTF-8 sequences in text, and the bytes that are
// not UTF-8.
func census(text []byte) (good, bad int) {
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		_, size := utf8.DecodeRune(text[i:])
		i += size
		if size == 1 {
			bad++
		} else {
			good++
		}
	}
	return good, bad
}

func doubleByte(enc encoding.Encoding) bool {
	switch enc {
	case japanese.ShiftJIS, japanese.EUCJP, korean.EUCKR, simplifiedchinese.GB18030, simplifiedchinese.GBK, traditionalchinese.Big5:
		return true
	}
	return false
}

// accidental reports whether valid UTF-8 is more likely a word or two of the
// declared double-byte set, about one in fifty of which happens to be valid.
func accidental(text []byte, declared encoding.Encoding) bool {
	if !doubleByte(declared) {
		return false
	}
	good, _ := census(text)
	return good > 0 && good < 6 && !bytes.ContainsFunc(text, func(r rune) bool { return r >= 0x800 }) && fits(text, declared)
}

// fits reports whether enc has a character for nearly all of sample.
func fits(sample []byte, enc encoding.Encoding) bool {
	text, err := enc.NewDecoder().Bytes(sample)
	good, _ := census(text)
	return err == nil && bytes.Count(text, []byte("\uFFFD")) <= max(good/10, len(sample)/sampleSize)
}

// legacy chooses the ASCII-based set for the lines of text that are not UTF-8.
func legacy(text []byte, declared encoding.Encoding) encoding.Encoding {
	if declared == charmap.Windows1252 {
		return declared
	}
	sample := sampleOf(text)
	if _, single := declared.(*charmap.Charmap); (single || doubleByte(declared) || declared == charmap.ISO8859_8I) && fits(sample, declared) {
		return declared
	}
	return guess(sample, false)
}

// sampleOf gathers the lines that are not UTF-8, each from shortly before its
// first foreign byte, so that markup does not drown them.
func sampleOf(text []byte) []byte {
	var sample []byte
	for line := range bytes.Lines(text) {
		if utf8.Valid(line) {
			continue
		}
		first := slices.IndexFunc(line, func(c byte) bool { return c >= utf8.RuneSelf })
		line = line[max(0, first-80):]
		sample = append(sample, line[:min(len(line), sampleSize-len(sample))]...)
		if len(sample) == sampleSize {
			break
		}
	}
	return sample
}
