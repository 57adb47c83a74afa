// Package pdf reads PDF files with PDFium.
package pdf

import (
	"bytes"
	"errors"
	"fmt"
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
		Name: "pdf", Version: 2, Sniff: Sniff,
		Read: func(in *extract.Input, out extract.Output) error { return read(runtime, in, out) },
	}
}

// A reading is the state of one document's extraction.
type reading struct {
	runtime *pdfium.Runtime
	in      *extract.Input
	doc     *pdfium.Document
	out     extract.Output
	files   attachments

	// The pages that are damaged, and those that need OCR in whole or in part.
	damaged, unread, partlyUnread pageList
	// lost is set by damage that belongs to no page.
	lost bool
	// brokenStreams counts those that have been charged to a page, a child or lost.
	brokenStreams int
}

func read(runtime *pdfium.Runtime, in *extract.Input, out extract.Output) error {
	if err := start(runtime, in); err != nil {
		return err
	}
	in, preamble := fromHeader(in)
	doc, salvaged, err := openOrSalvage(runtime, in)
	if err != nil {
		out.Meta().PasswordProtected = errors.Is(err, pdfium.ErrPassword)
		return faultOf(err)
	}
	defer doc.Close()
	out.Meta().PasswordProtected = doc.NeededPassword()
	cut := cutShort(in, doc.Rebuilt())

	r := &reading{runtime: runtime, in: in, doc: doc, out: out, files: attachments{reported: map[fileKey]bool{}}}
	defer func() {
		if r.files.found != nil {
			r.files.found.Close()
		}
	}()
	if err := r.document(); err != nil {
		return err
	}
	if bytes.IndexByte(preamble, 0) < 0 {
		// So much text before the header may be a message in its own right.
		r.line(strings.ToValidUTF8(string(preamble), "\ufffd"))
	}
	switch {
	case cut:
		return r.damage("The PDF is cut short")
	case salvaged:
		return r.damage("The PDF's structure is damaged, so pages may be missing or out of order")
	case r.lost || r.damaged.count > 0:
		return r.damage("The PDF is damaged")
	case r.files.tooLarge:
		return evidence.Limit.Faultf("The PDF seems to hold files that it does not list, and those are only sought up to %d MiB.", maxCopied>>20)
	case r.unread.count > 0 && r.partlyUnread.count > 0:
		return evidence.NeedsOCR.Faultf("There is content but no usable text on %v, and a picture that may hold text on %v.",
			r.unread, r.partlyUnread)
	case r.unread.count > 0:
		return evidence.NeedsOCR.Faultf("There is content but no usable text on %v.", r.unread)
	case r.partlyUnread.count > 0:
		return evidence.NeedsOCR.Faultf("There is a picture that may hold text on %v.", r.partlyUnread)
	}
	return nil
}

// openOrSalvage opens a document, and failing that what is left of it.
func openOrSalvage(runtime *pdfium.Runtime, in *extract.Input) (doc *pdfium.Document, salvaged bool, err error) {
	doc, err = runtime.Open(in, in.Size, in.Passwords)
	unusable := errors.Is(err, pdfium.ErrDamaged) || err == nil && doc.Rebuilt() && !firstPageLoads(doc)
	if !unusable {
		return doc, false, err
	}
	rescued := salvage(runtime, in)
	if rescued == nil {
		return doc, false, err
	}
	if err == nil {
		doc.Close()
	}
	return rescued, true, nil
}

// faultOf turns an error from opening a document into its Fault, if it has one.
func faultOf(err error) error {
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
	if r.damaged.count > 0 {
		what += fmt.Sprintf("; %v could not be read in full", r.damaged)
	}
	if r.unread.count > 0 {
		what += fmt.Sprintf("; there is no usable text on %v", r.unread)
	}
	if r.partlyUnread.count > 0 {
		what += fmt.Sprintf("; a picture may hold text on %v", r.partlyUnread)
	}
	return evidence.Corrupt.Faultf("%s.", what)
}

func (r *reading) document() error {
	doc, meta := r.doc, r.out.Meta()
	pages := doc.Pages()
	meta.Pages = int64(pages)
	meta.Author = doc.Info("Author")
	meta.Title = doc.Info("Title")
	meta.Created = parseDate(doc.Info("CreationDate"))
	meta.Modified = parseDate(doc.Info("ModDate"))
	r.lost = pages == 0 && doc.Attachments() == 0
	for index := range pages {
		if !r.canContinue() {
			return nil
		}
		if err := r.page(index); err != nil {
			return err
		}
	}
	if !r.canContinue() {
		return nil
	}
	for title := range doc.Bookmarks() {
		r.line(title)
	}
	r.xfa()
	if !r.canContinue() {
		return nil
	}
	for index := range doc.Attachments() {
		if err := r.attachment("file/"+strconv.Itoa(index), doc.Attachment(index)); err != nil || !r.canContinue() {
			return err
		}
	}
	return r.unlistedAttachments()
}

// canContinue notes any damage that was not charged to a page or a child, and reports whether the
// document can be read further.
func (r *reading) canContinue() bool {
	r.lost = r.metDamage() || r.lost
	if r.doc.Refresh() != nil {
		r.lost = true
		return false
	}
	return true
}

// metDamage reports whether PDFium has met damage since metDamage was last called.
func (r *reading) metDamage() bool {
	broken := r.doc.BrokenStreams() > r.brokenStreams
	r.brokenStreams = r.doc.BrokenStreams()
	return broken || r.doc.Err() != nil
}

func (r *reading) line(text string) {
	if clean := tidy([]byte(strings.ReplaceAll(text, dividingHyphen, ""))); len(clean) > 0 {
		r.out.Write(clean)
		r.out.WriteString("\n")
	}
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
