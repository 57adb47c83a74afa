// Package mimecodec undoes the transfer encodings of mail, a line at a time, and
// as leniently as mail clients do.
package mimecodec

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// An Encoding is a Content-Transfer-Encoding (RFC 2045, section 6).
type Encoding int

// The encodings. Identity stands for 7bit, 8bit, binary and any that is unknown.
const (
	Identity Encoding = iota
	Base64
	QuotedPrintable
	UUEncode
)

// Named returns the Encoding of a header's value.
func Named(value string) Encoding {
	switch value = strings.ToLower(strings.Trim(value, " \t\r\n\"")); {
	case strings.HasPrefix(value, "base64"), strings.HasPrefix(value, "base-64"):
		return Base64
	case strings.HasPrefix(value, "quoted"):
		return QuotedPrintable
	case strings.HasPrefix(strings.TrimPrefix(value, "x-"), "uu"):
		return UUEncode
	}
	return Identity
}

// A Decoder decodes one body.
type Decoder struct {
	Encoding Encoding
	// Text is set when the body is text, so that a footer which a mailing list
	// added after the base64 can be kept as it stands.
	Text bool

	bits, count            uint32
	begun, literal, damage bool
	ended                  bool
}

// Damaged reports, after the last line, whether something could not be decoded.
func (d *Decoder) Damaged() bool { return d.damage || d.count == 6 }

// Append decodes one line, given with its line end, onto dst. A long line may
// come in pieces that are not cut inside a quoted-printable escape.
func (d *Decoder) Append(dst, line []byte) []byte {
	switch d.Encoding {
	case Base64:
		return d.base64(dst, line)
	case QuotedPrintable:
		return appendUnquoted(dst, line)
	case UUEncode:
		return d.uudecode(dst, bytes.TrimRight(line, "\r\n"))
	}
	return append(dst, line...)
}

func appendUnquoted(dst, line []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(line, []byte("="))
		dst = append(dst, plain...)
		if !found || len(bytes.TrimLeft(rest, " \t\r\n")) == 0 {
			return dst
		}
		var octet [1]byte
		if n, _ := hex.Decode(octet[:], rest[:min(2, len(rest))]); n == 1 {
			dst = append(dst, octet[0])
			line = rest[2:]
		} else {
			dst = append(dst, '=')
			line = rest
		}
	}
}

const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

func (d *Decoder) base64(dst, line []byte) []byte {
	data := bytes.TrimSpace(line)
	// In a footer a lone word is valid base64 too, so only a full line ends it.
	if d.literal && len(data) < 60 {
		return append(dst, line...)
	}
	if d.count == 0 {
		if out, err := base64.StdEncoding.AppendDecode(dst, data); err == nil {
			d.begun = d.begun || len(data) > 0
			d.literal = false
			return out
		}
	}
	foreign := 0
	for _, c := range data {
		if c != '=' && strings.IndexByte(alphabet, c) < 0 {
			foreign++
		}
	}
	// Gateways break long lines with a "!" or a space; prose has far more.
	if foreign*16 > len(data) {
		d.literal = d.literal || d.Text || !d.begun
		if d.literal {
			if d.begun {
				dst = append(dst, '\n')
				d.begun = false
			}
			return append(dst, line...)
		}
		d.damage = true
		return dst
	}
	if d.literal && foreign > 0 {
		return append(dst, line...)
	}
	d.begun = d.begun || len(data) > 0
	d.literal = false
	for _, c := range data {
		if c == '=' {
			d.count = 0
		} else if value := strings.IndexByte(alphabet, c); value >= 0 {
			d.bits = d.bits<<6 | uint32(value)
			d.count += 6
			if d.count >= 8 {
				d.count -= 8
				dst = append(dst, byte(d.bits>>d.count))
			}
		}
	}
	return dst
}

// UUName returns the file name in a line such as "begin 644 name".
func UUName(line []byte) (name []byte, ok bool) {
	rest, ok := bytes.CutPrefix(line, []byte("begin "))
	mode, name, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
	return bytes.TrimSpace(name), ok && len(mode) >= 3 && len(name) > 0 && len(bytes.Trim(mode, "01234567")) == 0
}

// IsUULine reports whether a line could be uuencoded data. It may be short,
// because mail systems strip trailing spaces.
func IsUULine(line []byte) bool {
	line = bytes.TrimRight(line, "\r\n")
	for _, c := range line {
		if c < ' ' || c > '`' {
			return false
		}
	}
	return len(line) == 0 || len(line) <= 1+(uuValue(line, 0)+2)/3*4+2
}

func uuValue(line []byte, i int) int {
	if i >= len(line) {
		return 0
	}
	return int(line[i]-' ') & 63
}

func (d *Decoder) uudecode(dst, line []byte) []byte {
	if _, begins := UUName(line); begins || len(line) == 0 {
		return dst
	}
	if string(bytes.TrimSpace(line)) == "end" {
		d.ended = true
		return dst
	}
	if d.ended || !IsUULine(line) {
		d.damage = true
		return dst
	}
	end := len(dst) + uuValue(line, 0)
	for i := 1; len(dst) < end; i += 4 {
		group := uuValue(line, i)<<18 | uuValue(line, i+1)<<12 | uuValue(line, i+2)<<6 | uuValue(line, i+3)
		dst = append(dst, byte(group>>16), byte(group>>8), byte(group))
	}
	return dst[:end]
}
