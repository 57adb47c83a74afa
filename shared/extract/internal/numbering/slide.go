package numbering

import "strings"

// A Scheme is how a paragraph on a slide is numbered. The zero value is no number.
type Scheme struct {
	// Name is an ST_TextAutonumberScheme (ECMA-376 Part 1, 20.1.10.61), such as "romanUcPeriod".
	Name  string
	Start int
}

// A TextBox counts the paragraphs of one text on a slide. Slides have no lists:
// a number follows on from the paragraph before it at the same level, if that has the same Scheme.
type TextBox struct {
	levels [Levels]struct {
		scheme Scheme
		count  int
	}
}

// Next counts a paragraph that has text, and returns its label.
func (b *TextBox) Next(level int, scheme Scheme) string {
	level = min(max(level, 0), Levels-1)
	clear(b.levels[level+1:])
	current := &b.levels[level]
	if current.scheme != scheme {
		current.scheme = scheme
		current.count = 0
	}
	if scheme.Name == "" {
		return ""
	}
	number := scheme.style().Format(scheme.Start + current.count)
	current.count++
	switch {
	case strings.HasSuffix(scheme.Name, "ParenBoth"):
		return "(" + number + ")"
	case strings.HasSuffix(scheme.Name, "ParenR"):
		return number + ")"
	case strings.HasSuffix(scheme.Name, "Period"):
		return number + "."
	}
	return number
}

func (s Scheme) style() Style {
	for _, known := range [...]struct {
		prefix string
		style  Style
	}{
		{"alphaLc", LowerLetter}, {"alphaUc", UpperLetter}, {"romanLc", LowerRoman}, {"romanUc", UpperRoman},
		{"circleNum", Circled}, {"ea1Ch", Chinese},
	} {
		if strings.HasPrefix(s.Name, known.prefix) {
			return known.style
		}
	}
	return Decimal
}
