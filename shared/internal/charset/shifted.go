package charset

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/transform"
)

// Two seven-bit sets that old mail uses and x/text lacks. They only decode.

type utf7 struct{}

func (utf7) NewDecoder() *encoding.Decoder { return &encoding.Decoder{Transformer: &utf7Decoder{}} }
func (utf7) NewEncoder() *encoding.Encoder { return encoding.Replacement.NewEncoder() }

// utf7Decoder follows RFC 2152.
type utf7Decoder struct {
	shifted, fresh bool
	bits, count    uint32
	high           rune
}

func (d *utf7Decoder) Reset() { *d = utf7Decoder{} }

func (d *utf7Decoder) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	for ; read < len(src); read++ {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		c := src[read]
		value := strings.IndexByte(alphabet, c)
		switch {
		case !d.shifted && c == '+':
			*d = utf7Decoder{shifted: true, fresh: true}
		case d.shifted && value >= 0:
			d.fresh = false
			d.bits = d.bits<<6 | uint32(value)
			d.count += 6
			if d.count < 16 {
				continue
			}
			d.count -= 16
			unit := rune(uint16(d.bits >> d.count))
			if unit&0xFC00 == 0xD800 {
				d.high = unit
				continue
			}
			if utf16.IsSurrogate(unit) {
				unit = utf16.DecodeRune(d.high, unit)
			}
			written += utf8.EncodeRune(dst[written:], unit)
		case d.shifted && c == '-':
			d.shifted = false
			if d.fresh {
				written += copy(dst[written:], "+")
			}
		default:
			d.shifted = false
			written += utf8.EncodeRune(dst[written:], rune(c))
		}
	}
	return written, read, nil
}

type iso2022KR struct{}

func (iso2022KR) NewDecoder() *encoding.Decoder {
	return &encoding.Decoder{Transformer: transform.Chain(&toEUCKR{}, korean.EUCKR.NewDecoder())}
}
func (iso2022KR) NewEncoder() *encoding.Encoder { return encoding.Replacement.NewEncoder() }

// toEUCKR follows RFC 1557: shifted text is EUC-KR without its high bits.
type toEUCKR struct {
	shifted bool
	skip    int
}

func (t *toEUCKR) Reset() { *t = toEUCKR{} }

func (t *toEUCKR) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	const shiftOut, shiftIn, escape = 0x0E, 0x0F, 0x1B
	for ; read < len(src); read++ {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		switch c := src[read]; {
		case t.skip > 0:
			t.skip--
		case c == escape:
			t.skip = len("$)C")
		case c == shiftOut || c == shiftIn:
			t.shifted = c == shiftOut
		default:
			if t.shifted && c > ' ' {
				c |= 0x80
			}
			dst[written] = c
			written++
		}
	}
	return written, read, nil
}
