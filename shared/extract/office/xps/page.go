package xps

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

// A matrix is a RenderTransform, ECMA-388 14.4.1.
type matrix struct{ m11, m12, m21, m22, offsetX, offsetY float64 }

type point struct{ x, y float64 }

func number(text []byte) float64 {
	value, _ := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	return value
}

// after returns the transform that applies the one written in text, and then m.
func (m matrix) after(text []byte) matrix {
	fields := bytes.SplitN(text, []byte(","), 7)
	if len(fields) != 6 {
		return m
	}
	inner := matrix{number(fields[0]), number(fields[1]), number(fields[2]), number(fields[3]), number(fields[4]), number(fields[5])}
	offset := m.apply(inner.offsetX, inner.offsetY)
	return matrix{
		m11:     inner.m11*m.m11 + inner.m12*m.m21,
		m12:     inner.m11*m.m12 + inner.m12*m.m22,
		m21:     inner.m21*m.m11 + inner.m22*m.m21,
		m22:     inner.m21*m.m12 + inner.m22*m.m22,
		offsetX: offset.x,
		offsetY: offset.y,
	}
}

func (m matrix) apply(x, y float64) point {
	return point{x: x*m.m11 + y*m.m21 + m.offsetX, y: x*m.m12 + y*m.m22 + m.offsetY}
}

// A page writes the runs of glyphs in the order in which they are drawn. A run may be a line or one
// letter, so only its distance from the run before tells whether it begins a word.
type page struct {
	*document
	name string
	// transforms holds that of the page and of each open Canvas.
	transforms []matrix
	// end is where the last run ended, and exact is set if its font's widths were known.
	end                point
	exact, endsInSpace bool
}

const maxCanvases = 1 << 12

func (d *document) readPage(part *zippackage.Part, name string) {
	p := page{document: d, name: name, transforms: []matrix{{m11: 1, m22: 1}}}
	d.Scan(part, func(s *xmlscan.Scanner) {
		for s.Next() {
			p.step(s)
		}
	})
}

func (p *page) step(s *xmlscan.Scanner) {
	top := len(p.transforms) - 1
	if s.Kind == xmlscan.Start {
		if link := s.Attr("FixedPage.NavigateUri"); bytes.Contains(link, []byte(":")) {
			p.Text.Note(link)
		}
	}
	switch {
	case s.Is("Canvas") && top < maxCanvases:
		p.transforms = append(p.transforms, p.transforms[top].after(s.Attr("RenderTransform")))
	case s.Is("Canvas.RenderTransform"):
		p.transforms[top] = innerTransform(s, p.transforms[top], s.Depth+1)
	case s.Kind == xmlscan.End && string(s.Name) == "Canvas" && top > 0:
		p.transforms = p.transforms[:top]
	case s.Is("Glyphs"):
		p.glyphs(s, p.transforms[top])
	}
}

// innerTransform reads to the end of the current element, and applies the MatrixTransform at a depth before outer.
func innerTransform(s *xmlscan.Scanner, outer matrix, depth int) matrix {
	for own := s.Depth; s.Inside(own); {
		if s.Is("MatrixTransform") && s.Depth == depth {
			outer = outer.after(s.Attr("Matrix"))
		}
	}
	return outer
}

// glyphs writes a Glyphs element, ECMA-388 12.1.
func (p *page) glyphs(s *xmlscan.Scanner, transform matrix) {
	// "{}" protects a text that begins with a brace.
	text := strings.TrimPrefix(string(s.Attr("UnicodeString")), "{}")
	indices := string(s.Attr("Indices"))
	if text == "" {
		if indices != "" {
			p.Damage("Some of its text is stored as shapes, without the characters that they show.")
		}
		return
	}
	size := number(s.Attr("FontRenderingEmSize"))
	x := number(s.Attr("OriginX"))
	y := number(s.Attr("OriginY"))
	width, exact := p.fontNamed(resolve(p.name, s.Attr("FontUri"))).width(text, indices)
	if s.Int("BidiLevel", 0)%2 == 1 {
		size = -size
	}
	transform = transform.after(s.Attr("RenderTransform"))
	transform = innerTransform(s, transform, s.Depth+2)

	start := transform.apply(x, y)
	p.separate(start, transform.apply(x+size, y))
	p.Text.Text([]byte(text))
	p.end = transform.apply(x+width*size, y)
	p.exact = exact
	p.endsInSpace = strings.HasSuffix(text, " ")
}

// separate ends the word or the line before a run. The run begins at start, and oneEm lies one font size along it.
func (p *page) separate(start, oneEm point) {
	em := point{x: oneEm.x - start.x, y: oneEm.y - start.y}
	step := point{x: start.x - p.end.x, y: start.y - p.end.y}
	square := em.x*em.x + em.y*em.y
	along := (step.x*em.x + step.y*em.y) / square
	across := (step.x*em.y - step.y*em.x) / square
	// A space is about a quarter of the font size. Guessed widths need more room for error.
	wordGap := 0.17
	if !p.exact {
		wordGap = 0.6
	}
	switch {
	case square == 0 || math.Abs(across) > 0.7:
		p.Text.Gap(textwriter.Line)
	case p.endsInSpace:
	case along > wordGap || along < -1.5 && p.exact:
		p.Text.Gap(textwriter.Space)
	}
}
