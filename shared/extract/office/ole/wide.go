package ole

import (
	"unicode/utf8"

	"custody/shared/internal/charset"
)

// AppendWide adds the UTF-16 text in d to a UTF-8 buffer.
func (d Data) AppendWide(to []byte) []byte { return charset.AppendUTF16(to, d) }

// AppendNarrow adds text whose UTF-16 units were stored without their zero high bytes.
func (d Data) AppendNarrow(to []byte) []byte {
	for _, b := range d {
		to = utf8.AppendRune(to, rune(b))
	}
	return to
}

// WideString returns the UTF-16 text in d up to the first NUL.
func (d Data) WideString() string {
	end := int64(0)
	for d.U16(end) != 0 {
		end += 2
	}
	var buffer [64]byte
	return string(d[:end].AppendWide(buffer[:0]))
}
