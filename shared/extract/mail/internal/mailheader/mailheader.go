// Package mailheader reads the values of header fields that every mail reader
// needs, so that copies of one message in EML, MSG and PST give the same columns.
package mailheader

import (
	"cmp"
	"encoding/base64"
	"strings"
)

// MessageID returns the first id in a Message-ID field, in angle brackets, or "".
func MessageID(value string) string {
	bracketed, bare := splitIDs(value)
	for _, id := range append(bracketed, withAt(bare)...) {
		return "<" + id + ">"
	}
	// Some programs write a serial number, with neither brackets nor a domain.
	if len(bare) > 0 {
		return "<" + strings.Join(bare, "") + ">"
	}
	return ""
}

// IDs returns the ids in an In-Reply-To or References field, each in angle
// brackets, with a space between them.
func IDs(value string) string {
	ids, bare := splitIDs(value)
	if len(ids) == 0 {
		ids = withAt(bare)
	}
	if len(ids) == 0 {
		return ""
	}
	return "<" + strings.Join(ids, "> <") + ">"
}

func withAt(words []string) (ids []string) {
	for _, word := range words {
		if strings.Contains(word, "@") {
			ids = append(ids, word)
		}
	}
	return ids
}

// splitIDs returns what stands between angle brackets, and the words outside
// them. It skips comments (RFC 5322, section 3.2.2), which may hold addresses.
func splitIDs(value string) (bracketed, bare []string) {
	const separators = " \t\r\n,;>)\""
	for {
		value = strings.TrimLeft(value, separators)
		switch {
		case value == "":
			return bracketed, bare
		case value[0] == '(':
			value = afterComment(value)
		case value[0] == '<':
			value = strings.TrimLeft(value, "<")
			end := indexOrEnd(value, "<>")
			// A long id is sometimes folded in the middle.
			if id := strings.Join(strings.Fields(value[:end]), ""); id != "" {
				bracketed = append(bracketed, id)
			}
			value = value[end:]
		default:
			end := indexOrEnd(value, separators+"<(")
			bare = append(bare, value[:end])
			value = value[end:]
		}
	}
}

func indexOrEnd(value, characters string) int {
	if at := strings.IndexAny(value, characters); at >= 0 {
		return at
	}
	return len(value)
}

// afterComment returns what follows the comment that value starts with. If that
// is never closed, only its opening is dropped.
func afterComment(value string) string {
	const longestComment = 1000
	depth := 0
	for i := range min(len(value), longestComment) {
		switch value[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return value[i+1:]
		}
	}
	return value[1:]
}

// ConversationIndex returns a Thread-Index field in plain base64, or "" if it is not base64.
func ConversationIndex(value string) string {
	index, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(value), ""), "="))
	if err != nil {
		return ""
	}
	return base64.StdEncoding.EncodeToString(index)
}

// Folder returns the folder that an export wrote into a mail's header: its
// X-Folder field, or else Gmail's labels, which keep the commas between them.
func Folder(xFolder, gmailLabels string) string {
	return cmp.Or(strings.Trim(strings.ReplaceAll(xFolder, `\`, "/"), "/ "), gmailLabels)
}
