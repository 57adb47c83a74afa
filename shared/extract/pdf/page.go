package pdf

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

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
	damaged := r.troubled()
	notes, seen, err := r.annotations(index, page)
	if err != nil {
		return err
	}
	text, unread, err := seen.read(page)
	if unread {
		r.scanned.add(index)
	}
	if len(text) > 0 {
		r.out.Write(text)
		r.out.WriteString("\n")
	}
	for _, note := range notes {
		if !note.shown || !bytes.Contains(text, []byte(note.text)) {
			r.line(note.text)
		}
	}
	if r.troubled() || damaged || err != nil {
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

// Shares of the page: more than a speck, and enough to be the page itself.
const somePicture, mostlyPicture = 0.001, 0.4

// needsOCR reports whether a page shows something that may be writing and that
// text, which is what pdfium.Page.Text returned, does not account for. A blank
// page does not, nor does one with only a rule or a frame.
func needsOCR(page *pdfium.Page, text []byte) bool {
	const (
		// A court's header or a Bates stamp on a scan has fewer letters than this.
		stampLetters = 150
		// Path segments: about one word drawn as outlines, and about two lines.
		someDrawing, muchDrawing = 40, 3000
	)
	if page.Unmapped() > 0.5 {
		return true
	}
	letters, private := 0, 0
	for rest := text; len(rest) > 0 && letters < stampLetters+private; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			letters++
		} else if r == utf8.RuneError || unicode.Is(unicode.Co, r) {
			private++
		}
	}
	switch {
	case letters >= stampLetters+private:
		return false
	case private > max(letters, 8):
		return true
	}
	marks := page.Marks()
	if letters == 0 {
		return marks.Pictures >= somePicture || marks.Segments >= someDrawing
	}
	return marks.Pictures >= mostlyPicture || marks.Segments >= muchDrawing
}

// tidy joins words divided at a line's end, makes line ends LF, and turns other
// control characters into spaces. It works in place.
func tidy(text []byte) []byte {
	clean := text[:0]
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == 0xef && bytes.HasPrefix(text[i:], []byte("\ufffe")):
			i += len("\ufffe") - 1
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
		case c != 0x02:
			clean = append(clean, ' ')
		}
	}
	return bytes.TrimSpace(clean)
}
