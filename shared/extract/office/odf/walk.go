package odf

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"io"
	"strconv"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/internal/bufpool"
)

// A walker writes the text of a document's XML. A cell holds its value as
// displayed, and a repeated row or cell is written once.
type walker struct {
	out  extract.Output
	text *textwriter.Writer
	s    *xmlscan.Scanner
	// embedded is set inside an object, whose properties are not the document's.
	embedded bool
	// stopped is the error with which Output.Child ended the reading.
	stopped error
	files   int
	// properties are those that have no column.
	properties textwriter.Properties

	paragraphs, cells int
	inNotes           bool
	// cellValue stands for a cell that has no text by cellStart.
	cellValue []byte
	cellStart int64
}

func (w *walker) walk(s *xmlscan.Scanner) {
	w.s, w.paragraphs, w.cells, w.inNotes = s, 0, 0, false
	for w.stopped == nil && s.Next() {
		switch s.Kind {
		case xmlscan.Start:
			w.start()
		case xmlscan.End:
			w.end()
		case xmlscan.Text:
			if w.paragraphs > 0 {
				w.write(s.Text())
			}
		}
	}
}

// write collapses the white space with which XML is indented.
func (w *walker) write(text []byte) {
	for len(text) > 0 {
		if w.inNotes {
			w.out.Meta().HiddenContent = true
		}
		end := bytes.IndexByte(text, '\n')
		if end < 0 {
			w.text.Text(text)
			return
		}
		w.text.Text(bytes.TrimRight(text[:end], " \t\r"))
		w.text.Gap(textwriter.Space)
		text = bytes.TrimLeft(text[end:], " \t\r\n")
	}
}

func (w *walker) hiddenIf(hidden bool) {
	if hidden {
		w.out.Meta().HiddenContent = true
	}
}

func (w *walker) paragraphGap() {
	if w.cells > 0 {
		w.text.Gap(textwriter.Cell)
	} else {
		w.text.Gap(textwriter.Line)
	}
}

func (w *walker) start() {
	s := w.s
	switch string(s.Name) {
	case "p", "h", "mi", "mn", "mo", "mtext":
		w.paragraphs++
		w.paragraphGap()
	case "s":
		w.text.Gap(textwriter.Space)
	case "tab", "tab-stop", "line-break", "region-left", "region-center", "region-right":
		w.text.Gap(textwriter.Cell)
	case "table-cell", "covered-table-cell":
		w.cells++
		w.cellStart, w.cellValue = w.text.Written(), w.cellValue[:0]
		for _, name := range [...]string{"value", "date-value", "time-value", "boolean-value", "string-value"} {
			w.cellValue = append(w.cellValue, s.Attr(name)...)
		}
	case "table-row", "table-column":
		visibility := string(s.Attr("visibility"))
		w.hiddenIf(visibility == "collapse" || visibility == "filter")
	case "table":
		if w.out.Meta().Kind == evidence.Spreadsheet && !w.embedded {
			w.text.Line(s.Attr("name"))
		}
	case "page":
		if !w.embedded && s.Depth <= 4 {
			w.out.Meta().Pages++
		}
	case "annotation", "note", "footnote", "endnote", "frame", "custom-shape", "ruby-text":
		w.hiddenIf(s.Is("annotation") && s.Attr("encoding") == nil)
		w.text.BeginAside()
		w.text.Gap(textwriter.Line)
	case "creator", "title", "desc", "date", "note-citation", "creator-initials":
		// Outside a paragraph these carry text of their own; inside one they are fields.
		if w.paragraphs == 0 || s.Is("creator") || s.Is("desc") {
			w.text.Line(s.Content(nil))
		} else if s.Is("note-citation") || s.Is("creator-initials") {
			s.Skip()
		}
	case "header-decl", "footer-decl", "date-time-decl":
		w.text.Line(s.Content(nil))
	case "a":
		if address := s.Attr("href"); !bytes.HasPrefix(address, []byte("#")) {
			w.text.Note(address)
		}
	case "hidden-text":
		w.hiddenIf(true)
		w.text.Note(s.Attr("string-value"))
	case "changed-region", "hidden-paragraph", "cell-content-change":
		w.hiddenIf(true)
	case "text-properties", "section", "table-properties", "drawing-page-properties":
		display := string(s.Attr("display"))
		w.hiddenIf(display == "none" || display == "false" || display == "condition" || string(s.Attr("visibility")) == "hidden")
	case "notes":
		w.inNotes = true
	case "page-number":
		// Every notes page has one, whether or not anyone wrote a note.
		if w.inNotes {
			s.Skip()
		}
	case "text", "textarea", "button", "fixed-text", "checkbox", "radio", "combobox", "option":
		w.text.Note(s.Attr("label"))
		w.text.Note(s.Attr("current-value"))
	case "meta":
		if s.Depth == 2 && !w.embedded {
			w.readProperties()
		} else if w.paragraphs == 0 {
			s.Skip()
		}
	case "binary-data":
		w.file()
	}
}

func (w *walker) end() {
	switch string(w.s.Name) {
	case "p", "h", "mi", "mn", "mo", "mtext":
		w.paragraphs = max(w.paragraphs-1, 0)
		w.paragraphGap()
	case "table-cell", "covered-table-cell":
		w.cells = max(w.cells-1, 0)
		w.text.Gap(textwriter.Cell)
		if w.text.Written() == w.cellStart {
			w.text.Text(w.cellValue)
		}
	case "table-row", "page":
		w.text.Gap(textwriter.Line)
	case "annotation", "note", "footnote", "endnote", "frame", "custom-shape", "ruby-text":
		w.text.Gap(textwriter.Line)
		w.text.EndAside()
		if w.paragraphs == 0 {
			w.paragraphGap()
		}
	case "notes":
		w.inNotes = false
	}
}

func (w *walker) readProperties() {
	s, meta := w.s, w.out.Meta()
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Is("initial-creator"):
			meta.Author = cmp.Or(string(s.Content(nil)), meta.Author)
		case s.Is("creator"):
			name := string(s.Content(nil))
			meta.Author = cmp.Or(meta.Author, name)
			w.properties.Add(textwriter.LastSavedBy, name)
		case s.Is("subject"):
			w.properties.Add(textwriter.Subject, string(s.Content(nil)))
		case s.Is("keyword"):
			w.properties.Add(textwriter.Keywords, string(s.Content(nil)))
		case s.Is("description"):
			w.properties.Add(textwriter.Comments, string(s.Content(nil)))
		case s.Is("user-defined"):
			name := string(s.Attr("name"))
			w.properties.Add(name, string(s.Content(nil)))
		case s.Is("title"):
			meta.Title = string(s.Content(nil))
		case s.Is("creation-date"):
			meta.Created = xmlscan.Time(string(s.Content(nil)))
		case s.Is("date"):
			meta.Modified = xmlscan.Time(string(s.Content(nil)))
		case s.Is("document-statistic") && meta.Kind == evidence.Document:
			meta.Pages = int64(max(s.Int("page-count", 0), 0))
		}
	}
}

// file reports a picture or object that is held in the XML itself.
func (w *walker) file() {
	w.files++
	name := "object" + strconv.Itoa(w.files)
	encoded := bytes.Join(bytes.Fields(w.s.Content(nil)), nil)
	w.stopped = w.out.Child(extract.Child{Locator: name, Path: name}, func(to io.Writer) error {
		_, err := bufpool.Copy(to, base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
		return err
	})
}
