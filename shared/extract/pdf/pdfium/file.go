package pdfium

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
	"github.com/samyfodil/wazy/api"
)

// A file serves a document's bytes to PDFium, and checks its streams on the way.
//
// PDFium takes a compressed stream that breaks off for one that is short, and
// reports nothing. But it fetches each stream in one block when it first needs
// it, so that is the moment to learn which page or attachment is damaged.
type file struct {
	io.ReaderAt
	size int64
	// broken counts the damaged streams fetched.
	broken int
	// copy receives the document while PDFium saves it.
	copy io.Writer

	stream   bytes.Reader
	inflater io.ReadCloser
}

const (
	// parserBlock is how much PDFium's tokeniser reads at a time.
	parserBlock = 512
	// lookBehind is how far before a stream its dictionary is sought.
	lookBehind = 512
	// maxChecked ends the check of a stream that PDFium would not inflate in full.
	maxChecked = 1 << 30
)

type fileKey struct{}

// getBlock is FPDF_FILEACCESS.m_GetBlock(param, position, buffer, size).
func getBlock(ctx context.Context, module api.Module, stack []uint64) {
	f := ctx.Value(fileKey{}).(*file)
	position := int64(uint32(stack[1]))
	block, ok := module.Memory().Read(uint32(stack[2]), uint32(stack[3]))
	stack[0] = 0
	if ok && f.read(block, position) {
		stack[0] = uint64(len(block))
		if f.damaged(block, position) {
			f.broken++
		}
	}
}

func (f *file) read(p []byte, at int64) bool {
	n, _ := f.ReadAt(p, at)
	return n == len(p)
}

// damaged reports whether block is a whole Flate stream that bears on text or
// on an attachment, and does not inflate (ISO 32000-1, 7.3.8 and 7.4.4).
func (f *file) damaged(block []byte, at int64) bool {
	const deflateMethod, headerCheck = 8, 31 // RFC 1950, 2.2
	if len(block) < 2 || len(block) == parserBlock || at+int64(len(block)) == f.size ||
		block[0]&0x0f != deflateMethod || (int(block[0])<<8|int(block[1]))%headerCheck != 0 {
		return false
	}
	var behind [lookBehind]byte
	dictionary := behind[:min(at, lookBehind)]
	if !f.read(dictionary, at-int64(len(dictionary))) || !bytes.HasSuffix(bytes.TrimRight(dictionary, " \r\n"), []byte("stream")) {
		return false
	}
	dictionary = dictionary[max(bytes.LastIndex(dictionary, []byte("obj")), 0):]
	holdsText := bytes.Contains(dictionary, []byte("/Form")) || bytes.Contains(dictionary, []byte("/ObjStm"))
	// Pictures, font programs and colour profiles are large, and hold no text.
	for _, key := range [...]string{"/Image", "/Length1", "Type1C", "Type0C", "/OpenType", "/N 3", "/N 4"} {
		if bytes.Contains(dictionary, []byte(key)) && !holdsText {
			return false
		}
	}
	return bytes.Contains(dictionary, []byte("/Fl")) && !f.inflates(block)
}

func (f *file) inflates(block []byte) bool {
	f.stream.Reset(block)
	var err error
	if f.inflater == nil {
		f.inflater, err = zlib.NewReader(&f.stream)
	} else {
		err = f.inflater.(zlib.Resetter).Reset(&f.stream, nil)
	}
	if err != nil {
		f.inflater = nil
		return false
	}
	_, err = io.CopyN(io.Discard, f.inflater, maxChecked)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		// Some writers leave out the checksum, or stop after a flush.
		const zlibHeader, flushMarker = 2, "\x00\x00\xff\xff"
		_, err = io.CopyN(io.Discard, flate.NewReader(bytes.NewReader(block[zlibHeader:])), maxChecked)
		if bytes.HasSuffix(bytes.TrimRight(block, "\r\n"), []byte(flushMarker)) {
			return true
		}
	}
	return err == nil || errors.Is(err, io.EOF)
}
