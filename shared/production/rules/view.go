package rules

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A view is one reading of a text. Each of its bytes knows where it came from.
type view struct {
	text string
	from []origin
}

type origin struct{ start, end int32 }

func (v view) source(start, end int) Span {
	return Span{int(v.from[start].start), int(v.from[end-1].end)}
}

type viewBuilder struct {
	text []byte
	from []origin
}

func newBuilder(size int) *viewBuilder {
	return &viewBuilder{make([]byte, 0, size), make([]origin, 0, size)}
}

func (b *viewBuilder) add(r rune, from origin) {
	for b.text = utf8.AppendRune(b.text, r); len(b.from) < len(b.text); {
		b.from = append(b.from, from)
	}
}

func (b *viewBuilder) view() view { return view{string(b.text), b.from} }

// normalise undoes typography: ligatures, wide digits, dashes, curly quotes and
// invisible characters. A run of white space becomes one space or line feed.
func normalise(text string) view {
	b := newBuilder(len(text))
	for at := 0; at < len(text); {
		if text[at] < utf8.RuneSelf && (at+1 == len(text) || text[at+1] < utf8.RuneSelf) {
			b.plain(rune(text[at]), origin{int32(at), int32(at + 1)}, "")
			at++
			continue
		}
		end := at + max(1, norm.NFKC.NextBoundaryInString(text[at:], true))
		for _, r := range norm.NFKC.String(text[at:end]) {
			b.plain(r, origin{int32(at), int32(end)}, text[end:])
		}
		at = end
	}
	return b.view()
}

func (b *viewBuilder) plain(r rune, from origin, rest string) {
	switch {
	case r > ' ' && r < utf8.RuneSelf:
		b.add(r, from)
	case r == '\u0002' || r == '\uFFFE':
		// PDFium's sign for a hyphen at the end of a line.
		b.add('-', from)
		b.add('\n', from)
	case unicode.IsSpace(r):
		if r == '\r' || r == '\v' || r == '\f' || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			r = '\n'
		} else if r != '\n' {
			r = ' '
		}
		if last := len(b.text) - 1; last < 0 || b.text[last] != ' ' && b.text[last] != '\n' {
			b.add(r, from)
		} else if r == '\n' {
			b.text[last] = '\n'
		}
	case r == '\u00AD':
		if strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r") {
			b.add('-', from)
		}
	case unicode.Is(unicode.Pd, r) || r == '\u2212':
		b.add('-', from)
	case r == '‘' || r == '’':
		b.add('\'', from)
	case r == '“' || r == '”':
		b.add('"', from)
	case !unicode.In(r, unicode.Cf, unicode.Cc):
		b.add(r, from)
	}
}

// isAccent reports whether r is an accent on its own. Some PDFs draw one apart from its letter.
func isAccent(r rune) bool {
	return r >= '\u0300' && r <= '\u036f' || r >= utf8.RuneSelf && strings.ContainsRune("´¨ˆ˜¸ˇ˘˙˚˝˛¯", r) || r == '`'
}

// withoutAccents puts control characters, which normalise drops, in place of each
// accent's bytes. Every other character keeps its offset.
func withoutAccents(text string) string {
	blanked := []byte(text)
	for at, r := range text {
		if isAccent(r) {
			copy(blanked[at:], strings.Repeat("\x01", utf8.RuneLen(r)))
		}
	}
	return string(blanked)
}

// dropped is what an edit returns for a character that goes.
const dropped = -1

// edit returns the view with each character replaced by what change makes of it.
func (v view) edit(change func(at int, r rune) rune) view {
	b := newBuilder(len(v.text))
	for at, r := range v.text {
		r = change(at, r)
		if r != dropped {
			b.add(r, v.from[at])
		}
	}
	return b.view()
}

// readings returns the ways to take the ends of lines. Nothing says whether a
// hyphen there belongs to the text, so it is read both ways.
func (v view) readings() []view {
	if !strings.Contains(v.text, "\n") {
		return []view{v}
	}
	all := []view{{strings.ReplaceAll(v.text, "\n", " "), v.from}}
	if !strings.Contains(v.text, "-\n") {
		return all
	}
	for _, keepHyphen := range []bool{true, false} {
		all = append(all, v.edit(func(at int, r rune) rune {
			switch {
			case r == '\n' && at > 0 && v.text[at-1] == '-', !keepHyphen && strings.HasPrefix(v.text[at:], "-\n"):
				return dropped
			case r == '\n':
				return ' '
			}
			return r
		}))
	}
	return all
}

// unbroken reads each line as running straight on, as in a narrow cell.
func (v view) unbroken() view {
	return v.edit(func(_ int, r rune) rune {
		if r == '\n' {
			return dropped
		}
		return r
	})
}

// folded drops case and accents, which typists and OCR both lose.
func (v view) folded() view {
	return v.edit(func(at int, r rune) rune {
		if r >= utf8.RuneSelf && r < '\u2000' {
			if base := norm.NFD.PropertiesString(v.text[at:]).Decomposition(); len(base) > 0 {
				r, _ = utf8.DecodeRune(base)
			}
		}
		return unicode.ToLower(unicode.ToUpper(r))
	})
}

// joins reports whether r is part of a word in a script that separates its words.
func joins(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= '0' && r <= '9' || r|0x20 >= 'a' && r|0x20 <= 'z'
	}
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer)
}

// edge reports whether at is not in the middle of a word or a number.
func edge(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return !joins(before) || !joins(after) || unicode.IsDigit(before) != unicode.IsDigit(after)
}
