package odf

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"io"
	"strconv"

	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/symbolfont"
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

	// showsPicture is told the name of each part that the text shows as a picture.
	showsPicture func(name string)
	styles       *styles

	position
}

// A position is where a walker is in one part.
type position struct {
	// These count the open elements of each kind. An aside is a note, a comment or a frame.
	paragraphs, cells, asides int
	inNotes, inImage          bool
	cell                      cell
	lists                     lists
	// fonts holds the symbol font, or nil, of each open paragraph and span.
	fonts []*symbolfont.Font
	// label is the number of a paragraph on a slide, which shows only if the paragraph has text.
	label string
	// noteNumber waits for the first paragraph of its footnote or endnote.
	noteNumber string
	// deleted is set in the record of a tracked change, whose paragraphs are no longer counted.
	deleted bool
}

func (w *walker) walk(s *xmlscan.Scanner) {
	w.s = s
	w.position = position{}
	for w.stopped == nil && s.Next() {
		switch s.Kind {
		case xmlscan.Start:
			w.start()
		case xmlscan.End:
			w.end()
		case xmlscan.Text:
			if w.paragraphs > 0 {
				w.write(w.font().Convert(s.Text()))
			}
		}
	}
}

// write collapses the white space with which XML is indented.
func (w *walker) write(text []byte) {
	w.text.Label(w.label)
	w.label = ""
	w.noteShown(text)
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

func (w *walker) font() *symbolfont.Font {
	if len(w.fonts) == 0 {
		return nil
	}
	return w.fonts[len(w.fonts)-1]
}

// beginStyled takes up the font of a paragraph or span.
func (w *walker) beginStyled(family string, inherited *symbolfont.Font) {
	if style := w.styles.resolve(family, w.s.Attr("style-name")); style.setsFont {
		inherited = style.font
	}
	if len(w.fonts) < maxEntries {
		w.fonts = append(w.fonts, inherited)
	}
}

func (w *walker) endStyled() { w.fonts = w.fonts[:max(len(w.fonts)-1, 0)] }

func (w *walker) beginParagraph() {
	w.paragraphs++
	w.paragraphGap()
	w.beginStyled("paragraph", w.cell.font)
	w.text.Label(w.noteNumber)
	w.noteNumber = ""
	if !w.deleted {
		w.label = w.lists.label(w.s, w.styles)
	}
	if w.out.Meta().Kind != evidence.Presentation {
		w.text.Label(w.label)
		w.label = ""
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
	w.styles.read(s)
	if s.Kind != xmlscan.Start {
		return // The element was a list style, which has been read to its end.
	}
	switch string(s.Name) {
	case "p", "h", "mi", "mn", "mo", "mtext":
		w.beginParagraph()
	case "span":
		w.beginStyled("text", w.font())
	case "list", "ordered-list", "unordered-list":
		w.lists.beginList(s)
	case "list-item", "list-header":
		w.lists.beginItem(s)
	case "number":
		// This repeats the number that has just been worked out.
		if w.paragraphs > 0 {
			s.Skip()
		}
	case "note-citation", "footnote-citation", "endnote-citation":
		w.noteNumber = string(s.Content(nil))
	case "fieldmark":
		w.readFieldmark()
	case "image":
		w.inImage = true
		w.showsPicture(strings.TrimLeft(string(s.Attr("href")), "#./"))
	case "s":
		w.text.Gap(textwriter.Space)
	case "tab", "tab-stop", "line-break", "region-left", "region-center", "region-right":
		w.text.Gap(textwriter.Cell)
	case "table-cell", "covered-table-cell":
		w.beginCell()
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
		w.asides++
		w.lists.interrupt()
		w.text.BeginAside()
		w.text.Gap(textwriter.Line)
	case "creator", "title", "desc", "date", "creator-initials":
		// Outside a paragraph these carry text of their own; inside one they are fields.
		if w.paragraphs == 0 || s.Is("creator") || s.Is("desc") {
			w.text.Line(s.Content(nil))
		} else if s.Is("creator-initials") {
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
	case "changed-region":
		w.hiddenIf(true)
		w.deleted = true
	case "hidden-paragraph", "cell-content-change":
		w.hiddenIf(true)
	case "text-properties", "properties", "section", "table-properties", "drawing-page-properties":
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
		w.writeControl()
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
		w.label = ""
		w.endStyled()
		w.writeHiddenValue()
		w.paragraphGap()
	case "span":
		w.endStyled()
	case "list", "ordered-list", "unordered-list":
		w.lists.endList()
	case "image":
		w.inImage = false
	case "changed-region":
		w.deleted = false
	case "table-cell", "covered-table-cell":
		w.endCell()
	case "table-row", "page":
		w.text.Gap(textwriter.Line)
	case "annotation", "note", "footnote", "endnote", "frame", "custom-shape", "ruby-text":
		w.text.Gap(textwriter.Line)
		w.text.EndAside()
		w.asides--
		w.lists.resume()
		if w.paragraphs == 0 {
			w.paragraphGap()
		}
	case "notes":
		w.inNotes = false
	}
}

func (w *walker) readProperties() {
	s := w.s
	meta := w.out.Meta()
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Is("initial-creator"):
			meta.Author = cmp.Or(string(s.Content(nil)), meta.Author)
		case s.Is("creator"):
			name := string(s.Content(nil))
			meta.Author = cmp.Or(meta.Author, name)
			meta.LastSavedBy = name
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
	w.stopped = w.out.Child(extract.Child{Locator: name, Path: name, Inline: w.inImage}, func(to io.Writer) error {
		_, err := bufpool.Copy(to, base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded)))
		return err
	})
}
