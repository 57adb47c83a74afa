package locate

import (
	"image"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"custody/shared/extract/image/raster"
	"custody/shared/ocr/tesseract"
	"custody/shared/production/plan"
	"custody/shared/production/rules"
)

// A layer is one reading of a page: its text, and where each piece of that is.
type layer struct {
	finder plan.Finder
	// padding is added to each side of a box.
	padding int
	text    string
	pieces  []piece
}

// A piece is a character of a PDF's own text, or a word of OCR's.
type piece struct {
	rules.Span
	box image.Rectangle
	// glyph is tight around a character's ink. A word of OCR's has none.
	glyph      image.Rectangle
	line       int
	confidence int
	// drawn says that the ink here is the PDF's own text, exactly where it claims.
	drawn bool
}

// ownText returns the layer of a PDF's characters.
func ownText(s *Sheet) *layer {
	const padding = 2
	l := &layer{finder: plan.ByText, padding: padding}
	var text strings.Builder
	line := 0
	for _, c := range s.Characters {
		start := text.Len()
		text.WriteRune(c.Rune)
		if !c.Generated && !unicode.IsSpace(c.Rune) {
			// A box made from cells says nothing of the glyphs under it but their
			// total width. Only a glyph that would stick out may change it.
			box := c.Cell
			if box.Empty() || !c.Box.In(box.Inset(1-padding)) {
				box = box.Union(c.Box)
			}
			l.pieces = append(l.pieces, piece{
				Span: rules.Span{Start: start, End: text.Len()}, box: box, glyph: c.Box, line: line, confidence: 100,
				drawn: isKnown(c) && fits(s.Image, c.Box, c.Cell),
			})
		}
		if c.Hyphen {
			text.WriteByte('\n')
		}
		if c.Hyphen || c.Rune == '\n' {
			line++
		}
	}
	l.text = text.String()
	return l
}

// isKnown reports whether the font says what a glyph is. One that does not often
// gives its own codes, which are control characters or those for private use.
func isKnown(c raster.Character) bool {
	return !c.Unmapped && c.Rune != utf8.RuneError && !unicode.In(c.Rune, unicode.Cc, unicode.Co)
}

// readText returns the layer of OCR's words.
func readText(lines []tesseract.Line, dpi int) *layer {
	l := &layer{finder: plan.ByOCR, padding: max(3, 6*dpi/300)}
	var text strings.Builder
	for n, line := range lines {
		for i, word := range line.Words {
			if i > 0 && !unspaced(line.Words[i-1].Text, word.Text) {
				text.WriteByte(' ')
			}
			start := text.Len()
			text.WriteString(word.Text)
			l.pieces = append(l.pieces, piece{Span: rules.Span{Start: start, End: text.Len()}, box: word.Box, line: n, confidence: word.Confidence})
		}
		text.WriteByte('\n')
	}
	l.text = text.String()
	return l
}

// unspaced reports whether OCR has split a script that has no spaces.
func unspaced(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	scripts := []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai}
	return unicode.In(last, scripts...) && unicode.In(first, scripts...)
}

// confirm marks the words of l whose ink is that of the PDF's own text.
func (l *layer) confirm(page *image.Gray, own *layer) {
	for i := range l.pieces {
		word := &l.pieces[i]
		var under []piece
		for _, c := range own.pieces {
			if c.box.Overlaps(word.box) {
				under = append(under, c)
			}
		}
		if !mostlyDrawn(under) {
			continue
		}
		p := patchOf(page, word.box.Inset(-2))
		all, stray := 0, 0
		for area, y := word.box.Intersect(p.Rect), word.box.Min.Y; y < area.Max.Y; y++ {
			for x := area.Min.X; x < area.Max.X && y >= area.Min.Y; x++ {
				if !p.ink(x, y) {
					continue
				}
				all++
				if !slices.ContainsFunc(under, func(c piece) bool { return image.Pt(x, y).In(c.box.Inset(-1)) }) {
					stray++
				}
			}
		}
		word.drawn = stray*30 <= all
	}
}

// mostlyDrawn allows for the odd glyph whose font misstates its box.
func mostlyDrawn(pieces []piece) bool {
	drawn := 0
	for _, p := range pieces {
		if p.drawn {
			drawn++
		}
	}
	return drawn > 0 && 4*drawn >= 3*len(pieces)
}

// within returns the pieces that have a part in span.
func (l *layer) within(span rules.Span) []piece {
	first := sort.Search(len(l.pieces), func(i int) bool { return l.pieces[i].End > span.Start })
	end := sort.Search(len(l.pieces), func(i int) bool { return l.pieces[i].Start >= span.End })
	return l.pieces[first:max(first, end)]
}

// strips joins pieces into one rectangle for each line.
func strips(pieces []piece) (all []image.Rectangle) {
	for i, p := range pieces {
		if last := len(all) - 1; last >= 0 && p.line == pieces[i-1].line && beside(pieces[i-1].box, p.box) {
			all[last] = all[last].Union(p.box)
		} else if !p.box.Empty() {
			all = append(all, p.box)
		}
	}
	return all
}

// beside reports whether b follows a closely, in a row or in a column.
func beside(a, b image.Rectangle) bool {
	across, down := min(a.Max.X, b.Max.X)-max(a.Min.X, b.Min.X), min(a.Max.Y, b.Max.Y)-max(a.Min.Y, b.Min.Y)
	return 2*down >= min(a.Dy(), b.Dy()) && -across <= 2*max(a.Dy(), b.Dy()) ||
		2*across >= max(a.Dx(), b.Dx()) && -down <= min(a.Dx(), b.Dx())/2
}

// boxes returns a box for each line of spans that is on the page. Page may be
// nil, and then no box is checked against the ink.
func (l *layer) boxes(rule *rules.Rule, spans []rules.Span, bounds image.Rectangle, page *image.Gray) (all []plan.Box) {
	for _, span := range spans {
		pieces, confidence := l.within(span), 100
		for _, p := range pieces {
			confidence = min(confidence, p.confidence)
		}
		for _, detected := range strips(pieces) {
			applied := detected.Inset(-l.padding)
			if l.finder == plan.ByOCR && page != nil {
				applied = l.blunt(widen(page, detected).Inset(-l.padding), pieces)
			}
			if l.finder == plan.ByText {
				applied = l.spareNeighbours(applied, pieces)
			}
			applied = applied.Intersect(bounds)
			if !applied.Empty() {
				all = append(all, plan.Box{
					Rule: rule.ID, Reason: rule.Reason, Finder: l.finder, Confidence: confidence,
					Detected: plan.RectOf(detected), Applied: plan.RectOf(applied),
				})
			}
		}
	}
	return all
}

// spareNeighbours moves a box's top and bottom off the letters of the lines above and
// below, which a font's cells overlap when lines are set tightly. Covering comes first:
// an edge never moves past a covered glyph.
func (l *layer) spareNeighbours(box image.Rectangle, covered []piece) image.Rectangle {
	var ink image.Rectangle
	for _, c := range covered {
		middle := c.box.Min.Add(c.box.Max).Div(2)
		if !middle.In(box) {
			continue
		}
		// A scan's old text layer does not say where the ink is.
		if !c.drawn {
			return box
		}
		ink = ink.Union(c.glyph)
	}
	if ink.Empty() {
		return box
	}
	spared := box
	for _, other := range l.pieces {
		if !other.drawn || !other.glyph.Overlaps(box) {
			continue
		}
		switch middle := (other.box.Min.Y + other.box.Max.Y) / 2; {
		case middle < box.Min.Y:
			spared.Min.Y = max(spared.Min.Y, other.glyph.Max.Y)
		case middle >= box.Max.Y:
			spared.Max.Y = min(spared.Max.Y, other.glyph.Min.Y)
		}
	}
	spared.Min.Y = max(box.Min.Y, min(spared.Min.Y, ink.Min.Y-l.padding))
	spared.Max.Y = min(box.Max.Y, max(spared.Max.Y, ink.Max.Y+l.padding))
	return spared
}

func doubted(why plan.Why, boxes []plan.Box) []plan.Box {
	for i := range boxes {
		boxes[i].Doubt = why
	}
	return boxes
}
