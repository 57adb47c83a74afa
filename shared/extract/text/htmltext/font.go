package htmltext

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"custody/shared/extract/internal/symbolfont"
)

// maxFonts is how many elements may be open inside one with a symbol font.
const maxFonts = 256

// A fontScope is an open element, and the symbol font of the text in it, if any.
type fontScope struct {
	element string
	font    *symbolfont.Font
}

// trackFont follows the elements from the first that sets a symbol font. Outside
// those, which is nearly everywhere, it keeps nothing.
func (c *Converter) trackFont(tag atom.Atom, start bool) {
	s := &c.scanner
	switch {
	case len(c.fonts) == 0 && (!start || !s.Mentions("ymbol", "YMBOL", "dings", "DINGS")):
	case !start:
		at := len(c.fonts) - 1
		for at >= 0 && c.fonts[at].element != string(s.Name) {
			at--
		}
		// The end of an element that opened earlier also ends those left open inside it.
		c.fonts = c.fonts[:max(at, 0)]
	case s.SelfClosing || isVoid(tag) || len(c.fonts) == maxFonts:
	default:
		font := c.font()
		if name := c.fontName(); name != "" {
			font = symbolfont.Named(name)
		}
		if font != nil || len(c.fonts) > 0 {
			c.fonts = append(c.fonts, fontScope{element: string(s.Name), font: font})
		}
	}
}

func isVoid(tag atom.Atom) bool {
	return slices.Contains([]atom.Atom{atom.Br, atom.Img, atom.Hr, atom.Input, atom.Meta, atom.Link, atom.Wbr, atom.Col}, tag)
}

func (c *Converter) font() *symbolfont.Font {
	if len(c.fonts) == 0 {
		return nil
	}
	return c.fonts[len(c.fonts)-1].font
}

// beforeFamily matches the style and size that open the CSS shorthand "font".
var beforeFamily = regexp.MustCompile(`^[^"']*\d(pt|px|em|%) +`)

// fontName returns the first font that the current tag names, or "".
func (c *Converter) fontName() string {
	families := beforeFamily.ReplaceAllString(c.declaration("font-family", "font"), "")
	if families == "" {
		families = string(c.scanner.Attribute("face"))
	}
	first, _, _ := strings.Cut(families, ",")
	return strings.TrimSpace(first)
}

// declaration returns, in lower case, the last value that the current tag's style gives one of these properties.
func (c *Converter) declaration(properties ...string) (value string) {
	for declaration := range strings.SplitSeq(strings.ToLower(string(c.scanner.Attribute("style"))), ";") {
		property, rest, _ := strings.Cut(declaration, ":")
		if slices.Contains(properties, strings.TrimSpace(property)) {
			value = strings.Join(strings.Fields(rest), " ")
		}
	}
	return value
}

var latinWord = regexp.MustCompile(`[A-Za-z]{4}`)

// inFont returns text as a symbol font shows it. Words are left as they were
// typed: browsers show them so, and a search must find them.
func inFont(font *symbolfont.Font, text []byte) []byte {
	if font == nil || latinWord.Match(text) {
		return text
	}
	// Outlook pads with no-break spaces, whose code is a sign in these fonts.
	noBreakSpace := []byte("\u00A0")
	runs := bytes.Split(text, noBreakSpace)
	for i, run := range runs {
		runs[i] = font.Convert(run)
	}
	return bytes.Join(runs, noBreakSpace)
}
