package ooxml

import (
	"bytes"
	"strings"

	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
)

// startComment handles the comments of all three programs, and the lists of their authors.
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
