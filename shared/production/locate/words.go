package locate

import (
	"image"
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
			// A whole name may be one or two such letters. The fillers among them are meant to be blank.
			ideographic := unicode.In(c.Rune, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
			if ideographic && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, c.Rune) {
				return true
			}
			missing++
		}
	}
	return missing >= enough
}

// HasEmptyBoxes reports whether LibreOffice has set letters for which the machine has no
// font. It draws one and the same box for each, so many different letters have one shape.
func HasEmptyBoxes(characters []raster.Character) bool {
	const enough = 8
	type group struct {
		letters           map[rune]bool
		smallest, largest image.Point
	}
	unknown := 0
	// Letters are compared with those of the same size of type.
	byHeight := map[int]*group{}
	for _, c := range characters {
		if c.Generated || c.Box.Empty() {
			continue
		}
		if c.Unmapped || c.Rune == 0 || c.Rune == unicode.ReplacementChar {
			unknown++
		}
		if !unicode.IsLetter(c.Rune) || unicode.Is(unicode.Latin, c.Rune) {
			continue
		}
		size := c.Box.Size()
		g := byHeight[c.Cell.Dy()]
		if g == nil {
			g = &group{letters: map[rune]bool{}, smallest: size}
			byHeight[c.Cell.Dy()] = g
		}
		g.letters[c.Rune] = true
		g.smallest = image.Pt(min(g.smallest.X, size.X), min(g.smallest.Y, size.Y))
		g.largest = image.Pt(max(g.largest.X, size.X), max(g.largest.Y, size.Y))
	}
	for _, g := range byHeight {
		if spread := g.largest.Sub(g.smallest); len(g.letters) >= enough && max(spread.X, spread.Y) <= 1 {
			return true
		}
	}
	return unknown >= enough
}
