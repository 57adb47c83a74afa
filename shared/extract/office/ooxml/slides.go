package ooxml

import "custody/shared/extract/office/internal/xmlscan"

// readSlides reads the slides in the order of the show (ECMA-376 Part 1, 19.2.1.34).
func (r *reader) readSlides(rels []relationship) {
	byID := indexByID(rels)
	var slides []relationship
	r.Scan(r.main, func(s *xmlscan.Scanner) {
		for s.NextStart() {
			if s.Is("section") {
				r.Text.Line(s.Attr("name"))
			}
			// The sections list the slides again, by number alone.
			if id := s.PrefixedAttr("id"); id != nil && s.Is("sldId") {
				r.meta.Pages++
				if rel, ok := byID[string(id)]; ok {
					slides = append(slides, rel)
					delete(byID, rel.id)
				} else {
					r.Damage("The presentation lists a slide that it does not locate.")
				}
			}
		}
	})
	for _, slide := range slides {
		r.visit(slide, 1)
	}
}

func indexByID(rels []relationship) map[string]relationship {
	byID := make(map[string]relationship, len(rels))
	for _, rel := range rels {
		byID[rel.id] = rel
	}
	return byID
}
