package mapi

import (
	"io"
	"mime"
	"net/mail"
	"strings"

	"custody/shared/evidence"
	"custody/shared/internal/charset"
)

// A headerField is one field of the header that a message arrived with.
type headerField struct {
	name string
	// value is all that follows the colon, with its folds.
	value string
}

type transportHeader []headerField

// parseTransportHeader reads PidTagTransportMessageHeaders up to the first
// blank line, after which Exchange adds the headers of the parts.
func parseTransportHeader(text string) transportHeader {
	var header transportHeader
	for text != "" {
		end := 0
		for end == 0 || end < len(text) && (text[end] == ' ' || text[end] == '\t') {
			next := strings.IndexByte(text[end:], '\n')
			if next < 0 {
				end = len(text)
				break
			}
			end += next + 1
		}
		field := strings.TrimRight(text[:end], "\r\n")
		text = text[end:]
		if field == "" && len(header) > 0 {
			break
		}
		name, value, found := strings.Cut(field, ":")
		if found && name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
			header = append(header, headerField{name, value})
		}
	}
	return header
}

// get returns the first field of this name, unfolded.
func (h transportHeader) get(name string) string {
	for _, field := range h {
		if len(field.name) == len(name) && strings.EqualFold(field.name, name) {
			return strings.Join(strings.Fields(field.value), " ")
		}
	}
	return ""
}

func wordDecoder() *mime.WordDecoder {
	return &mime.WordDecoder{CharsetReader: func(label string, text io.Reader) (io.Reader, error) {
		return charset.NewEvidenceReader(text, charset.Lookup(label)), nil
	}}
}

// text returns a field with its encoded words decoded.
func (h transportHeader) text(name string) string {
	value := h.get(name)
	if decoded, err := wordDecoder().DecodeHeader(value); err == nil {
		value = decoded
	}
	return oneLine(strings.ToValidUTF8(value, "\uFFFD"))
}

// addresses returns those of a field, or none if it is malformed.
func (h transportHeader) addresses(name string) []evidence.Address {
	value := h.get(name)
	if value == "" {
		return nil
	}
	parsed, _ := (&mail.AddressParser{WordDecoder: wordDecoder()}).ParseList(value)
	list := make([]evidence.Address, len(parsed))
	for i, a := range parsed {
		list[i] = evidence.Address{Name: oneLine(strings.ToValidUTF8(a.Name, "\uFFFD")), Email: smtp(a.Address)}
	}
	return list
}
