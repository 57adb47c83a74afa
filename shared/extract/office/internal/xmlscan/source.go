package xmlscan

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"custody/shared/internal/charset"
)

// maxToken bounds memory, since the tokeniser holds a whole token.
const maxToken = 64 << 20

// headSize is enough to hold an XML declaration.
const headSize = 256

// A source gives the tokeniser UTF-8. It turns a failure into the end of the
// input, so that the text before it still comes out.
type source struct {
	buffer  *bufio.Reader
	r       io.Reader
	pending int // bytes read since the last token
	err     error
}

func (s *source) reset(r io.Reader) {
	s.buffer.Reset(r)
	s.r = s.buffer
	head, err := s.buffer.Peek(headSize)
	s.keep(err)
	if enc := encodingOf(head); enc != nil {
		s.r = transform.NewReader(s.buffer, enc.NewDecoder())
	}
}

// encodingOf returns nil for UTF-8.
func encodingOf(head []byte) encoding.Encoding {
	if enc, _ := charset.Wide(head); enc != nil {
		return enc
	}
	declaration, _, _ := bytes.Cut(head, []byte("?>"))
	_, label, _ := bytes.Cut(declaration, []byte("encoding"))
	label = bytes.TrimLeft(label, ` ="'`)
	end := bytes.IndexAny(label, `"'`)
	if !bytes.HasPrefix(head, []byte("<?xml")) || end < 3 || bytes.EqualFold(label[:3], []byte("utf")) {
		return nil
	}
	return charset.Lookup(string(label[:end]))
}

func (s *source) keep(err error) {
	if err != nil && s.err == nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
}

func (s *source) Read(p []byte) (n int, err error) {
	if s.pending > maxToken {
		err = ErrTooLong
	}
	for n == 0 && err == nil {
		n, err = s.r.Read(p)
	}
	s.pending += n
	if err != nil {
		s.keep(err)
		return n, io.EOF
	}
	return n, nil
}
