package xps

import (
	"encoding/hex"
	"path"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// maxFontBytes bounds the fonts that are held at once. Past it, widths are guessed.
const maxFontBytes = 64 << 20

// A fontCache holds the embedded fonts, which give the widths that a page leaves out.
type fontCache struct {
	byName map[string]*embeddedFont
	bytes  int64
}

// An embeddedFont has no outlines if it is absent or cannot be read.
type embeddedFont struct {
	outlines *sfnt.Font
	buffer   sfnt.Buffer
}

func (d *document) fontNamed(name string) *embeddedFont {
	cache := &d.fonts
	if known := cache.byName[name]; known != nil {
		return known
	}
	found := &embeddedFont{}
	part := d.find(name)
	if part == nil || len(cache.byName) >= maxReferences {
		return found
	}
	data := d.Head(part, maxFontBytes-cache.bytes)
	cache.bytes += int64(len(data))
	if strings.EqualFold(path.Ext(name), ".odttf") {
		deobfuscate(data, name)
	}
	found.outlines, _ = sfnt.Parse(data) // Without it the words are still read.
	if cache.byName == nil {
		cache.byName = map[string]*embeddedFont{}
	}
	cache.byName[name] = found
	return found
}

// deobfuscate undoes ECMA-388 9.1.7.3, which masks a font's first bytes with the GUID in its name.
func deobfuscate(data []byte, name string) {
	const keySize, maskedSize = 16, 32
	guid := strings.TrimSuffix(path.Base(name), path.Ext(name))
	key, _ := hex.DecodeString(strings.ReplaceAll(guid, "-", ""))
	if len(key) != keySize {
		return
	}
	for i := range min(len(data), maskedSize) {
		data[i] ^= key[keySize-1-i%keySize]
	}
}

// width returns the width of a run in units of its font size, and whether none of it was guessed.
// Each entry of Indices (12.1.3) is "(characters:glyphs)index,advance", and any part of it may be left out.
func (f *embeddedFont) width(text, indices string) (width float64, exact bool) {
	const guessedAdvance = 0.5
	characters := []rune(text)
	exact = true
	for len(characters) > 0 || indices != "" {
		var entry string
		entry, indices, _ = strings.Cut(indices, ";")
		var character rune
		if len(characters) > 0 {
			character = characters[0]
		}
		covered := 1
		if cluster, rest, ok := strings.Cut(entry, ")"); ok {
			count, _, _ := strings.Cut(strings.TrimPrefix(cluster, "("), ":")
			covered = max(int(number([]byte(count))), 1)
			entry = rest
		}
		characters = characters[min(covered, len(characters)):]
		advance, known := f.advance(entry, character)
		if !known {
			advance = guessedAdvance
			exact = false
		}
		width += advance
	}
	return width, exact
}

func (f *embeddedFont) advance(entry string, character rune) (float64, bool) {
	index, rest, _ := strings.Cut(entry, ",")
	if stated, _, _ := strings.Cut(rest, ","); stated != "" {
		return number([]byte(stated)) / 100, true
	}
	if f.outlines == nil {
		return 0, false
	}
	glyph := sfnt.GlyphIndex(number([]byte(index)))
	if index == "" {
		glyph, _ = f.outlines.GlyphIndex(&f.buffer, character)
	}
	const em = fixed.Int26_6(1024)
	advance, err := f.outlines.GlyphAdvance(&f.buffer, glyph, em, font.HintingNone)
	return float64(advance) / float64(em), err == nil && glyph != 0
}
