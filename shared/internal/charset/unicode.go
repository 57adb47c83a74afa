package charset

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

const (
	utf8Mark = "\uFEFF"
	// sampleSize is how much of a text is looked at to judge it.
	sampleSize = 4 << 10
)

// NewReader returns the text of an operator's file, such as a list of terms or
// passwords, as valid UTF-8 with no byte order mark. The file may be UTF-8 or
// UTF-16, with or without a mark, or Windows-1252. Nothing else is guessed.
// Line ends are left as they are.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(NewRawReader(r), westernFallback{})
}

// NewRawReader is NewReader for a list of file names, which on Unix may be in no
// character set at all: it passes on unchanged the bytes that are not UTF-8.
func NewRawReader(r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, sampleSize)
	head, err := buffered.Peek(sampleSize)
	var text io.Reader = buffered
	if err != nil {
		// Peek has taken the error, and the source may not repeat it.
		text = io.MultiReader(io.LimitReader(buffered, int64(len(head))), failed{err})
	}
	enc, mark := Wide(head)
	if bytes.HasPrefix(head, []byte(utf8Mark)) {
		enc = nil
		mark = len(utf8Mark)
	}
	_, _ = io.CopyN(io.Discard, text, int64(mark))
	if enc != nil {
		return enc.NewDecoder().Reader(text)
	}
	return text
}

type failed struct{ err error }

func (f failed) Read([]byte) (int, error) { return 0, f.err }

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
		if head[i+1] == 0 && head[i] >= '\t' {
			little++
		} else if head[i] == 0 && head[i+1] >= '\t' {
			big++
		}
	}
	enough := max(2, len(head)/24)
	switch {
	case little >= enough && little > 8*big:
		return CodePage(1200), 0
	case big >= enough && big > 8*little:
		return CodePage(1201), 0
	}
	return nil, 0
}

// Narrow returns the start of a text in a form in which ASCII can be matched:
// without a byte order mark, and decoded only if it is UTF-16 or UTF-32.
func Narrow(head []byte) []byte {
	if enc, mark := Wide(head); enc != nil {
		text, _ := enc.NewDecoder().Bytes(head[mark:])
		return text
	}
	return bytes.TrimPrefix(head, []byte(utf8Mark))
}

// countUTF8 counts the multi-byte UTF-8 sequences in text, and the bytes that
// are not UTF-8.
func countUTF8(text []byte) (valid, invalid int) {
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		_, size := utf8.DecodeRune(text[i:])
		i += size
		if size == 1 {
			invalid++
		} else {
			valid++
		}
	}
	return valid, invalid
}

// westernFallback copies UTF-8, and reads any other byte as Windows-1252.
type westernFallback struct{ transform.NopResetter }

func (westernFallback) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for {
		n, _, err := encoding.UTF8Validator.Transform(dst[written:], src[read:], atEOF)
		written += n
		read += n
		if err != encoding.ErrInvalidUTF8 { //nolint:errorlint // A Transformer never wraps its errors.
			return written, read, err
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], charmap.Windows1252.DecodeByte(src[read]))
		read++
	}
}
