package charset

import (
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding"
)

const blockSize = 64 << 10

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

// NewEvidenceReader returns the text of source as valid UTF-8.
func NewEvidenceReader(source io.Reader, declared encoding.Encoding) *Reader {
	r := new(Reader)
	r.Reset(source, declared)
	return r
}

// Reset starts on another text and keeps the buffers.
func (r *Reader) Reset(source io.Reader, declared encoding.Encoding) {
	*r = Reader{source: source, raw: r.raw[:0], decoder: decoder{declared: declared, out: r.decoder.out}}
}

// Choice returns the character set of what has been read so far.
func (r *Reader) Choice() Choice { return r.decoder.choice() }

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
