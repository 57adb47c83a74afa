// Package symbolfont turns text in a symbol font into the characters that it
// shows. Such a font draws its own shapes for the codes of ordinary letters,
// so that a stored "mg" is read by everyone as "μg".
package symbolfont

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// A Font is a symbol font. A nil Font is an ordinary one, and changes nothing.
type Font struct {
	// shapes holds the character for each code from firstCode.
	shapes []rune
	// alphabet is set if the shapes are letters, which spell words of their own.
	alphabet bool
}

const (
	firstCode = 0x20
	// Windows gives a symbol font's codes to programs as the private-use characters from U+F000.
	privateBase = 0xf000
)

var (
	symbol        = &Font{shapes: []rune(symbolTable), alphabet: true}
	wingdings     = &Font{shapes: []rune(wingdingsTable)}
	wingdings2    = &Font{shapes: []rune(wingdings2Table)}
	wingdings3    = &Font{shapes: []rune(wingdings3Table)}
	webdings      = &Font{shapes: []rune(webdingsTable)}
	wpTypographic = wordPerfect()
)

// wordPerfect returns the font in which documents that came from WordPerfect keep their punctuation.
func wordPerfect() *Font {
	font := &Font{shapes: []rune(strings.Repeat(string(utf8.RuneError), 0x60))}
	for code, shape := range map[rune]rune{' ': ' ', '&': '¶', '\'': '§', '=': '’', '>': '‘', '@': '”', 'A': '“', 'B': '–', 'C': '—'} {
		font.shapes[code-firstCode] = shape
	}
	return font
}

// Named returns the symbol font with this name, or nil.
func Named(name string) *Font {
	name = strings.Trim(name, ` '"`)
	// This runs for every run of text that names a font, and most are ruled out by their first letter.
	if name == "" || name[0]|0x20 != 's' && name[0]|0x20 != 'w' {
		return nil
	}
	switch strings.ToLower(name) {
	case "symbol", "symbolmt", "symbol mt":
		return symbol
	case "wingdings":
		return wingdings
	case "wingdings 2", "wingdings2":
		return wingdings2
	case "wingdings 3", "wingdings3":
		return wingdings3
	case "webdings":
		return webdings
	case "wp typographicsymbols":
		return wpTypographic
	}
	return nil
}

// codeOf returns the font's code for a character as it was stored, or false if the font is not asked to draw it.
func codeOf(r rune) (rune, bool) {
	if r >= privateBase+firstCode && r <= privateBase+0xff {
		return r - privateBase, true
	}
	if r <= 0xff {
		return r, r >= firstCode
	}
	code, ok := charmap.Windows1252.EncodeRune(r)
	return rune(code), ok
}

// Rune returns the character that the font shows for r, or r if it has none.
func (f *Font) Rune(r rune) rune {
	if f == nil {
		return r
	}
	code, ok := codeOf(r)
	if !ok || int(code-firstCode) >= len(f.shapes) || f.shapes[code-firstCode] == utf8.RuneError {
		return r
	}
	return f.shapes[code-firstCode]
}

// Convert returns UTF-8 text as the font shows it.
//
// Words in a picture font are given as they were typed. Someone has put the
// font on ordinary text, by accident or to disguise it, and a search must still find it.
func (f *Font) Convert(text []byte) []byte {
	if f == nil {
		return text
	}
	asTyped := !f.alphabet && holdsWord(text)
	shown := make([]byte, 0, 3*len(text))
	for _, r := range string(text) {
		switch {
		case !asTyped:
			r = f.Rune(r)
		case isPrivate(r):
			r -= privateBase
		}
		shown = utf8.AppendRune(shown, r)
	}
	return shown
}

// ConvertPrivate is Convert for a font that is used only for the private-use characters in text, as on slides.
func (f *Font) ConvertPrivate(text []byte) []byte {
	if f == nil {
		return text
	}
	return []byte(strings.Map(func(r rune) rune {
		if isPrivate(r) {
			return f.Rune(r)
		}
		return r
	}, string(text)))
}

func isPrivate(r rune) bool { return r >= privateBase+firstCode && r <= privateBase+0xff }

// holdsWord looks for four letters in a row with three changes of letter, which a row of ticks or stars does not have.
func holdsWord(text []byte) bool {
	changes := 0
	previous := rune(0)
	for _, r := range string(text) {
		code, _ := codeOf(r)
		letter := code | 0x20
		switch {
		case letter < 'a' || letter > 'z':
			changes = 0
			letter = 0
		case previous != 0 && letter != previous:
			changes++
		}
		if changes == 3 {
			return true
		}
		previous = letter
	}
	return false
}
