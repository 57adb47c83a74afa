package pdfium

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
)

// The reasons why a document or a part of it cannot be read.
var (
	ErrDamaged  = errors.New("the PDF is damaged")
	ErrPassword = errors.New("no password opens the PDF")
	ErrSecurity = errors.New("the PDF's security handler is not supported")
	ErrTooLarge = errors.New("the PDF is too large")
	// ErrAbsent is an attachment that names a file kept outside the document.
	ErrAbsent = errors.New("the PDF does not hold the file")
)

// MaxSize is the largest document that PDFium's 32-bit build can address.
const MaxSize = math.MaxInt32

// maxGrowth is how far an instance's memory may grow before it is replaced.
// PDFium keeps every object that it has parsed, pictures included, so memory
// would otherwise follow the size of the file.
const maxGrowth = 64 << 20

// A Document is an open PDF, for one goroutine.
type Document struct {
	runtime  *Runtime
	file     file
	password string

	in           *instance
	handle, form uint32
	// base is the size of the instance's memory once the first page was loaded.
	base      uint32
	encrypted bool
}

// Open opens size bytes of r. It calls passwords only if one is needed.
func (r *Runtime) Open(from io.ReaderAt, size int64, passwords func() []string) (*Document, error) {
	if size > MaxSize {
		return nil, ErrTooLarge
	}
	if err := r.Start(); err != nil {
		return nil, err
	}
	d := &Document{runtime: r, file: file{ReaderAt: from, size: size}}
	err := d.Refresh()
	if errors.Is(err, ErrPassword) {
		for _, d.password = range passwords() {
			if err = d.load(); !errors.Is(err, ErrPassword) {
				break
			}
		}
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Refresh moves the document to a new instance if the present one has aborted
// or grown large. No Page may be open, and changes to the document are lost.
func (d *Document) Refresh() (err error) {
	if d.in != nil && d.in.err == nil && d.handle != 0 && (d.base == 0 || d.in.module.Memory().Size()-d.base <= maxGrowth) {
		return nil
	}
	fresh, err := d.runtime.instantiate(&d.file)
	if err != nil {
		return err
	}
	d.Close()
	d.in = fresh
	d.form = 0
	d.base = 0
	return d.load()
}

func (d *Document) load() error {
	const errPassword, errSecurity = 4, 5 // FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY
	in := d.in
	access := in.call("FPDF_FILEACCESS_Create", uint32(d.file.size), 0)
	d.handle = in.call("FPDF_LoadCustomDocument", access, in.cString(d.password))
	if d.handle != 0 {
		d.encrypted = int32(in.call("FPDF_GetSecurityHandlerRevision", d.handle)) >= 0
		return nil
	}
	switch in.call("FPDF_GetLastError") {
	case errPassword:
		return ErrPassword
	case errSecurity:
		return ErrSecurity
	}
	return ErrDamaged
}

// Close frees the document's instance.
func (d *Document) Close() {
	if d.in != nil {
		d.in.close()
		d.in = nil
	}
}

// Err returns ErrAborted if PDFium has aborted since the last Refresh. Whatever
// was asked of the document or its pages from then on came back empty.
func (d *Document) Err() error { return d.in.err }

// BrokenStreams counts the times that PDFium has used a compressed stream that
// is damaged. It stays 0 for an encrypted document, which cannot be checked.
func (d *Document) BrokenStreams() int {
	if d.encrypted {
		return 0
	}
	return d.file.broken
}

// NeededPassword reports whether the document opened only with a password.
func (d *Document) NeededPassword() bool { return d.password != "" }

// Rebuilt reports whether the cross-reference table was unusable.
func (d *Document) Rebuilt() bool {
	return d.in.call("FPDF_DocumentHasValidCrossReferenceTable", d.handle) == 0
}

// Pages returns the number of pages that the document declares.
func (d *Document) Pages() int { return int(d.in.count("FPDF_GetPageCount", d.handle)) }

// Info returns an entry of the document information dictionary, such as "Title".
func (d *Document) Info(key string) string {
	return d.in.text("FPDF_GetMetaText", d.handle, d.in.cString(key))
}

// Bookmarks yields the title of each item of the outline, in order.
func (d *Document) Bookmarks() iter.Seq[string] {
	return func(yield func(string) bool) {
		// A damaged outline may be a loop.
		seen := map[uint32]bool{0: true}
		todo := []uint32{d.in.call("FPDFBookmark_GetFirstChild", d.handle, 0)}
		for len(todo) > 0 {
			item := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			if seen[item] {
				continue
			}
			seen[item] = true
			if !yield(d.in.text("FPDFBookmark_GetTitle", item)) {
				return
			}
			todo = append(todo, d.in.call("FPDFBookmark_GetNextSibling", d.handle, item), d.in.call("FPDFBookmark_GetFirstChild", d.handle, item))
		}
	}
}

// DynamicXFA reports whether the pages only stand in for a form drawn from its XFA template.
func (d *Document) DynamicXFA() bool {
	const formTypeXFAFull = 2
	return d.in.call("FPDF_GetFormType", d.handle) == formTypeXFAFull
}

// XFA yields the name and XML of each packet of the XFA form that want accepts.
// A form in one piece has no name. The XML is valid until the Document's next call.
func (d *Document) XFA(want func(name string) bool) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for i := range d.in.count("FPDF_GetXFAPacketCount", d.handle) {
			name := string(bytes.TrimRight(d.in.bytes("FPDF_GetXFAPacketName", d.handle, i), "\x00"))
			if !want(name) {
				continue
			}
			if xml, _ := d.in.content("FPDF_GetXFAPacketContent", d.handle, i); !yield(name, xml) {
				return
			}
		}
	}
}

// Attachments returns the number of embedded files, among them a portfolio's members.
func (d *Document) Attachments() int {
	return int(d.in.count("FPDFDoc_GetAttachmentCount", d.handle))
}

// Attachment returns an embedded file, counting from 0.
func (d *Document) Attachment(index int) Attachment {
	return Attachment{d, d.in.call("FPDFDoc_GetAttachment", d.handle, uint32(index))}
}

// An Attachment is a file inside a Document, valid until the next Refresh.
type Attachment struct {
	doc    *Document
	handle uint32
}

// Name returns the file's name.
func (a Attachment) Name() string { return a.doc.in.text("FPDFAttachment_GetName", a.handle) }

// Description returns what the author said of the file.
func (a Attachment) Description() string {
	return a.doc.in.text("FPDFAttachment_GetDescription", a.handle)
}

// MediaType returns the declared type.
func (a Attachment) MediaType() string { return a.doc.in.text("FPDFAttachment_GetSubtype", a.handle) }

// Modified returns the file's date, as the PDF writes it.
func (a Attachment) Modified() string {
	return a.doc.in.text("FPDFAttachment_GetStringValue", a.handle, a.doc.in.cString("ModDate"))
}

// Content returns the file's bytes, valid until the Document's next call.
func (a Attachment) Content() ([]byte, error) {
	content, ok := a.doc.in.content("FPDFAttachment_GetFile", a.handle)
	if !ok && a.doc.Err() == nil {
		return nil, ErrAbsent
	}
	return content, a.doc.Err()
}
