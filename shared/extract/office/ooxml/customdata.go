package ooxml

import (
	"bytes"

	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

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
