package charset

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

const blockSize = 64 << 10

// Decode returns data as valid UTF-8. The declared encoding, which may be nil,
// is a hint: a byte order mark, evident UTF-16 and valid UTF-8 outrank it, and
// it is dropped if the bytes do not fit it.
func Decode(data []byte, declared encoding.Encoding) string {
	d := decoder{declared: declared}
	text, _ := d.block(data, true)
	return string(text)
}

// A Reader is Decode for a stream. It judges each block afresh, so a file that
// changes between UTF-8 and another set loses nothing. The zero Reader is ready
// for Reset.
type Reader struct {
	source  io.Reader
	decoder decoder
	// raw[used:] is read but not yet decoded.
	raw   []byte
	used  int
	ready []byte
	err   error
}

// NewReader returns the text of source as valid UTF-8.
func NewReader(source io.Reader, declared encoding.Encoding) *Reader {
	r := new(Reader)
	r.Reset(source, declared)
	return r
}

// Reset starts on another text and keeps the buffers.
func (r *Reader) Reset(source io.Reader, declared encoding.Encoding) {
	*r = Reader{source: source, raw: r.raw[:0], decoder: decoder{declared: declared, out: r.decoder.out}}
}

// Next returns the next run of whole characters, which is valid until the next
// call. It returns either some text or an error.
func (r *Reader) Next() ([]byte, error) {
	for len(r.ready) == 0 {
		if r.err != nil {
			return nil, r.err
		}
		r.raw = r.raw[:copy(r.raw, r.raw[r.used:])]
		// Blocks are always full, so the result cannot depend on how reads fall.
		for len(r.raw) < blockSize && r.err == nil {
			if len(r.raw) == cap(r.raw) {
				r.raw = slices.Grow(r.raw, max(4<<10, 3*len(r.raw)))
			}
			var n int
			n, r.err = r.source.Read(r.raw[len(r.raw):min(cap(r.raw), blockSize)])
			r.raw = r.raw[:len(r.raw)+n]
		}
		r.ready, r.used = r.decoder.block(r.raw, r.err != nil)
	}
	text := r.ready
	r.ready = nil
	return text, nil
}

func (r *Reader) Read(p []byte) (int, error) {
	text, err := r.Next()
	n := copy(p, text)
	r.ready = text[n:]
	return n, err
}

// WriteTo copies the rest of the text to w with no buffer in between.
func (r *Reader) WriteTo(w io.Writer) (total int64, err error) {
	for {
		text, err := r.Next()
		if errors.Is(err, io.EOF) {
			return total, nil
		} else if err != nil {
			return total, err
		}
		n, err := w.Write(text)
		total += int64(n)
		if err != nil {
			return total, err
		}
	}
}

type decoder struct {
	declared encoding.Encoding
	started  bool
	// At most one is set: whole decodes everything, legacy what is not UTF-8.
	whole, legacy transform.Transformer
	// settled is set once legacy was chosen from enough bytes to keep it.
	settled bool
	out     []byte
}

// block decodes a prefix of raw, or all of it if it is the last.
func (d *decoder) block(raw []byte, last bool) (text []byte, used int) {
	d.out = d.out[:0]
	if !d.started {
		d.started = true
		var enc encoding.Encoding
		enc, used = whole(raw, d.declared)
		if enc != nil {
			d.whole = enc.NewDecoder()
		} else if last && utf8.Valid(raw) && accidental(raw, d.declared) {
			d.whole = d.declared.NewDecoder()
		}
		raw = raw[used:]
	}
	if d.whole != nil {
		used += d.convert(d.whole, raw, last)
		return d.out, used
	}
	if !last {
		raw = raw[:cut(raw)]
	}
	if utf8.Valid(raw) {
		return raw, used + len(raw)
	}
	good, bad := census(raw)
	mostlyUTF8, chosen := good > bad, d.settled
	for line := range bytes.Lines(raw) {
		switch g, b := census(line); {
		case g+b == 0:
			d.out = append(d.out, line...)
		case g >= 6+4*b || mostlyUTF8 && g >= b:
			d.out = appendRepaired(d.out, line)
		default:
			if !chosen {
				d.legacy, chosen, d.settled = legacy(raw, d.declared).NewDecoder(), true, bad >= 64
			}
			// Only a block that is one long line can end inside a character.
			used += d.convert(d.legacy, line, last || len(line) < len(raw))
			continue
		}
		used += len(line)
	}
	return d.out, used
}

// cut returns a length of raw that splits no character, if that can be told.
func cut(raw []byte) int {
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

func (d *decoder) convert(t transform.Transformer, raw []byte, last bool) (used int) {
	for {
		d.out = slices.Grow(d.out, 2*(len(raw)-used)+16)
		written, read, err := t.Transform(d.out[len(d.out):cap(d.out)], raw[used:], last)
		d.out, used = d.out[:len(d.out)+written], used+read
		switch {
		case errors.Is(err, transform.ErrShortDst):
		case used == len(raw) || !last && used > 0 && errors.Is(err, transform.ErrShortSrc):
			return used
		default:
			d.out, used = utf8.AppendRune(d.out, utf8.RuneError), used+1
		}
	}
}

// appendRepaired copies UTF-8 and reads any stray byte in it as windows-1252.
func appendRepaired(out, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 {
			r = charmap.Windows1252.DecodeByte(text[0])
		}
		out, text = utf8.AppendRune(out, r), text[size:]
	}
	return out
}
