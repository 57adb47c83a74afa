package iwork

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"strconv"

	"github.com/klauspost/compress/gzip"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

// openXML undoes the compression that iWork '08 and earlier put on the main part.
func openXML(part *zippackage.Part, stored io.Reader) (io.Reader, error) {
	if path.Ext(part.Name) == ".gz" {
		return gzip.NewReader(stored)
	}
	return stored, nil
}

// typeOfXML goes by the namespace that the root element declares. It has no Kind for any other program's index.xml.
func typeOfXML(pkg *zippackage.Package, part *zippackage.Part) evidence.Type {
	const namespaces = "http://developer.apple.com/namespaces/"
	stream, err := openXML(part, bytes.NewReader(pkg.Head(part, 2048)))
	if err != nil {
		return evidence.Type{}
	}
	head, _ := io.ReadAll(io.LimitReader(stream, 2048)) // A head always ends too soon.
	switch {
	case bytes.Contains(head, []byte(namespaces+"keynote")):
		return keynote
	case bytes.Contains(head, []byte(namespaces+`ls"`)):
		return numbers
	case bytes.Contains(head, []byte(namespaces+`sl"`)):
		return pages
	}
	return evidence.Type{}
}

// An xmlWalker writes the text of a document from iWork '09 or earlier.
type xmlWalker struct {
	s          *xmlscan.Scanner
	text       *textwriter.Writer
	meta       *evidence.Metadata
	properties textwriter.Properties

	// These count the open elements of each kind.
	paragraphs, notes, chartNames int
	// grid is the depth of the cells of the current table, or 0.
	grid int
	// choices holds the entries of the current pop-up menu, by their ids.
	choices map[string]string
}

func readXML(r *zippackage.Reading, part *zippackage.Part, meta *evidence.Metadata) error {
	w := &xmlWalker{text: r.Text, meta: meta}
	r.Stream(part, func(stored io.Reader) error {
		stream, err := openXML(part, stored)
		if err != nil {
			return err
		}
		return xmlscan.Scan(stream, w.walk)
	})
	r.Text.Line(w.properties.Lines())
	return w.properties.Err()
}

func (w *xmlWalker) walk(s *xmlscan.Scanner) {
	w.s = s
	for s.Next() {
		switch {
		case s.Kind == xmlscan.Start:
			w.start()
		case s.Kind == xmlscan.End:
			w.end()
		case w.paragraphs > 0:
			if w.notes > 0 && len(bytes.TrimSpace(s.Text())) > 0 {
				w.meta.HiddenContent = true
			}
			w.text.Text(s.Text())
		}
	}
}

func (w *xmlWalker) start() {
	s := w.s
	if s.Depth == w.grid {
		w.beginCell()
	}
	switch string(s.Name) {
	case "section-prototypes", "tabular-prototypes", "stylesheet", "ghost-text", "ghost-text-ref":
		// These hold a template's sample text, which no page shows.
		s.Skip()
	case "metadata":
		w.readProperties()
	case "p":
		w.paragraphs++
		w.paragraphGap()
	case "tab":
		w.text.Gap(textwriter.Cell)
	case "br", "lnbr", "crbr", "pgbr", "sectbr", "layoutbr", "contbr", "intratopicbr":
		w.paragraphGap()
	case "link":
		w.text.Note(s.Attr("href"))
	case "notes", "sticky-note", "annotation":
		w.notes++
	case "changed", "change":
		w.meta.HiddenContent = true
	case "slide":
		w.meta.Pages++
		w.meta.HiddenContent = w.meta.HiddenContent || s.Bool("hidden", false)
	case "workspace":
		w.text.Line(s.Attr("workspace-name"))
	case "tabular-model":
		w.text.Line(s.Attr("name"))
	case "chart-name", "chart-row_names", "chart-column_names":
		w.chartNames++
		w.text.Line(s.Attr("string"))
	case "string":
		if w.chartNames > 0 {
			w.text.Line(s.Attr("string"))
		}
	default:
		w.startInTable()
	}
}

func (w *xmlWalker) paragraphGap() {
	if w.grid > 0 {
		w.text.Gap(textwriter.Cell)
	} else {
		w.text.Gap(textwriter.Line)
	}
}

func (w *xmlWalker) beginCell() {
	// A cell that is not just right of the last says how many columns on it is, in one signed byte.
	if int8(w.s.Int("ct", 1)) <= 0 {
		w.text.Gap(textwriter.Line)
	}
	w.text.Gap(textwriter.Cell)
}

func (w *xmlWalker) startInTable() {
	s := w.s
	switch string(s.Name) {
	case "grid":
		w.meta.HiddenContent = w.meta.HiddenContent || s.Int("hiddennumrows", 0)+s.Int("hiddennumcols", 0) > 0
	case "datasource":
		w.grid = s.Depth + 1
	case "ct":
		w.text.Text(s.Attr("s"))
	case "menu-choices":
		w.readChoices()
	case "proxied-cell-ref":
		w.text.Text([]byte(w.choices[string(s.Attr("IDREF"))]))
	default:
		if w.grid > 0 {
			w.text.Text(cellValue(s))
		}
	}
}

// cellValue returns the number, date or truth value in a cell, a control or a formula's result.
func cellValue(s *xmlscan.Scanner) []byte {
	if seconds, err := strconv.ParseFloat(string(s.Attr("cell-date")), 64); err == nil {
		return date(seconds)
	}
	if s.Is("cb") || s.Is("b") || s.Is("rb") {
		return numfmt.AppendBool(nil, s.Bool("v", false))
	}
	if number, err := strconv.ParseFloat(string(s.Attr("v")), 64); err == nil {
		return general(number)
	}
	return nil
}

func (w *xmlWalker) readChoices() {
	const maxChoices = 1 << 12
	s := w.s
	w.choices = map[string]string{}
	var id string
	for depth := s.Depth; s.Inside(depth); {
		switch {
		case s.Kind != xmlscan.Start || len(w.choices) >= maxChoices:
		case s.Depth == depth+1:
			id = string(s.Attr("ID"))
			w.choices[id] = string(cellValue(s))
		case s.Is("ct"):
			w.choices[id] = string(s.Attr("s"))
		}
	}
}

func (w *xmlWalker) end() {
	switch string(w.s.Name) {
	case "p":
		w.paragraphs--
		w.paragraphGap()
	case "notes", "sticky-note", "annotation":
		w.notes--
	case "chart-name", "chart-row_names", "chart-column_names":
		w.chartNames--
	case "datasource":
		w.grid = 0
		w.text.Gap(textwriter.Line)
	}
}

func (w *xmlWalker) readProperties() {
	s := w.s
	var property string
	for depth := s.Depth; s.Inside(depth); {
		if s.Kind != xmlscan.Start {
			continue
		}
		if s.Depth == depth+1 {
			property = string(s.Name)
		}
		switch value := string(s.Attr("string")); property {
		case "title":
			w.meta.Title = cmp.Or(w.meta.Title, value)
		case "authors":
			w.meta.Author = cmp.Or(w.meta.Author, value)
		case "keywords":
			w.properties.Add(textwriter.Keywords, value)
		case "comment":
			w.properties.Add(textwriter.Comments, value)
		}
	}
}
