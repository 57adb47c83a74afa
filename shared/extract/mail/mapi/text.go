package mapi

import (
	"bytes"
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"custody/shared/internal/charset"
)

// shortField is how much of a string is still read once a message is past its
// limit on memory, so that it keeps its subject and the names of its attachments.
const shortField = 512

// Text returns one of the message's string properties, or "".
func (m *Message) Text(id ID) string { return m.textOf(m.Properties, id) }

// textOf returns the first of these properties that has any text, trimmed.
func (m *Message) textOf(owner Properties, ids ...ID) string {
	for _, id := range ids {
		p := owner.Find(id)
		if p == nil || p.Type != String && p.Type != String8 {
			continue
		}
		data := m.Reading.load(p)
		if err := m.Reading.Take(len(data)); err != nil {
			m.Reading.Lost(describe(id), err)
			data = data[:min(len(data), shortField)]
		}
		if text := bytes.TrimSpace(m.decode(p.Type, data)); len(text) > 0 {
			return string(text)
		}
	}
	return ""
}

// decode returns a string value in UTF-8, without its terminator. It may return data itself.
func (m *Message) decode(t Type, data []byte) []byte {
	page := 0
	if t&^Multiple != String {
		page = m.CodePage()
	}
	text, _ := decodeString(t, data, page)
	return text
}

// decodeString is decode with the code page of 8-bit strings given. It also returns the character set used.
func decodeString(t Type, data []byte, page int) ([]byte, charset.Choice) {
	if t&^Multiple == String {
		return bytes.TrimRight(charset.AppendUTF16(nil, data), "\x00"), charset.Choice{Name: "UTF-16LE"}
	}
	const escape = 0x1B
	trimmed := bytes.TrimRight(data, "\x00")
	if utf8.Valid(trimmed) && bytes.IndexByte(trimmed, escape) < 0 && bytes.IndexByte(trimmed, 0) < 0 {
		return trimmed, charset.Choice{Name: "UTF-8"}
	}
	if page != codePageUTF16 {
		data = trimmed
	}
	text, choice := charset.DecodeChoice(data, charset.CodePage(page))
	return []byte(strings.TrimRight(text, "\x00")), choice
}

const codePageUTF16 = 1200

// CodePage returns the code page of the message's 8-bit strings, or 0. They are
// in a Windows code page even when the mail travelled in another set.
func (m *Message) CodePage() int {
	if m.page == 0 {
		m.page = cmp.Or(
			windowsCodePage(int(m.Properties.Int(MessageCodepage))),
			m.travelledOrLocal(),
			m.InheritedCodePage,
		)
	}
	return m.page
}

// travelledOrLocal weighs the two weaker signs. A Western European set or locale
// is what many writers put in by default, so any other outranks it.
func (m *Message) travelledOrLocal() int {
	travelled := windowsCodePage(int(m.Properties.Int(InternetCodepage)))
	if travelled != 0 && travelled != 1252 {
		return travelled
	}
	return cmp.Or(charset.LocalePage(int(m.Properties.Int(MessageLocaleID))), travelled)
}

// windowsCodePage returns the Windows code page for the script of a character set, or 0.
func windowsCodePage(page int) int {
	switch page {
	case 874, 932, 936, 949, 950, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258:
		return page
	case 50220, 50221, 50222, 51932, 20932:
		return 932
	case 52936, 54936, 51936, 20936:
		return 936
	case 50225, 51949:
		return 949
	case 28592, 852:
		return 1250
	case 20866, 21866, 28595, 866:
		return 1251
	case 28591, 28605, 437, 850:
		return 1252
	case 28597:
		return 1253
	case 28599:
		return 1254
	case 28598, 38598:
		return 1255
	case 28596, 708:
		return 1256
	case 28594, 28603:
		return 1257
	}
	return 0
}

// PathPart returns name as one short part of a path, or fallback if it is blank.
func PathPart(name, fallback string) string {
	const maxRunes = 255
	name = strings.Map(func(r rune) rune {
		switch {
		case r == '/':
			return '\u2215' // the division slash looks the same and divides nothing
		case unicode.IsControl(r):
			return ' '
		}
		return r
	}, name)
	if len(name) > maxRunes {
		if runes := []rune(name); len(runes) > maxRunes {
			name = string(runes[:maxRunes])
		}
	}
	return cmp.Or(strings.TrimSpace(name), fallback)
}
