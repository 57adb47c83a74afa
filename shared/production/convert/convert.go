// Package convert lays out as PDF the documents that are neither PDFs nor pictures.
// Most plain text is set here, and everything else by LibreOffice.
package convert

import (
	"context"
	"io"
	"strings"
	"time"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/libreoffice"
)

// maxText bounds the text of one document, which is held in memory to be matched.
const maxText = 16 << 20

// A Route is how an item becomes pages.
type Route int

// The routes.
const (
	NoRoute Route = iota
	// Direct is for PDFs and pictures, which need no conversion.
	Direct
	Office
	Web
	Mail
	// Text sets the item's extracted text.
	Text
)

// An officeFormat says how LibreOffice is to open a file. The filter is named
// where there is only one, so that LibreOffice does not guess at another format.
type officeFormat struct {
	extension, filter string
	ooxml             bool
}

func officeFormatOf(mediaType string) (officeFormat, bool) {
	const openXML, openDocument = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
	for _, known := range []struct {
		prefix string
		officeFormat
	}{
		{openXML + "wordprocessingml", officeFormat{"docx", "MS Word 2007 XML", true}},
		{"application/vnd.ms-word.", officeFormat{"docx", "MS Word 2007 XML", true}},
		{openXML + "presentationml", officeFormat{"pptx", "Impress MS PowerPoint 2007 XML", true}},
		{"application/vnd.ms-powerpoint.", officeFormat{"pptx", "Impress MS PowerPoint 2007 XML", true}},
		{openXML + "spreadsheetml", officeFormat{"xlsx", "Calc MS Excel 2007 XML", true}},
		{"application/vnd.ms-excel.sheet.binary", officeFormat{"xlsb", "Calc MS Excel 2007 Binary", true}},
		{"application/vnd.ms-excel.", officeFormat{"xlsx", "Calc MS Excel 2007 XML", true}},
		{"application/rtf", officeFormat{"rtf", "Rich Text Format", false}},
		{"application/msword", officeFormat{extension: "doc"}},
		{"application/vnd.ms-powerpoint", officeFormat{extension: "ppt"}},
		{"application/vnd.ms-excel", officeFormat{extension: "xls"}},
		{"application/vnd.wordperfect", officeFormat{extension: "wpd"}},
		{openDocument + "text", officeFormat{extension: "odt"}},
		{openDocument + "presentation", officeFormat{extension: "odp"}},
		{openDocument + "spreadsheet", officeFormat{extension: "ods"}},
	} {
		if strings.HasPrefix(mediaType, known.prefix) {
			return known.officeFormat, true
		}
	}
	return officeFormat{}, false
}

// RouteOf returns NoRoute for a format that cannot be drawn.
func RouteOf(item *evidence.Record) Route {
	switch item.MediaType {
	case "application/pdf", "image/tiff", "image/png", "image/jpeg", "image/gif", "image/bmp", "image/webp":
		return Direct
	}
	if _, known := officeFormatOf(item.MediaType); known {
		return Office
	}
	switch {
	case item.TextSHA256 == "":
		return NoRoute
	case item.Kind == evidence.Email:
		return Mail
	case item.MediaType == "text/html":
		return Web
	case item.Kind == evidence.Calendar, item.Kind == evidence.Contact, item.Kind == evidence.Chat,
		strings.HasPrefix(item.MediaType, "text/"), item.MediaType == "application/json":
		return Text
	}
	return NoRoute
}

// A Layout is what a mail's pages owe to the production and not to the mail.
type Layout struct {
	// TimeZone is an IANA name, or empty for UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// Attachments are the names to print in the header.
	Attachments []string `json:"attachments,omitempty"`
	// Hidden has the digests of the children that do not go out whole. The pages do not show them.
	Hidden []evidence.Digest `json:"hidden,omitempty"`
}

// A Source is one document to be laid out.
type Source struct {
	Item    *evidence.Record
	Content store.Content
	// Text is the item's extracted text, which is empty if it has none.
	Text   io.Reader
	Layout Layout
	// Dir is a scratch folder for this document alone. The caller removes it.
	Dir string
	// Time and Memory limit LibreOffice.
	Time   time.Duration
	Memory int64
}

// A Result is a converted document.
type Result struct {
	// Path is the PDF, in the source's folder.
	Path string
	// Shown is the source's text as the pages should show it. Versions are its
	// other readings: with tracked changes accepted, and with them rejected.
	Shown    string
	Versions []string
}

// ToPDF lays out a source whose route is neither NoRoute nor Direct. What may be the
// document's fault is an *evidence.Fault. It may also return libreoffice.ErrMissing.
func ToPDF(ctx context.Context, s *Source) (*Result, error) {
	route := RouteOf(s.Item)
	format, _ := officeFormatOf(s.Item.MediaType)
	if format.ooxml {
		return s.ooxml(ctx, format)
	}
	data, err := io.ReadAll(io.LimitReader(s.Text, maxText+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxText {
		return nil, errTooLong()
	}
	text := string(data)
	switch route {
	case Office:
		path, err := s.libreOffice(ctx, format, func(w io.Writer) error {
			_, err := io.Copy(w, store.Stream(s.Content))
			return err
		})
		return &Result{Path: path, Shown: text}, err
	case Mail:
		return s.mail(ctx, text)
	case Web:
		return s.web(ctx, text)
	}
	if s.Item.Kind == evidence.Chat {
		return s.chat(ctx, text)
	}
	return s.text(ctx, text)
}

func (s *Source) libreOffice(ctx context.Context, format officeFormat, write func(io.Writer) error) (string, error) {
	return libreoffice.Convert(ctx, libreoffice.Conversion{
		Dir: s.Dir, Write: write, Extension: format.extension, Filter: format.filter, To: "pdf", Time: s.Time, Memory: s.Memory,
	})
}

func errTooLong() error {
	return evidence.Limit.Faultf("It has more than the %d MiB of text that can be laid out.", maxText>>20)
}
