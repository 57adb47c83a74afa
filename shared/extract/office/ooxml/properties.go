package ooxml

import (
	"bytes"
	"strconv"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

// readProperties reads the core (ECMA-376 Part 2, 11), extended (Part 1, 22.2)
// and custom (22.3) properties.
func (r *reader) readProperties(s *xmlscan.Scanner) {
	for s.NextStart() {
		if s.Depth != 2 {
			continue
		}
		name, customName := string(s.Name), string(s.Attr("name"))
		value := string(bytes.TrimSpace(s.Content(nil)))
		switch name {
		case "creator":
			r.meta.Author = value
		case "title":
			r.meta.Title = value
		case "created":
			r.meta.Created = xmlscan.Time(value)
		case "modified":
			r.meta.Modified = xmlscan.Time(value)
		case "property":
			r.properties.Add(customName, value)
		case "subject":
			r.properties.Add(textwriter.Subject, value)
		case "keywords":
			r.properties.Add(textwriter.Keywords, value)
		case "description":
			r.properties.Add(textwriter.Comments, value)
		case "category":
			r.properties.Add(textwriter.Category, value)
		case "lastModifiedBy":
			r.properties.Add(textwriter.LastSavedBy, value)
		case "Manager":
			r.properties.Add(textwriter.Manager, value)
		case "Company":
			r.properties.Add(textwriter.Company, value)
		case "Pages":
			if pages, err := strconv.ParseUint(value, 10, 31); err == nil && r.meta.Kind == evidence.Document {
				r.meta.Pages = int64(pages)
			}
		}
	}
}

// readCustomData writes the values of a custom XML part (ECMA-376 Part 1, 15.2.5),
// where cover pages, bibliographies and document libraries keep theirs.
func (r *reader) readCustomData(s *xmlscan.Scanner) {
	for s.Next() {
		switch {
		case s.Is("contentTypeSchema"), s.Is("FormTemplates"), s.Is("Receivers"), s.Is("ink"):
			s.Skip()
		case s.Kind == xmlscan.Text && s.Depth > 0:
			if text := bytes.TrimSpace(s.Text()); !textwriter.IsBlob(string(text)) {
				r.Text.Line(text)
			}
		}
	}
}
