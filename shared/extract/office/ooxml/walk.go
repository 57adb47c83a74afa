package ooxml

import (
	"bytes"
	"strconv"
	"strings"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/internal/symbolfont"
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
	// deletions counts the tracked deletions that are open.
	deletions int
	// instruction gathers the code of the current field.
	instruction []byte
	// authors lists the authors of a sheet's notes.
	authors []string
	// chartFormat displays the values of the current chart series.
	chartFormat *numfmt.Format

	// A master or layout is a template: its placeholders hold only prompts.
	template, inPrompt bool
	// These are set where any text is hidden content.
	concealedPart, concealedRun bool

	paragraphStyle wordStyle
	// font is the current run's symbol font, and privateFont the one for its private-use characters alone.
	font, privateFont *symbolfont.Font
	// pendingLabel is the number of a hidden paragraph, to be written if it has any text.
	pendingLabel string
	// Word counts the lists in text boxes apart from those around them.
	counters, boxCounters numbering.Counters
	textBoxes             int
	// endsSection is set in the last paragraph of a section.
	endsSection bool
	// note is the id of the footnote or endnote that is being read.
	note int
	// shape is the DrawingML text that is being read.
	shape textBody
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
	if (w.concealedPart || w.paragraphStyle.hidden || w.concealedRun) && len(bytes.TrimSpace(text)) > 0 {
		w.meta.HiddenContent = true
	}
	w.Text.Label(w.pendingLabel + w.shape.label())
	w.pendingLabel = ""
	w.Text.Text(text)
}

func (w *walker) start() {
	s := w.s
	switch string(s.Name) {
	case "t", "delText":
		if w.role == "comments" {
			w.write(unescapeUnits(w.content()))
		} else {
			w.write(w.privateFont.ConvertPrivate(w.font.Convert(w.content())))
		}
	case "r":
		w.concealedRun = false
		w.font = w.paragraphStyle.font
		w.privateFont = nil
	case "p":
		w.beginParagraph()
	case "pPr":
		if w.shape.open {
			w.shape.level = s.Int("lvl", 0)
			w.shape.scheme = readBullet(s)
		} else {
			w.readParagraphProperties()
		}
	case "rPrChange", "sectPrChange":
		s.Skip()
	case "rFonts":
		if font, sets := fontOf(s); sets {
			w.font = font
		}
	case "tab", "ptab":
		w.Text.Gap(textwriter.Cell)
	case "br", "cr":
		if w.role == "" && string(s.Attr("type")) == "page" {
			w.body.Breaks++
		}
		w.Text.Gap(textwriter.Line)
	case "e", "num", "den", "sub", "sup", "deg", "oMath":
		w.Text.Gap(textwriter.Space)
	case "noBreakHyphen":
		w.write([]byte("-"))
	case "sym":
		if w.shape.open {
			w.privateFont = symbolfont.Named(string(s.Attr("typeface")))
		} else {
			w.symbol()
		}
	case "vanish":
		w.concealedRun = s.Bool("val", true)
	case "rStyle":
		style := w.styles.resolve(string(s.Attr("val")))
		w.concealedRun = style.hidden
		if style.setsFont {
			w.font = style.font
		}
	case "ins", "moveTo":
		w.revision()
	case "del", "moveFrom":
		w.revision()
		w.deletions++
		w.Text.BeginAside()
		// Word splits one deletion wherever its date or formatting changes.
		if w.deletionEnd != w.Text.Written() {
			w.Text.Gap(textwriter.Line)
		}
	case "txbxContent", "rt", "rPh":
		w.textBoxes++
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
	default:
		w.startField()
	}
}

func (w *walker) beginParagraph() {
	w.paragraphStyle = wordStyle{}
	w.font = nil
	w.pendingLabel = ""
	w.shape.level = 0
	w.shape.scheme = nil
	w.shape.counted = false
	if w.role == "" {
		w.body.Lines++
	}
	w.Text.Gap(textwriter.Line)
}

// startField handles Word's fields and notes.
func (w *walker) startField() {
	s := w.s
	switch string(s.Name) {
	case "footnoteReference", "endnoteReference":
		// A note whose reference was deleted takes no number.
		if w.deletions == 0 {
			w.notesOf(s.Name).addReference(s)
		}
	case "footnotePr", "endnotePr":
		w.notesOf(s.Name).readSettings(s)
	case "footnote", "endnote":
		w.note = s.Int("id", unset)
	case "footnoteRef", "endnoteRef":
		w.Text.Label(w.notesOf(s.Name).labels[w.note])
	case "instrText", "delInstrText":
		text := w.content()
		if len(w.instruction) < textwriter.MaxInstruction {
			w.instruction = append(w.instruction, text...)
		}
	case "fldChar":
		w.writeField(w.instruction)
		w.instruction = w.instruction[:0]
	case "fldSimple":
		w.writeField(s.Attr("instr"))
	case "ffData":
		w.readFormField()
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
	case "txBody":
		w.shape.open = true
	case "lstStyle":
		w.shape.style.read(s)
	case "latin":
		w.font = symbolfont.Named(string(s.Attr("typeface")))
	case "ph":
		w.shape.style = w.layout.styleOf(s)
		kind := string(s.Attr("type"))
		w.inPrompt = w.template && kind != "ftr" && kind != "hdr" && kind != "dt"
	case "fld":
		w.font = nil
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

func (w *walker) end() {
	switch string(w.s.Name) {
	case "p":
		if w.endsSection && w.textBoxes == 0 {
			w.endsSection = false
			w.endSection()
		}
		w.Text.Gap(textwriter.Line)
	case "text", "is", "ser":
		w.Text.Gap(textwriter.Line)
	case "e", "num", "den", "sub", "sup", "deg", "oMath":
		w.Text.Gap(textwriter.Space)
	case "del", "moveFrom":
		w.deletions--
		w.Text.EndAside()
		w.deletionEnd = w.Text.Written()
	case "r":
		w.font = nil
	case "txBody":
		w.shape = textBody{}
	case "txbxContent", "rt", "rPh":
		w.textBoxes--
		w.Text.Gap(textwriter.Line)
		w.Text.EndAside()
	case "AlternateContent":
		w.alternatives = w.alternatives[:max(len(w.alternatives)-1, 0)]
	case "sp", "pic", "graphicFrame":
		w.inPrompt = false
		w.shape = textBody{}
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

// revision notes a tracked change and who made it.
func (w *walker) revision() {
	w.meta.HiddenContent = true
	w.properties.Add(textwriter.RevisedBy, string(w.s.Attr("author")))
}

// readLegacyDrawing writes the captions of VML text boxes and form controls, and whether each check box is ticked.
func (r *reader) readLegacyDrawing(s *xmlscan.Scanner) {
	for inBox := false; s.Next(); {
		switch {
		case s.Kind == xmlscan.Text:
			if inBox {
				r.Text.Text(bytes.Join(bytes.Fields(s.Text()), []byte(" ")))
				r.Text.Gap(textwriter.Space)
			}
		case s.Is("shape"):
			r.Text.Gap(textwriter.Line)
		case string(s.Name) == "textbox":
			inBox = s.Kind == xmlscan.Start
			r.Text.Gap(textwriter.Space)
		case s.Is("ClientData"):
			if kind := string(s.Attr("ObjectType")); kind == "Checkbox" || kind == "Radio" {
				r.Text.Text(textwriter.CheckBox(isChecked(s)))
			}
			r.Text.Gap(textwriter.Line)
		}
	}
}

func isChecked(s *xmlscan.Scanner) (checked bool) {
	for depth := s.Depth; s.Inside(depth); {
		if s.Is("Checked") {
			checked = string(bytes.TrimSpace(s.Content(nil))) == "1"
		}
	}
	return checked
}
