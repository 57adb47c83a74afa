package charset

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// isEBCDIC reports whether head is mainframe text, in which 0x40 is the space.
func isEBCDIC(head []byte) bool {
	head = head[:min(len(head), sampleSize)]
	if len(head) < 16 || bytes.IndexByte(head, ' ') >= 0 || bytes.Count(head, []byte{0x40}) < len(head)/16 {
		return false
	}
	var letters, odd int
	for _, c := range head {
		if r := charmap.CodePage037.DecodeByte(c); r > '~' && r != '\u0085' || r < '\t' {
			odd++
		} else if c >= utf8.RuneSelf {
			letters++
		}
	}
	return odd <= len(head)/20 && letters >= len(head)/8
}

// IsText reports whether head is the start of text in some character set,
// rather than of binary data.
func IsText(head []byte) bool {
	if enc, _ := Wide(head); enc != nil || isEBCDIC(head) {
		text := []byte(Decode(head, nil))
		// Any binary data reads as UTF-16, but much of it as unassigned or private characters.
		odd := bytes.Count(text, []byte("\uFFFD")) + bytes.Count(text, []byte{0xEE}) + controls(text)
		return odd <= len(head)/200+1 && (odd == 0 || len(head) > 200)
	}
	// Programs pad text to a block with zeros.
	text := bytes.TrimRight(head, "\x00")
	if len(text) == 0 || len(text) < min(len(head), 16) {
		return false
	}
	odd := controls(text)
	zeros := bytes.Count(text, []byte{0})
	if odd <= len(text)/100 && zeros <= len(text)/1000 {
		return true
	}
	// Fixed-width exports pad their fields too, but are otherwise clean lines.
	if odd != zeros || zeros > len(text)/2 || bytes.Count(text, []byte("\n")) < 2 {
		return false
	}
	_, invalid := countUTF8(text)
	return invalid <= len(text)/20
}

// controls counts the control characters that text has no use for.
func controls(text []byte) (n int) {
	// Those of layout, terminals and shifted sets, DOS's end of file, and the
	// field separators of load files and FIX logs.
	const used = 1<<0x01 | 0x1FF<<0x07 | 1<<0x14 | 0x3F<<0x1A
	const unused uint64 = (1<<' ' - 1) &^ used
	for _, c := range text {
		n += int(unused >> c & 1)
	}
	return n
}
