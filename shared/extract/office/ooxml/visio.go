package ooxml

import (
	"bytes"
	"strings"

	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

const visioTypePrefix = "application/vnd.ms-visio."

func isVisio(mediaType string) bool { return strings.HasPrefix(mediaType, visioTypePrefix) }

// readVisio writes the text of any part of a Visio drawing ([MS-VSDX] 2.3.4).
// A shape with no text of its own shows its master's, so the masters are read too.
func (r *reader) readVisio(s *xmlscan.Scanner, role string) {
	// section is the name of the Section that holds the current Cell.
	var section string
	for s.Next() {
		if s.Kind == xmlscan.End && string(s.Name) == "Section" {
			section = ""
		}
		if s.Kind != xmlscan.Start {
			continue
		}
		switch string(s.Name) {
		case "Page":
			r.Text.Line(s.Attr("Name"))
			if !s.Bool("Background", false) {
				r.meta.Pages++
			}
		case "Text", "HeaderLeft", "HeaderCenter", "HeaderRight", "FooterLeft", "FooterCenter", "FooterRight":
			r.Text.Line(bytes.ReplaceAll(bytes.TrimSpace(s.Content(nil)), []byte("\u2028"), []byte("\n")))
		case "CommentEntry":
			r.meta.HiddenContent = true
			r.Text.Line(s.Content(nil))
		case "AuthorEntry":
			r.Text.Line(s.Attr("Name"))
		case "row":
			// Data that is linked to shapes is kept as an ADO record set, with a column in each attribute.
			for value := range s.Values() {
				r.Text.Gap(textwriter.Cell)
				r.Text.Text(value)
			}
			r.Text.Gap(textwriter.Line)
		case "Section":
			section = string(s.Attr("N"))
		case "Cell":
			if role == "page" {
				r.readVisioCell(s, section)
			}
		}
	}
}

// readVisioCell writes the few cells of a shape that hold words: its data, links and screen tip.
func (r *reader) readVisioCell(s *xmlscan.Scanner, section string) {
	name := string(s.Attr("N"))
	switch {
	case section == "Property" && (name == "Value" || name == "Label"),
		section == "Hyperlink" && (name == "Address" || name == "Description"),
		name == "Comment":
		r.Text.Line(s.Attr("V"))
	case name == "HideText" && s.Bool("V", false), section == "Layer" && name == "Visible" && !s.Bool("V", true):
		r.meta.HiddenContent = true
	}
}

// visitVisioPages reads the list of pages, and then each page in the order of that list.
func (r *reader) visitVisioPages(list relationship, depth int) {
	part := list.find(r.Package)
	if part == nil || r.Taken(part) {
		r.visit(list, depth)
		return
	}
	rels := r.relationshipsOf(part.Name)
	byID := indexByID(rels)
	r.readPart(part, list.role)
	r.Peek(part, func(s *xmlscan.Scanner) {
		for s.NextStart() {
			if !s.Is("Rel") {
				continue
			}
			if page, ok := byID[string(s.PrefixedAttr("id"))]; ok {
				r.visit(page, depth+1)
			} else {
				r.Damage("The drawing lists a page that it does not locate.")
			}
		}
	})
	r.follow(rels, depth+1)
}
