package convert

import (
	"context"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// chat sets a transcript so that only the line which opens an event starts at the margin.
func (s *Source) chat(ctx context.Context, transcript string) (*Result, error) {
	transcript = nameEmoji(transcript)
	result, err := s.text(ctx, hang(transcript))
	if result != nil {
		result.Shown = transcript
	}
	return result, err
}

// nameEmoji writes each emoji as its Unicode name. An emoji can carry a message's whole
// meaning, and few machines have a font for it that prints in black and white.
func nameEmoji(text string) string {
	const joiner, emojiStyle = '\u200D', '\uFE0F'
	var named strings.Builder
	afterEmoji := false
	for _, r := range text {
		switch {
		case r == emojiStyle, r == joiner && afterEmoji:
		case isEmoji(r):
			name := strings.ToLower(runenames.Name(r))
			if name == "" {
				name = "emoji " + strings.Trim(strconv.QuoteRuneToASCII(r), "'")
			}
			named.WriteString("{" + name + "}")
			afterEmoji = true
		default:
			named.WriteRune(r)
			afterEmoji = false
		}
	}
	return named.String()
}

// isEmoji covers the blocks of pictographs, of miscellaneous symbols and dingbats, and of clocks and stars.
func isEmoji(r rune) bool {
	return r >= 0x1F000 && r <= 0x1FAFF || r >= 0x2600 && r <= 0x27BF || r >= 0x231A && r <= 0x23FA || r >= 0x2B05 && r <= 0x2B55
}

// hang breaks long lines at spaces, and indents what follows the break.
func hang(text string) string {
	// columns is a little less than either way of setting text has.
	const columns, indent = 84, "    "
	var hung strings.Builder
	for _, line := range plainLines(text) {
		width := 0
		for word := range strings.SplitAfterSeq(line, " ") {
			length := utf8.RuneCountInString(word)
			if width > len(indent) && width+length > columns && word != " " {
				hung.WriteString("\n" + indent)
				width = len(indent)
			}
			hung.WriteString(word)
			width += length
		}
		hung.WriteByte('\n')
	}
	return hung.String()
}
