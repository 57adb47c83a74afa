package ooxml

import (
	"cmp"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/pagecount"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

// maxChain bounds the recursion through relationships. Parts beyond it become children.
const maxChain = 64

// A reader follows a package's relationships and writes the text of each part
// once. Every part that it does not take becomes a child.
type reader struct {
	*zippackage.Reading
	meta *evidence.Metadata
	main *zippackage.Part
	book workbook

	// people maps the ids by which comments name their authors.
	people map[string]string
	// threads holds the ids of the threaded comments that were read.
	threads map[string]bool

	// These are what the paragraphs of a Word document refer to, and how long its body is.
	styles              wordStyles
	lists               wordLists
	footnotes, endnotes wordNotes
	body                pagecount.Body
	// omitted says why a field's number was left out.
	omitted error
	// layouts holds the layouts and masters that slides have inherited from, and layout is the current slide's.
	layouts map[*zippackage.Part]*layout
	layout  *layout

	// files holds the parts that were visited and left to become children.
	files      map[*zippackage.Part]bool
	properties textwriter.Properties
	scratch    []byte
}

func read(in *extract.Input, out extract.Output) error {
	id, err := extract.Once(in, identify)
	if err != nil {
		return err
	}
	r := &reader{
		Reading:   zippackage.NewReading(id.pkg, out),
		meta:      out.Meta(),
		main:      id.main,
		people:    map[string]string{},
		threads:   map[string]bool{},
		styles:    wordStyles{},
		footnotes: newWordNotes(numbering.Decimal),
		endnotes:  newWordNotes(numbering.LowerRoman),
		layouts:   map[*zippackage.Part]*layout{},
		files:     map[*zippackage.Part]bool{},
	}
	r.Take(r.Find(contentTypesPart))
	rels := r.relationshipsOf("")
	r.readMain()
	r.follow(rels, 0)
	if r.Damaged() || len(rels) == 0 {
		r.salvage()
	}
	r.writeUnusedStrings()
	if id.readerName() == "docx" {
		r.meta.Pages = pagecount.OfWord(r.meta.Pages, r.body)
	}
	r.Text.Line(r.properties.Lines())
	return cmp.Or(r.Finish(), r.properties.Err(), r.omitted, r.footnotes.omitted, r.endnotes.omitted)
}

func (r *reader) readMain() {
	if r.main == nil {
		r.Damage("The package has lost its main part.")
		return
	}
	rels := r.relationshipsOf(r.main.Name)
	if r.meta.Kind == evidence.Spreadsheet && len(rels) == 0 {
		r.Damage("The workbook has lost the list of its parts.")
	}
	first := 0
	for first < len(rels) && rank(rels[first].role) == rankPrerequisite {
		first++
	}
	r.follow(rels[:first], 1)
	switch r.meta.Kind {
	case evidence.Spreadsheet:
		r.readSheets(rels)
	case evidence.Presentation:
		r.readSlides(rels)
	default:
		r.readPart(r.main, "")
		r.endSection()
		r.body.Bytes = r.Text.Written()
	}
	r.follow(rels[first:], 1)
}

func (r *reader) follow(rels []relationship, depth int) {
	for _, rel := range rels {
		switch {
		case rel.role == "slide" && depth != 1:
			// A link between slides must not pull one out of its order.
		case rel.role == "pages":
			r.visitVisioPages(rel, depth)
		default:
			r.visit(rel, depth)
		}
	}
}

func (r *reader) visit(rel relationship, depth int) {
	part := rel.find(r.Package)
	switch {
	case rel.external:
		// The address of a linked picture or workbook says where to collect it.
		if rel.role != "attachedTemplate" && rel.target != "NULL" && !strings.HasPrefix(rel.target, "#") {
			r.Text.Line([]byte(rel.target))
		}
	case part == nil:
		if holdsContent(rel) {
			r.Damage("The package has lost its part %q.", rel.target)
		}
	case r.Taken(part) || r.files[part] || depth > maxChain:
	default:
		switch {
		case isPlumbing(rel.role):
			r.Take(part)
		case isFile(rel.role) || !r.readPart(part, rel.role):
			r.files[part] = true
			if rel.role == "image" {
				r.MarkInline(part)
			}
		}
		r.follow(r.relationshipsOf(part.Name), depth+1)
	}
}

// holdsContent tells a loss from the dangling relationships that Office itself
// writes and ignores, such as one to "NULL" for a picture that was removed.
func holdsContent(rel relationship) bool {
	switch rel.role {
	case "worksheet", "slide", "notesSlide", "header", "footer", "footnotes", "endnotes",
		"comments", "threadedComment", "chart", "diagramData", "drawing", "numbering", "pages", "page":
		return true
	}
	return isFile(rel.role) && path.Ext(rel.target) != ""
}

// readPart writes a part's text, unless the part is in no markup that we read.
func (r *reader) readPart(part *zippackage.Part, role string) bool {
	switch strings.ToLower(path.Ext(part.Name)) {
	case ".xml", ".psmdcp":
	case ".vml":
		// Excel writes HTML such as <br> into VML, so it need not be well formed.
		r.ScanLoosely(part, r.readLegacyDrawing)
		return true
	case ".bin":
		return r.readBinaryPart(part, role)
	default:
		if part != r.main {
			return false
		}
	}
	r.layout = nil
	if role == "slide" {
		r.layout = r.inheritedLayout(part, "slideLayout")
	}
	r.Scan(part, func(s *xmlscan.Scanner) {
		switch role {
		case "core-properties", "extended-properties", "extendedProperties", "custom-properties", "customProperties":
			zippackage.ReadProperties(s, r.meta, &r.properties)
		case "styles":
			if r.meta.Kind == evidence.Spreadsheet {
				r.readCellStyles(s)
			} else {
				r.readWordStyles(s)
			}
		case "numbering":
			r.readNumbering(s)
		case "sharedStrings":
			r.readSharedStrings(s)
		case "worksheet", "xlMacrosheet", "xlIntlMacrosheet", "dialogsheet":
			r.readWorksheet(s)
		case "customXml":
			r.readCustomData(s)
		default:
			if isVisio(r.meta.MediaType) {
				r.readVisio(s, role)
			} else {
				r.walk(s, role)
			}
		}
	})
	return true
}

// salvage reads the parts that lost relationships would have led to, going by
// the names that Office gives them.
func (r *reader) salvage() {
	for _, prerequisites := range []bool{true, false} {
		for _, part := range r.Parts {
			if role := roleByName(part.Name); role != "" && (rank(role) == rankPrerequisite) == prerequisites {
				r.visit(relationship{role: role, target: part.Name}, 1)
			}
		}
	}
}

func roleByName(name string) string {
	stem := strings.TrimRight(strings.TrimSuffix(path.Base(name), path.Ext(name)), "0123456789")
	top, _, _ := strings.Cut(name, "/")
	switch {
	case name == "docProps/core.xml":
		return "core-properties"
	case name == "docProps/app.xml":
		return "extended-properties"
	case name == "docProps/custom.xml":
		return "custom-properties"
	case top != "word" && top != "xl" && top != "ppt" && top != "visio", path.Ext(name) == ".rels":
		return ""
	case stem == "sheet":
		return "worksheet"
	}
	return stem
}
