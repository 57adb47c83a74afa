package textwriter

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"custody/shared/extract/internal/symbolfont"
)

// MaxInstruction is as much of a field's instruction as a reader need keep.
const MaxInstruction = 64 << 10

// Link returns the address in a HYPERLINK field's instruction (ECMA-376 Part 1,
// 17.16.5.25). It is empty for any other field, and for a link to a bookmark.
func Link(instruction []byte) []byte {
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(instruction), []byte("HYPERLINK"))
	rest = bytes.TrimSpace(rest)
	if !ok || bytes.HasPrefix(rest, []byte(`\`)) {
		return nil
	}
	end := " "
	if rest, ok = bytes.CutPrefix(rest, []byte(`"`)); ok {
		end = `"`
	}
	address, _, _ := bytes.Cut(rest, []byte(end))
	return bytes.ReplaceAll(address, []byte(`\\`), []byte(`\`))
}

// Shown returns the text that a field displays out of its instruction. It is
// empty for all but the few fields that store no result: symbols, buttons,
// and the equations with which Word sets phonetic guides over East Asian words.
func Shown(instruction []byte) []byte {
	name, rest, _ := strings.Cut(strings.TrimSpace(string(instruction)), " ")
	switch strings.ToUpper(name) {
	case "MACROBUTTON", "GOTOBUTTON":
		_, label, _ := strings.Cut(strings.TrimSpace(rest), " ")
		return []byte(strings.TrimSpace(label))
	case "SYMBOL":
		return symbolOf(rest)
	case "EQ":
		_, rest, _ = strings.Cut(rest, "(")
		var words []string
		for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("(),;", r) }) {
			part, _, _ = strings.Cut(part, `\`)
			part = strings.TrimFunc(part, unicode.IsSpace)
			if part != "" {
				words = append(words, part)
			}
		}
		return []byte(strings.Join(words, " "))
	}
	return nil
}

// symbolOf reads the arguments of a SYMBOL field (ECMA-376 Part 1, 17.16.5.61), such as `109 \f "Symbol"`.
func symbolOf(arguments string) []byte {
	number, switches, _ := strings.Cut(strings.TrimSpace(arguments), " ")
	code, err := strconv.ParseUint(number, 0, 16)
	if err != nil || code < ' ' {
		return nil
	}
	_, font, _ := strings.Cut(switches, `\f`)
	font, _, _ = strings.Cut(font, `\`)
	return []byte(string(symbolfont.Named(font).Rune(rune(code))))
}

// CheckBox returns what stands in the text for a form's check box.
func CheckBox(ticked bool) []byte {
	if ticked {
		return []byte("☒")
	}
	return []byte("☐")
}
