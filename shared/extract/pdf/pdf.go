// Package pdf reads PDF files with PDFium.
package pdf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/pdf/pdfium"
)

// PageEnd follows the text of every page, even one that has none, so that a
// page's text can be found again. Bookmarks and XFA data come after the last.
const PageEnd = "\f"

// Format returns the reader. PDFium starts when it meets its first file.
func Format() extract.Format {
	runtime := new(pdfium.Runtime)
	return extract.Format{
		Name: "pdf", Version: 1, Sniff: sniff,
		Read: func(in *extract.Input, out extract.Output) error { return read(runtime, in, out) },
	}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	// Viewers accept this much before the header.
	const header, maxPreamble = "%PDF-", 1024
	typ := evidence.Type{MediaType: "application/pdf", Kind: evidence.Document}
	at := bytes.Index(in.Head[:min(len(in.Head), maxPreamble+len(header))], []byte(header))
	if at <= 0 {
		return typ, at == 0
	}
	// Text that speaks of a PDF, or a mail that holds one unencoded, is not one.
	preamble := "\n" + strings.ToLower(string(in.Head[:at]))
	if strings.Contains(preamble, "\nfrom:") || !bytes.Contains(in.Head[at:], []byte(" obj")) {
		return typ, false
	}
	return typ, strings.HasSuffix(strings.ToLower(in.Name), ".pdf") || bytes.HasSuffix(tail(in), []byte("%%EOF"))
}

// A reading is the state of one document's extraction.
type reading struct {
	doc *pdfium.Document
	out extract.Output

	damaged, scanned pageList
	// lost is set by damage that belongs to no page.
	lost bool
	// excused counts the broken streams that a page or a child has answered for.
	excused int
}

func read(runtime *pdfium.Runtime, in *extract.Input, out extract.Output) (err error) {
	if !runtime.Started() {
		in.Untimed(func() { err = runtime.Start() })
		if err != nil {
			return err
		}
	}
	doc, err := runtime.Open(in, in.Size, in.Passwords)
	salvaged := false
	if errors.Is(err, pdfium.ErrDamaged) || err == nil && doc.Rebuilt() && !firstPageLoads(doc) {
		if rescued := salvage(runtime, in); rescued != nil {
			if err == nil {
				doc.Close()
			}
			doc, err, salvaged = rescued, nil, true
		}
	}
	if err != nil {
		return FaultOf(err)
	}
	defer doc.Close()
	cut := cutShort(in, doc.Rebuilt())

	r := &reading{doc: doc, out: out}
	if err := r.document(); err != nil {
		return err
	}
	switch {
	case cut:
		return r.damage("The PDF is cut short.")
	case salvaged:
		return r.damage("The PDF's structure is damaged, so pages may be missing or out of order.")
	case r.lost || r.damaged.count > 0:
		return r.damage("The PDF is damaged.")
	case r.scanned.count > 0:
		return evidence.NeedsOCR.Faultf("There is content but no usable text on %v.", r.scanned)
	}
	return nil
}

// FaultOf turns an error from opening a document into its Fault, if it has one.
func FaultOf(err error) error {
	switch {
	case errors.Is(err, pdfium.ErrPassword):
		return evidence.Encrypted.Faultf("The PDF needs a password, and none that was given opens it.")
	case errors.Is(err, pdfium.ErrSecurity):
		return evidence.Encrypted.Faultf("The PDF is encrypted with a certificate or by a rights management system.")
	case errors.Is(err, pdfium.ErrTooLarge):
		return evidence.Limit.Faultf("The PDF is larger than the limit of 2 GiB.")
	case errors.Is(err, pdfium.ErrDamaged):
		return evidence.Corrupt.Faultf("The PDF is too damaged to open.")
	}
	return err
}

// damage returns one sentence that adds the affected pages to what.
func (r *reading) damage(what string) error {
	what = strings.TrimSuffix(what, ".")
	if r.damaged.count > 0 {
		what += fmt.Sprintf("; %v could not be read in full", r.damaged)
	}
	if r.scanned.count > 0 {
		what += fmt.Sprintf("; there is no usable text on %v", r.scanned)
	}
	return evidence.Corrupt.Faultf("%s.", what)
}

func (r *reading) document() error {
	doc, meta := r.doc, r.out.Meta()
	pages := doc.Pages()
	meta.Pages, meta.Author, meta.Title = int64(pages), doc.Info("Author"), doc.Info("Title")
	meta.Created, meta.Modified = parseDate(doc.Info("CreationDate")), parseDate(doc.Info("ModDate"))
	r.lost = pages == 0 && doc.Attachments() == 0
	for index := range pages {
		if !r.carryOn() {
			return nil
		}
		if err := r.page(index); err != nil {
			return err
		}
	}
	if !r.carryOn() {
		return nil
	}
	for title := range doc.Bookmarks() {
		r.line(title)
	}
	r.xfa()
	if !r.carryOn() {
		return nil
	}
	for index := range doc.Attachments() {
		if err := r.attachment("file/"+strconv.Itoa(index), doc.Attachment(index)); err != nil || !r.carryOn() {
			return err
		}
	}
	return nil
}

// carryOn notes damage for which nothing has answered, and reports whether the
// document can be read further.
func (r *reading) carryOn() bool {
	r.lost = r.troubled() || r.lost
	if r.doc.Refresh() != nil {
		r.lost = true
		return false
	}
	return true
}

// troubled reports whether PDFium has met damage since troubled was last called.
func (r *reading) troubled() bool {
	broken := r.doc.BrokenStreams() > r.excused
	r.excused = r.doc.BrokenStreams()
	return broken || r.doc.Err() != nil
}

func (r *reading) line(text string) {
	if clean := tidy([]byte(text)); len(clean) > 0 {
		r.out.Write(clean)
		r.out.WriteString("\n")
	}
}

func (r *reading) attachment(locator string, file pdfium.Attachment) error {
	r.line(file.Description())
	r.lost = r.troubled() || r.lost
	child := extract.Child{Locator: locator, Path: file.Name(), Declared: file.MediaType(), Modified: parseDate(file.Modified())}
	child.Path = strings.ReplaceAll(child.Path, `\`, "/")
	if child.Path == "" {
		child.Path = "attachment"
	}
	// Fetched even if the child is already stored: an abort bears on our own outcome.
	content, err := file.Content()
	broken := r.troubled()
	return r.out.Child(child, func(w io.Writer) error {
		if errors.Is(err, pdfium.ErrAbsent) {
			return evidence.Corrupt.Faultf("The PDF names this file but does not hold it.")
		}
		if _, err := w.Write(content); err != nil || !broken {
			return err
		}
		return evidence.Corrupt.Faultf("The PDF's copy of this file is damaged.")
	})
}

// A pageList names a few pages and counts the rest.
type pageList struct {
	first []string
	count int
}

func (l *pageList) add(index int) {
	l.count++
	if l.count <= 8 {
		l.first = append(l.first, strconv.Itoa(index+1))
	}
}

func (l pageList) String() string {
	switch list := strings.Join(l.first, ", "); {
	case l.count == 1:
		return "page " + list
	case l.count > len(l.first):
		return fmt.Sprintf("pages %s and %d more", list, l.count-len(l.first))
	default:
		return "pages " + list
	}
}
