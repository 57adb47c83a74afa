package locate

import (
	"image"
	"slices"
	"strings"

	"custody/shared/ocr/tesseract"
	"custody/shared/production/plan"
	"custody/shared/production/rules"
)

// Marked returns the lines read from a burned page, with rules.Mark where each box is.
func Marked(lines []tesseract.Line, boxes []image.Rectangle) []tesseract.Line {
	for _, box := range merged(boxes) {
		mark := tesseract.Word{Text: rules.Mark, Box: box, Confidence: 100}
		nearest, distance, above := -1, 0, 0
		for i, line := range lines {
			for _, word := range line.Words {
				gap := max(word.Box.Min.X-box.Max.X, box.Min.X-word.Box.Max.X)
				if middle := (word.Box.Min.Y + word.Box.Max.Y) / 2; middle < box.Min.Y {
					above = i + 1
				} else if middle < box.Max.Y && (nearest < 0 || gap < distance) {
					nearest, distance = i, gap
				}
			}
		}
		if nearest < 0 {
			lines = slices.Insert(lines, above, tesseract.Line{Words: []tesseract.Word{mark}})
			continue
		}
		words := lines[nearest].Words
		at := slices.IndexFunc(words, func(word tesseract.Word) bool { return word.Box.Min.X > box.Min.X })
		if at < 0 {
			at = len(words)
		}
		lines[nearest].Words = slices.Insert(words, at, mark)
	}
	return lines
}

// merged joins the boxes that overlap on one line, as when two rules hit.
func merged(boxes []image.Rectangle) (all []image.Rectangle) {
	for _, box := range boxes {
		if i := slices.IndexFunc(all, func(r image.Rectangle) bool { return 2*r.Intersect(box).Dy() > min(r.Dy(), box.Dy()) }); i >= 0 {
			all[i] = all[i].Union(box)
		} else {
			all = append(all, box)
		}
	}
	return all
}

// Exposed returns the hits in an output's text, apart from those on a mark.
func Exposed(set *rules.Set, text string) []rules.Hit {
	return slices.DeleteFunc(set.Find(text), func(hit rules.Hit) bool {
		return hit.Near || slices.ContainsFunc(hit.Cover, func(span rules.Span) bool {
			reach := len(rules.Mark) - 1
			return strings.Contains(text[max(0, span.Start-reach):min(len(text), span.End+reach)], rules.Mark)
		})
	})
}

// Survivors looks for hits in the Marked lines of a burned page. It returns
// boxes for those that nobody has seen, and counts those that a reviewer let stand.
func Survivors(set *rules.Set, page *plan.Page, lines []tesseract.Line) (boxes []plan.Box, allowed int) {
	read := readText(lines, page.DPI)
	for _, hit := range Exposed(set, read.text) {
		found := doubted(plan.Survived, read.boxes(hit.Rule, hit.Cover, page.Bounds(), nil))
		if slices.ContainsFunc(found, func(box plan.Box) bool {
			return !slices.ContainsFunc(page.Boxes, func(b plan.Box) bool {
				return b.Rejected && b.Rule == box.Rule && b.Applied.Rectangle().Overlaps(box.Detected.Rectangle())
			})
		}) {
			boxes = append(boxes, found...)
		} else {
			allowed++
		}
	}
	return boxes, allowed
}

// Joined returns a line's words, joining those that OCR split in a script without spaces.
func Joined(line tesseract.Line) (words []tesseract.Word) {
	for _, word := range line.Words {
		if last := len(words) - 1; last >= 0 && unspaced(words[last].Text, word.Text) {
			words[last].Text, words[last].Box = words[last].Text+word.Text, words[last].Box.Union(word.Box)
		} else {
			words = append(words, word)
		}
	}
	return words
}
