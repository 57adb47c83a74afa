package ooxml

import (
	"bytes"
	"strconv"
	"strings"

	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

// A walker writes the text of one part. WordprocessingML, PresentationML,
// DrawingML and the notes of SpreadsheetML nest inside one another and agree on
// their names for text, so one walker serves them all.
type walker struct {
	*reader
	s    *xmlscan.Scanner
	role string

	// alternatives holds how much text preceded each open AlternateContent.
	alternatives []int64
	// deletionEnd is how much text there was when the last deletion ended.
	deletionEnd int64
	// instruction gathers the code of the current field.
	instruction []byte
	// authors lists the authors of a sheet's notes.
	authors []string
	// chartFormat displays the values of the current chart series.
	chartFormat *numfmt.Format

	// A master or layout is a template: its placeholders hold only prompts.
	template, inPrompt bool
	// concealed is set where any text is hidden content.
	concealedPart, concealedParagraph, concealedRun bool
}

// maxList bounds the lists of authors, styles and the like that a part can fill.
const maxList = 1 << 16

func (r *reader) walk(s *xmlscan.Scanner, role string) {
	w := newWalker(r, s, role)
	for s.Next() {
		w.step()
	}
}

func newWalker(r *reader, s *xmlscan.Scanner, role string) *walker {
	w := &walker{reader: r, s: s, role: role, deletionEnd: -1}
	switch role {
	case "slideMaster", "slideLayout", "notesMaster", "handoutMaster":
		w.template = true
	case "notesSlide", "comments", "threadedComment", "revisionLog", "externalLink":
		w.concealedPart = true
	}
	return w
}

func (w *walker) step() {
	switch w.s.Kind {
	case xmlscan.Start:
		w.start()
	case xmlscan.End:
		w.end()
	case xmlscan.Text:
	}
}

func (w *walker) content() []byte {
	w.scratch = w.s.Content(w.scratch[:0])
	return w.scratch
}

func (w *walker) write(text []byte) {
	if w.inPrompt || len(text) == 0 {
		return
	}
	if (w.concealedPart || w.concealedParagraph || w.concealedRun) && len(bytes.TrimSpace(text)) > 0 {
		w.meta.HiddenContent = true
	}
	w.Text.Text(text)
}

func (w *walker) start() {
	s := w.s
	switch string(s.Name) {
	case "t", "delText":
		if w.role == "comments" {
			w.write(unescapeUnits(w.content()))
		} else {
			w.write(w.content())
		}
	case "r":
		w.concealedRun = false
	case "p":
		w.concealedParagraph = false
		w.Text.Gap(textwriter.Line)
	case "tab", "ptab":
		w.Text.Gap(textwriter.Cell)
	case "br", "cr":
		w.Text.Gap(textwriter.Line)
	case "e", "num", "den", "sub", "sup", "deg", "oMath":
		w.Text.Gap(textwriter.Space)
	case "noBreakHyphen":
		w.write([]byte("-"))
	case "sym":
		w.symbol()
	case "vanish":
		w.concealedRun = s.Bool("val", true)
	case "rStyle":
		w.concealedRun = w.hiddenStyles[string(s.Attr("val"))]
	case "pStyle":
		w.concealedParagraph = w.hiddenStyles[string(s.Attr("val"))]
	case "ins", "moveTo":
		w.revision()
	case "del", "moveFrom":
		w.revision()
		w.Text.BeginAside()
		// Word splits one deletion wherever its date or formatting changes.
		if w.deletionEnd != w.Text.Written() {
			w.Text.Gap(textwriter.Line)
		}
	case "txbxContent", "rt", "rPh":
		w.Text.BeginAside()
		w.Text.Gap(textwriter.Line)
	case "AlternateContent":
		if len(w.alternatives) < maxList {
			w.alternatives = append(w.alternatives, w.Text.Written())
		}
	case "Choice", "Fallback":
		// The branches say the same, so only the first that has text is read.
		if n := len(w.alternatives); n > 0 && w.Text.Written() > w.alternatives[n-1] {
			s.Skip()
		}
	case "instrText", "delInstrText":
		text := w.content()
		if len(w.instruction) < textwriter.MaxInstruction {
			w.instruction = append(w.instruction, text...)
		}
	case "fldChar":
		w.Text.Note(textwriter.Link(w.instruction))
		w.instruction = w.instruction[:0]
	case "fldSimple":
		w.Text.Note(textwriter.Link(s.Attr("instr")))
	case "listEntry":
		w.Text.Note(s.Attr("val"))
	default:
		w.startDrawing()
	}
}

func (w *walker) startDrawing() {
	s := w.s
	switch string(s.Name) {
	case "sld":
		w.meta.HiddenContent = w.meta.HiddenContent || !s.Bool("show", true)
	case "docPr", "cNvPr":
		// Excel marks as hidden the modern twin of each legacy control.
		if s.Bool("hidden", false) && w.role != "drawing" && !w.template {
			w.meta.HiddenContent = true
		}
		w.Text.Note(s.Attr("title"))
		w.Text.Note(s.Attr("descr"))
	case "textpath":
		w.Text.Note(s.Attr("string"))
	case "ph":
		kind := string(s.Attr("type"))
		w.inPrompt = w.template && kind != "ftr" && kind != "hdr" && kind != "dt"
	case "fld":
		if w.template || w.role == "notesSlide" {
			s.Skip()
		}
	case "formatCode":
		w.chartFormat = numfmt.Compile(string(w.content()))
	case "strCache", "multiLvlStrCache", "numCache", "tx":
		w.chartFormat = nil
	case "v":
		w.cell(w.displayed(w.content()))
	case "pt":
		if w.role == "chartEx" {
			w.cell(w.content())
		}
	case "s", "n", "d":
		if strings.HasPrefix(w.role, "pivotCache") {
			w.cell(s.Attr("v"))
		}
	case "cacheField":
		w.Text.Line(s.Attr("name"))
	case "ocxPr":
		if name := string(s.Attr("name")); name == "Caption" || name == "Value" || name == "Text" {
			w.Text.Line(s.Attr("value"))
		}
	case "oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter":
		w.Text.Line(numfmt.HeaderText(unescapeUnits(w.content())))
	default:
		w.startComment()
	}
}

func (w *walker) startComment() {
	s := w.s
	switch string(s.Name) {
	case "cmAuthor", "person", "author":
		w.person()
	case "comment":
		author := string(s.Attr("author"))
		if i := s.Int("authorId", -1); i >= 0 && i < len(w.authors) {
			author = w.authors[i]
		}
		// Excel repeats each thread as a note, for older versions to show.
		if id, ok := strings.CutPrefix(author, "tc="); ok && w.threads[id] {
			s.Skip()
		} else {
			w.Text.Line([]byte(author))
		}
	case "cm", "reply":
		w.Text.Line([]byte(w.people[string(s.Attr("authorId"))]))
	case "threadedComment":
		if len(w.threads) < maxList {
			w.threads[string(s.Attr("id"))] = true
		}
		w.Text.Line([]byte(w.people[string(s.Attr("personId"))]))
	case "text":
		// The text of a sheet's note is in runs; that of other comments is plain.
		if w.concealedPart && s.Next() {
			w.Text.Gap(textwriter.Line)
			if s.Kind == xmlscan.Text {
				w.write(bytes.TrimSpace(s.Text()))
			} else if !s.Is("text") {
				w.step()
			}
		}
	}
}

func (w *walker) person() {
	id := string(w.s.Attr("id"))
	switch {
	case len(w.people)+len(w.authors) >= maxList:
		w.Text.Line(w.s.Attr("name"))
		w.Text.Line(w.content())
	case w.s.Is("person"):
		w.people[id] = string(w.s.Attr("displayName"))
	case id != "":
		w.people[id] = string(w.s.Attr("name"))
	default:
		w.authors = append(w.authors, string(w.content()))
	}
}

func (w *walker) end() {
	switch string(w.s.Name) {
	case "p", "text", "is", "ser":
		w.Text.Gap(textwriter.Line)
	case "e", "num", "den", "sub", "sup", "deg", "oMath":
		w.Text.Gap(textwriter.Space)
	case "del", "moveFrom":
		w.Text.EndAside()
		w.deletionEnd = w.Text.Written()
	case "txbxContent", "rt", "rPh":
		w.Text.Gap(textwriter.Line)
		w.Text.EndAside()
	case "AlternateContent":
		w.alternatives = w.alternatives[:max(len(w.alternatives)-1, 0)]
	case "sp", "pic", "graphicFrame":
		w.inPrompt = false
	}
}

func (w *walker) cell(text []byte) {
	w.Text.Gap(textwriter.Cell)
	w.write(text)
	w.Text.Gap(textwriter.Cell)
}

func (w *walker) displayed(value []byte) []byte {
	if v, err := strconv.ParseFloat(string(value), 64); err == nil && (w.chartFormat != nil || bytes.IndexByte(value, '.') > 0) {
		return w.chartFormat.Append(value[:0], v, w.book.date1904)
	}
	return value
}

// symbol writes a character given by its code. Those of picture fonts, which lie
// in the private use area, only separate words.
func (w *walker) symbol() {
	if code, err := strconv.ParseUint(string(w.s.Attr("char")), 16, 16); err == nil && code >= ' ' && code < 0xd800 {
		w.write([]byte(string(rune(code))))
	} else {
		w.Text.Gap(textwriter.Space)
	}
}

// revision notes a tracked change and who made it.
func (w *walker) revision() {
	w.meta.HiddenContent = true
	w.properties.Add(textwriter.RevisedBy, string(w.s.Attr("author")))
}

// readLegacyDrawing writes the captions of VML text boxes and form controls.
func (r *reader) readLegacyDrawing(s *xmlscan.Scanner) {
	for inBox := false; s.Next(); {
		switch {
		case s.Kind == xmlscan.Text:
			if inBox {
				r.Text.Text(bytes.Join(bytes.Fields(s.Text()), []byte(" ")))
				r.Text.Gap(textwriter.Space)
			}
		case string(s.Name) == "textbox":
			inBox = s.Kind == xmlscan.Start
			r.Text.Gap(textwriter.Line)
		}
	}
}
