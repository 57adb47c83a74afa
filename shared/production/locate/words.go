package locate

import (
	"unicode"

	"custody/shared/extract/image/raster"
	"custody/shared/production/imagepdf"
)

// Words returns a page's own text as lines of placed words, for a searchable PDF.
func Words(characters []raster.Character) (lines [][]imagepdf.Word) {
	var line []imagepdf.Word
	var word imagepdf.Word
	endWord := func() {
		if word.Text != "" && !word.Box.Empty() {
			line = append(line, word)
		}
		word = imagepdf.Word{}
	}
	endLine := func() {
		endWord()
		if len(line) > 0 {
			lines = append(lines, line)
		}
		line = nil
	}
	for _, c := range characters {
		switch {
		case c.Rune == '\n':
			endLine()
		case unicode.IsSpace(c.Rune) || unicode.IsControl(c.Rune) || c.Unmapped:
			endWord()
		default:
			word.Text += string(c.Rune)
			word.Box = word.Box.Union(c.Cell)
		}
		if c.Hyphen {
			endLine()
		}
	}
	endLine()
	return lines
}

// LacksFont reports whether a page has letters for which the renderer found no glyph.
func LacksFont(characters []raster.Character) bool {
	const enough = 3
	missing := 0
	for _, c := range characters {
		if !c.Generated && unicode.IsLetter(c.Rune) && c.Cell.Dx() > 2 && c.Box.Empty() && !c.Unmapped {
			missing++
		}
	}
	return missing >= enough
}
