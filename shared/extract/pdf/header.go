package pdf

import (
	"bytes"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/pdf/pdfium"
)

const (
	header = "%PDF-"
	// usualPreamble is how much PDFium, like most viewers, accepts before the header.
	usualPreamble = 1024
	// maxPreamble is how far we look. A web server may send pages of warnings before a file.
	maxPreamble = 1 << 20
)

// Sniff is the Sniff of Format.
func Sniff(in *extract.Input) (evidence.Type, bool) {
	_, found := findHeader(in)
	return evidence.Type{MediaType: "application/pdf", Kind: evidence.Document}, found
}

// findHeader returns what comes before the header of a PDF.
func findHeader(in *extract.Input) (preamble []byte, found bool) {
	start := in.Head
	at := bytes.Index(start, []byte(header))
	if at == 0 {
		return nil, true
	}
	named := strings.HasSuffix(strings.ToLower(in.Name), ".pdf")
	switch {
	case at < 0 && in.Size == int64(len(start)):
		return nil, false
	case at > 0 && at <= usualPreamble:
		found = named || bytes.HasSuffix(tail(in), []byte("%%EOF"))
	case named || bytes.IndexByte(start[:min(len(start), usualPreamble)], 0) < 0 && endsLikePDF(in):
		start = make([]byte, min(in.Size, maxPreamble+extract.HeadSize))
		n, _ := in.ReadAt(start, 0)
		start = start[:n]
		at = bytes.Index(start, []byte(header))
		// Binary data that ends in a PDF is more likely a container that holds one.
		found = at > 0 && at <= maxPreamble && (named || bytes.IndexByte(start[:at], 0) < 0)
	}
	// Text that speaks of a PDF, or a mail that holds one unencoded, is not one.
	if !found || !bytes.Contains(start[at:], []byte(" obj")) || strings.Contains("\n"+strings.ToLower(string(start[:at])), "\nfrom:") {
		return nil, false
	}
	return start[:at], true
}

// endsLikePDF reports whether the last few bytes of a file hold the end of a trailer.
func endsLikePDF(in *extract.Input) bool {
	var buffer [1024]byte
	n, _ := in.ReadAt(buffer[:], max(in.Size-int64(len(buffer)), 0))
	_, after, found := bytes.Cut(buffer[:n], []byte("startxref"))
	return found && bytes.Contains(after, []byte("%%EOF"))
}

// fromHeader returns the file as PDFium must be shown it, and the preamble that was taken off for that.
func fromHeader(in *extract.Input) (*extract.Input, []byte) {
	preamble, _ := findHeader(in)
	if len(preamble) <= usualPreamble {
		return in, nil
	}
	skipped := int64(len(preamble))
	rest := *in
	rest.Size -= skipped
	rest.ReaderAt = io.NewSectionReader(in.ReaderAt, skipped, rest.Size)
	rest.Head = nil
	return &rest, preamble
}

// Open opens a file that Sniff has claimed. If the document is to blame for a
// failure, the error is a Fault.
func Open(runtime *pdfium.Runtime, in *extract.Input) (*pdfium.Document, error) {
	if err := start(runtime, in); err != nil {
		return nil, err
	}
	in, _ = fromHeader(in)
	doc, err := runtime.Open(in, in.Size, in.Passwords)
	return doc, faultOf(err)
}

// start loads PDFium, outside the job's limits.
func start(runtime *pdfium.Runtime, in *extract.Input) (err error) {
	if !runtime.Started() {
		in.Untimed(func() { err = runtime.Start() })
	}
	return err
}
