package pdf

import (
	"slices"
	"strconv"
	"strings"

	"custody/shared/extract/pdf/pdfium"
)

// UnreadOn says what the reader leaves for OCR on this page. Like the reader, it
// may flatten the page, without the long fields whose values it has read.
func UnreadOn(page *pdfium.Page) (Unread, error) {
	var seen appearances
	for i, annotation := range page.Annotations() {
		seen.add(i, annotation)
	}
	_, unread, err := seen.read(page)
	return unread, err
}

// longValue is the size from which a field's value is prose that stands alone. A
// shorter one may make a name or a number only with its neighbours on the page.
const longValue = 1000

// appearances is what a page's annotations draw.
type appearances struct {
	// drawn is set if one has words or a picture, as a stamp or a signature does.
	drawn bool
	// echoes are the fields that draw only their own long value. Flattening one
	// would give its text twice, in time that grows with the square of its words.
	echoes []int
}

func (a *appearances) add(index int, annotation pdfium.Annotation) {
	switch annotation.Subtype {
	case pdfium.Widget:
		if _, values := annotation.Field(); len(values) == 1 && len(values[0]) >= longValue {
			if content := annotation.Appearance(); content != "" && echoes(content, values[0]) {
				a.echoes = append(a.echoes, index)
				return
			}
		}
	case pdfium.FreeText, pdfium.Stamp, pdfium.Watermark:
	default:
		return
	}
	if !a.drawn && !annotation.Undrawn() {
		marks := annotation.Marks()
		a.drawn = marks.Texts > 0 || marks.Pictures > 0
	}
}

// read returns the page's text with what they add, and what is left for OCR.
func (a *appearances) read(page *pdfium.Page) (text []byte, unread Unread, err error) {
	if a.drawn {
		// Words that are typed over a scan do not account for it.
		if page.Marks().Pictures >= mostlyPicture {
			unread = unreadOn(page, tidy(page.Text()))
		}
		for i, annotation := range page.Annotations() {
			if _, found := slices.BinarySearch(a.echoes, i); found {
				annotation.Hide()
			}
		}
		err = page.Flatten()
	}
	text = tidy(page.Text())
	return text, max(unread, unreadOn(page, text)), err
}

// echoes reports whether content shows no more than the start of value, with no
// space that value lacks. It reads only literal strings (ISO 32000-1, 7.3.4.2), and
// says no to a hexadecimal one, a comment, and the operators that draw a picture or a form.
func echoes(content, value string) bool {
	depth, spaced := 0, false
	for at := 0; at < len(content); at++ {
		c := content[at : at+1]
		switch {
		case depth == 0:
			if c == "<" || c == "%" || strings.HasPrefix(content[at:], "Do") || strings.HasPrefix(content[at:], "BI") {
				return false
			}
			if c == "(" {
				depth++
			}
			continue
		case c == "(":
			depth++
		case c == ")":
			depth--
			if depth == 0 {
				continue
			}
		case c == `\`:
			var size int
			c, size = unescape(content[at+1:])
			at += size
		}
		if strings.Trim(c, " \t\r\n") == "" {
			spaced = true
			continue
		}
		word := strings.TrimLeft(value, " \t\r\n")
		rest, same := strings.CutPrefix(word, c)
		if !same || spaced && word == value {
			return false
		}
		value = rest
		spaced = false
	}
	return depth == 0
}

// unescape returns what a backslash before s stands for, and how much of s that takes.
func unescape(s string) (string, int) {
	digits := s[:min(len(s), 3)]
	digits = digits[:len(digits)-len(strings.TrimLeft(digits, "01234567"))]
	if code, err := strconv.ParseUint(digits, 8, 8); err == nil {
		return string(rune(code)), len(digits)
	}
	if s == "" || strings.ContainsRune("nrtbf", rune(s[0])) {
		return " ", 1
	}
	return s[:1], 1
}
