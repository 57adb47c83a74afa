package linereader

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"

	"custody/shared/extract"
	"custody/shared/internal/charset"
)

// maxWide bounds a file in UTF-16 or UTF-32, which is converted in memory.
const maxWide = 64 << 20

// Wide returns the encoding of a file of mail in UTF-16 or UTF-32, or else nil.
func Wide(in *extract.Input) encoding.Encoding {
	// Only the first header line is judged. An attachment in binary, such as a
	// winmail.dat, may be full of UTF-16 although the mail around it is not.
	const firstLine = 16
	wide, _ := charset.Wide(in.Head[:min(len(in.Head), firstLine)])
	if in.Size > maxWide {
		return nil
	}
	return wide
}

// PlainHead returns in.Head as Plain would show it, which is enough for a Sniff.
func PlainHead(in *extract.Input) []byte {
	head := in.Head
	if Wide(in) != nil {
		return charset.Narrow(head)
	}
	if endsLinesWithReturns(head) {
		return bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	return head
}

// Plain returns in, or a view of it whose lines can be parsed as ASCII that ends
// in line feeds. Scripts on Windows save mail as UTF-16, and the classic
// Macintosh ended lines with a carriage return alone.
func Plain(in *extract.Input) (*extract.Input, error) {
	view := *in
	if wide := Wide(in); wide != nil {
		text, err := io.ReadAll(charset.NewEvidenceReader(in.Stream(), wide))
		view.ReaderAt = bytes.NewReader(text)
		view.Size = int64(len(text))
		view.Head = text[:min(len(text), extract.HeadSize)]
		return &view, err
	}
	if endsLinesWithReturns(in.Head) {
		view.ReaderAt = lineFeeds{in.ReaderAt}
		view.Head = PlainHead(in)
		return &view, nil
	}
	return in, nil
}

func endsLinesWithReturns(head []byte) bool {
	return bytes.IndexByte(head, '\n') < 0 && bytes.Count(head, []byte("\r")) > 1
}

type lineFeeds struct{ io.ReaderAt }

func (r lineFeeds) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(p, offset)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
