package eml

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"custody/shared/extract/internal/mimecodec"
	"custody/shared/internal/charset"
)

// decodeRaw reads the eight-bit or shifted text that some senders put straight
// into a header, most likely in the character set of the body.
func decodeRaw(value string, hint encoding.Encoding) string {
	if utf8.ValidString(value) && strings.IndexByte(value, 0x1B) < 0 {
		return value
	}
	return charset.Decode([]byte(value), hint)
}

// An encodedWord is "=?label?encoding?text?=" (RFC 2047, section 2).
type encodedWord struct {
	label, text string
	base64      bool
}

// maxWord is far above the 75 bytes that RFC 2047 allows and senders exceed. It
// keeps the search for a word's end from taking quadratic time.
const maxWord = 4 << 10

// cutWord parses the encoded word that s starts with, and returns its length or 0.
func cutWord(s string) (word encodedWord, length int) {
	rest, ok := strings.CutPrefix(s[:min(len(s), maxWord)], "=?")
	if !ok {
		return word, 0
	}
	label, rest, _ := strings.Cut(rest, "?")
	if len(rest) < 2 || rest[1] != '?' || rest[0]|0x20 != 'b' && rest[0]|0x20 != 'q' {
		return word, 0
	}
	text, _, ok := strings.Cut(rest[2:], "?=")
	if !ok {
		return word, 0
	}
	word = encodedWord{text: text, base64: rest[0]|0x20 == 'b'}
	word.label, _, _ = strings.Cut(label, "*")
	return word, len(label) + len(text) + len("=??b??=")
}

func (w encodedWord) appendTo(data []byte) []byte {
	if !w.base64 {
		decoder := mimecodec.Decoder{Encoding: mimecodec.QuotedPrintable}
		return decoder.Append(data, []byte(strings.ReplaceAll(w.text, "_", " ")))
	}
	text := strings.TrimRight(strings.ReplaceAll(w.text, " ", ""), "=")
	if out, err := base64.RawStdEncoding.AppendDecode(data, []byte(text)); err == nil {
		return out
	}
	decoder := mimecodec.Decoder{Encoding: mimecodec.Base64}
	return decoder.Append(data, []byte(w.text))
}

// decodeWords decodes RFC 2047 words wherever they stand. Neighbours are joined
// before their bytes are read, because senders cut characters in two.
func decodeWords(s string) string {
	if !strings.Contains(s, "=?") {
		return s
	}
	var out strings.Builder
	var data []byte
	var label string
	flush := func() {
		if len(data) > 0 {
			out.WriteString(charset.Decode(data, charset.Lookup(label)))
			data = data[:0]
		}
	}
	for afterWord := false; ; {
		i := strings.Index(s, "=?")
		if i < 0 {
			flush()
			return out.String() + s
		}
		word, length := cutWord(s[i:])
		if length == 0 {
			flush()
			out.WriteString(s[:i+2])
			s = s[i+2:]
			afterWord = false
			continue
		}
		adjacent := afterWord && strings.TrimSpace(s[:i]) == ""
		if !adjacent || !strings.EqualFold(label, word.label) {
			flush()
		}
		if !adjacent {
			out.WriteString(s[:i])
		}
		data = word.appendTo(data)
		label = word.label
		s = s[i+length:]
		afterWord = true
	}
}

// mainValue returns what stands before a field's parameters, in lower case.
func mainValue(value string) string {
	if end := strings.IndexAny(value, "; \t("); end >= 0 {
		value = value[:end]
	}
	return strings.ToLower(strings.Trim(value, `"`))
}

// nextParameter cuts one name=value from a field. It accepts a missing
// semicolon, a missing closing quote and a bare file name with spaces.
func nextParameter(s string) (name, value, rest string) {
	name, s, _ = strings.Cut(s, "=")
	name = strings.TrimRight(name, " \t")
	name = name[strings.LastIndexAny(name, "; \t")+1:]
	s, quoted := strings.CutPrefix(strings.TrimLeft(s, " \t"), `"`)
	if !quoted {
		end := strings.IndexByte(s, ';')
		if end < 0 {
			end = len(s)
		}
		if gap := strings.IndexAny(s[:end], " \t"); gap >= 0 && !strings.Contains(strings.ToLower(name), "name") &&
			!strings.EqualFold(name, "boundary") {
			end = gap
		}
		return name, strings.TrimSpace(s[:end]), s[end:]
	}
	end := 0
	for ; end < len(s) && s[end] != '"'; end++ {
		if s[end] == '\\' && end+1 < len(s) {
			end++
		}
	}
	// Other backslashes stay, as in the Windows paths that some senders give.
	value = strings.ReplaceAll(strings.ReplaceAll(s[:end], `\"`, `"`), `\\`, `\`)
	return name, value, s[min(end+1, len(s)):]
}

// maxSections bounds the pieces of one RFC 2231 parameter.
const maxSections = 256

// parameter returns a field's parameter, put together and decoded as RFC 2231 says.
func parameter(fieldValue, wanted string) (plain string) {
	var sections []string
	var label string
	for rest := fieldValue; rest != ""; {
		var name, value string
		name, value, rest = nextParameter(rest)
		name, suffix, starred := strings.Cut(name, "*")
		if !strings.EqualFold(name, wanted) {
			continue
		}
		if !starred {
			if plain == "" {
				plain = value
			}
			continue
		}
		number, _ := strconv.Atoi(strings.TrimSuffix(suffix, "*"))
		if number < 0 || number >= maxSections {
			continue
		}
		if suffix == "" || strings.HasSuffix(suffix, "*") {
			if pieces := strings.SplitN(value, "'", 3); number == 0 && len(pieces) == 3 {
				label = pieces[0]
				value = pieces[2]
			}
			value = unescapePercent(value)
		}
		sections = append(sections, make([]string, max(0, number+1-len(sections)))...)
		sections[number] = value
	}
	if joined := strings.Join(sections, ""); joined != "" {
		return charset.Decode([]byte(joined), charset.Lookup(label))
	}
	return plain
}

func unescapePercent(s string) string {
	var out []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if decoded, err := hex.AppendDecode(out, []byte(s[i+1:i+3])); err == nil {
				out = decoded
				i += 2
				continue
			}
		}
		out = append(out, s[i])
	}
	return string(out)
}
