package charset

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendUTF16 appends little-endian UTF-16 as UTF-8, for formats that leave no
// doubt of their encoding.
func AppendUTF16(text, data []byte) []byte {
	text = slices.Grow(text, len(data)/2+len(data)/16)
	for len(data) >= 2 {
		if len(data) >= 8 {
			if four := binary.LittleEndian.Uint64(data); four&0xFF80FF80FF80FF80 == 0 {
				text = append(text, byte(four), byte(four>>16), byte(four>>32), byte(four>>48))
				data = data[8:]
				continue
			}
		}
		r := rune(binary.LittleEndian.Uint16(data))
		data = data[2:]
		if utf16.IsSurrogate(r) && len(data) >= 2 {
			if pair := utf16.DecodeRune(r, rune(binary.LittleEndian.Uint16(data))); pair != utf8.RuneError {
				r = pair
				data = data[2:]
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text
}
