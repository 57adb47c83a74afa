package pdf

import (
	"bytes"
	"fmt"
	"strings"

	"custody/shared/extract/pdf/pdfium"
)

// page writes a page's text, and after it what its annotations and fields add.
func (r *reading) page(index int) error {
	defer r.out.WriteString(PageEnd)
	page, err := r.doc.Page(index)
	if err != nil {
		r.damaged.add(index)
		return nil
	}
	defer page.Close()
	damaged := r.metDamage()
	notes, seen, err := r.annotations(index, page)
	if err != nil {
		return err
	}
	text, unread, err := seen.read(page)
	switch unread {
	case AllUnread:
		r.unread.add(index)
	case PartUnread:
		r.partlyUnread.add(index)
	}
	text, otherSpellings := joinLines(text)
	if len(text) > 0 {
		r.out.Write(text)
		r.out.WriteString("\n")
	}
	for _, spelling := range otherSpellings {
		r.line(spelling)
	}
	for _, note := range notes {
		if !note.shown || !bytes.Contains(text, []byte(note.text)) {
			r.line(note.text)
		}
	}
	if r.metDamage() || damaged || err != nil {
		r.damaged.add(index)
	}
	return nil
}

// A note is the text of an annotation. Shown means that the page may say the same.
type note struct {
	text  string
	shown bool
}

// annotations reports a page's attached files and returns its notes.
func (r *reading) annotations(index int, page *pdfium.Page) (notes []note, seen appearances, err error) {
	for i, annotation := range page.Annotations() {
		switch annotation.Subtype {
		case pdfium.Popup:
			// It only displays its parent's text.
			continue
		case pdfium.Link:
			if uri := annotation.URI(); uri != "" && (len(notes) == 0 || notes[len(notes)-1].text != uri) {
				notes = append(notes, note{uri, true})
			}
			continue
		case pdfium.FileAttachment:
			if err := r.attachment(fmt.Sprintf("page/%d/%d", index, i), annotation.Attachment()); err != nil {
				return nil, seen, err
			}
		}
		seen.add(i, annotation)
		label, text := describe(annotation)
		if strings.TrimSpace(text) == "" {
			continue
		}
		onPage := annotation.Subtype == pdfium.Widget || annotation.Subtype == pdfium.FreeText
		if !onPage || annotation.Hidden() {
			r.out.Meta().HiddenContent = true
		}
		if label != "" {
			text = label + ": " + text
		}
		notes = append(notes, note{text, annotation.Subtype == pdfium.FreeText})
	}
	return notes, seen, nil
}

// describe returns a field's name and value, or a comment's author and words.
func describe(annotation pdfium.Annotation) (label, text string) {
	if annotation.Subtype == pdfium.Widget {
		name, values := annotation.Field()
		return name, strings.Join(values, ", ")
	}
	text = annotation.Entry("Contents")
	if text == "" {
		text = richText(annotation.Entry("RC"))
	}
	return annotation.Entry("T"), text
}

// tidy makes line ends LF, and turns other control characters into spaces. It works in place.
func tidy(text []byte) []byte {
	clean := text[:0]
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == 0xc2 && bytes.HasPrefix(text[i:], []byte("\u00ad")):
			// A soft hyphen that was drawn is a hyphen.
			clean = append(clean, '-')
			i++
		case c >= ' ' || c == '\n' || c == '\t':
			clean = append(clean, c)
		case c == '\r':
			if i+1 == len(text) || text[i+1] != '\n' {
				clean = append(clean, '\n')
			}
		default:
			clean = append(clean, ' ')
		}
	}
	return bytes.TrimSpace(clean)
}
