package ocr

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/extract/pdf"
	"custody/shared/ocr/tesseract"
	"custody/shared/pipeline"
)

// A merge writes an item's new text: for each page its own text, the words that
// OCR adds and pdf.PageEnd, and then whatever followed the pages. A picture's
// own text is its metadata, which belongs to no page. The first error is kept
// for store to return.
type merge struct {
	attempt *pipeline.Attempt
	native  *spool.Spool
	// from reads native, which is divided into pages if paged.
	from  *bufio.Reader
	paged bool

	to *spool.Spool
	// visible is set once something other than white space has been written.
	visible bool
	err     error
}

// openMerge returns a merge that has done the pages that progress covers.
func openMerge(ctx context.Context, a *pipeline.Attempt, record *evidence.Record, progress ledger.OCRProgress) (*merge, error) {
	fetch := func(digest evidence.Digest) (*spool.Spool, error) {
		if digest == "" {
			return spool.New(a.Matter.Scratch, spool.SHA256), nil
		}
		blob, err := a.Matter.Derived.Open(ctx, store.BlobKey(digest))
		if err != nil {
			return nil, err
		}
		text, err := spool.Fill(ctx, a.Matter.Scratch, spool.SHA256, blob)
		if err == nil && text.Digests.SHA256 != digest {
			return nil, errors.Join(errors.New("the stored text does not match its SHA-256"), text.Close())
		}
		return text, err
	}
	saved, err := fetch(progress.Text)
	if err != nil {
		return nil, err
	}
	defer saved.Close()
	native, err := fetch(record.TextSHA256)
	if err != nil {
		return nil, err
	}
	m := &merge{attempt: a, native: native, from: bufio.NewReader(store.Stream(native)), paged: record.Kind != evidence.Image}
	m.begin(saved)
	for range progress.Next {
		m.nativePage(func([]byte) {})
	}
	return m, nil
}

func (m *merge) close() {
	m.native.Close()
	m.to.Close()
}

// begin starts the output afresh with a copy of text.
func (m *merge) begin(text *spool.Spool) {
	m.to = spool.New(m.attempt.Matter.Scratch, spool.SHA256)
	m.copy(store.Stream(text))
}

func (m *merge) copy(from io.Reader) {
	_, err := io.Copy(m, from)
	if m.err == nil {
		m.err = err
	}
}

func (m *merge) Write(p []byte) (int, error) {
	m.write(p)
	return len(p), m.err
}

func (m *merge) write(p []byte) {
	if m.err == nil {
		m.visible = m.visible || len(bytes.TrimSpace(p)) > 0
		_, m.err = m.to.Write(p)
	}
}

func (m *merge) size() int64 { return m.to.Size() }

// nativePage passes on the next page's own text, in pieces.
func (m *merge) nativePage(take func([]byte)) {
	for m.paged && m.err == nil {
		piece, err := m.from.ReadSlice(pdf.PageEnd[0])
		take(bytes.TrimSuffix(piece, []byte(pdf.PageEnd)))
		if err == nil || errors.Is(err, io.EOF) {
			return
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			m.err = err
		}
	}
}

// page writes the next page. Result is nil if it was not recognised.
func (m *merge) page(result *tesseract.Result) {
	// OCR sees the page's own text again, such as a stamp on a scan. This much of it is kept to compare.
	const room = 64 << 10
	var own []byte
	m.nativePage(func(piece []byte) {
		m.write(piece)
		own = append(own, piece[:min(len(piece), room-len(own))]...)
	})
	if result != nil {
		known := " " + strings.Join(strings.Fields(string(own)), " ") + " "
		added := tesseract.Result{Lines: slices.DeleteFunc(slices.Clone(result.Lines), func(line tesseract.Line) bool {
			return strings.Contains(known, " "+line.Text()+" ")
		})}
		m.write([]byte(added.Text()))
	}
	m.write([]byte(pdf.PageEnd))
}

// rest writes all of the item's own text that is left.
func (m *merge) rest() { m.copy(m.from) }

// store keeps what has been written as a blob, and returns its SHA-256. The
// writing may go on.
func (m *merge) store(ctx context.Context) (evidence.Digest, error) {
	if m.err != nil {
		return "", m.err
	}
	done := m.to
	defer done.Close()
	m.err = done.Finish()
	if m.err != nil {
		return "", m.err
	}
	m.begin(done)
	return done.Digests.SHA256, m.attempt.Keep(ctx, done)
}
