package zippackage

import (
	"bytes"
	"strconv"

	"strings"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

// ReadProperties reads the core (ECMA-376 Part 2, 11), extended (Part 1, 22.2)
// and custom (22.3) properties.
func ReadProperties(s *xmlscan.Scanner, meta *evidence.Metadata, properties *textwriter.Properties) {
	for s.NextStart() {
		if s.Depth != 2 {
			continue
		}
		name := string(s.Name)
		customName := string(s.Attr("name"))
		value := string(bytes.TrimSpace(s.Content(nil)))
		switch name {
		case "creator":
			meta.Author = value
		case "title":
			meta.Title = value
		case "created":
			meta.Created = xmlscan.Time(value)
		case "modified":
			meta.Modified = xmlscan.Time(value)
		case "property":
			properties.Add(customName, value)
		case "subject":
			properties.Add(textwriter.Subject, value)
		case "keywords":
			properties.Add(textwriter.Keywords, value)
		case "description":
			properties.Add(textwriter.Comments, value)
		case "category":
			properties.Add(textwriter.Category, value)
		case "lastModifiedBy":
			meta.LastSavedBy = value
			properties.Add(textwriter.LastSavedBy, value)
		case "Manager":
			properties.Add(textwriter.Manager, value)
		case "Company":
			properties.Add(textwriter.Company, value)
		case "Pages":
			if pages, err := strconv.ParseUint(value, 10, 31); err == nil && strings.Contains(meta.MediaType, "word") {
				meta.Pages = int64(pages)
			}
		}
	}
}
