package pdf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// xfa writes what was entered in an XFA form and, where the pages do not show
// the form, its captions too.
func (r *reading) xfa() {
	captions := r.doc.DynamicXFA()
	wanted := func(packet string) bool {
		return packet == "" || packet == "datasets" || packet == "template" && captions
	}
	for _, packet := range r.doc.XFA(wanted) {
		err := walkXML(packet, func(path []string, text string) {
			switch {
			case isBase64(text):
			case slices.Contains(path, "datasets"):
				if slices.Contains(path, "data") {
					r.line(path[len(path)-1] + ": " + text)
				}
			case captions && slices.Contains(path, "template") && (slices.Contains(path, "text") || slices.Contains(path, "exData")):
				r.line(text)
			}
		})
		r.lost = r.lost || err != nil
	}
}

// isBase64 recognises the pictures and signatures that forms keep among their values.
func isBase64(text string) bool {
	return len(text) > 256 && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && !strings.ContainsRune("+/=\r\n", r)
	})
}

// richText returns the words of a rich text string (ISO 32000-1, 12.7.3.4).
func richText(markup string) string {
	if markup == "" {
		return ""
	}
	var runs []string
	if walkXML([]byte(markup), func(_ []string, text string) { runs = append(runs, text) }) != nil {
		return markup
	}
	return strings.Join(runs, " ")
}

// walkXML visits each run of text with the names of the elements around it.
func walkXML(document []byte, visit func(path []string, text string)) error {
	const maxDepth = 1000
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimRight(document, "\x00")))
	decoder.Strict = false
	decoder.CharsetReader = charset.NewReaderLabel
	var path []string
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			path = append(path, token.Name.Local)
			if len(path) > maxDepth {
				return errors.New("the XML is nested too deeply")
			}
		case xml.EndElement:
			path = path[:max(len(path)-1, 0)]
		case xml.CharData:
			if text := bytes.TrimSpace(token); len(text) > 0 {
				visit(path, string(text))
			}
		}
	}
}
