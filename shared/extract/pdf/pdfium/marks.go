package pdfium

import "math"

// Marks says what a page draws.
type Marks struct {
	// Pictures is the sum of the pictures' areas, as a share of the page's.
	Pictures float64
	// Segments counts the lines and curves of all paths, and Texts the runs of text.
	Segments, Texts int
	// InvisibleText is set if some text is not painted, as that over a scan is not.
	InvisibleText bool
	// Images and Shapes are the pictures and the filled paths, in drawing order.
	Images []Image
	Shapes []Shape
}

// An Image is a picture on a page.
type Image struct {
	Box
	Pixels int64
}

// A Shape is a filled path.
type Shape struct {
	Box
	Segments int
}

// The types of page object and of text rendering, from fpdf_edit.h and fpdfview.h.
const (
	objectText  = 1
	objectPath  = 2
	objectImage = 3
	objectForm  = 5

	textStroked   = 1
	textInvisible = 3
)

// A survey is one walk over the objects of a page or an annotation.
type survey struct {
	in    *instance
	marks Marks
	// texts are the text objects that are painted.
	texts []uint32
}

// Marks surveys the page's content, once, at the cost of a few calls for each object.
func (p *Page) Marks() Marks {
	if p.survey == nil {
		p.survey = &survey{in: p.in}
		for i := range p.in.count("FPDFPage_CountObjects", p.handle) {
			p.survey.add(p.in.call("FPDFPage_GetObject", p.handle, i), matrix{a: 1, d: 1})
		}
		width, height := p.Size()
		p.survey.marks.Pictures /= max(width*height, 1)
	}
	return p.survey.marks
}

// HideText leaves the page's text out of later renderings.
func (p *Page) HideText() {
	p.Marks()
	for _, object := range p.survey.texts {
		// Text of a higher mode also clips what follows it, and must go on doing so.
		if p.in.call("FPDFTextObj_GetTextRenderMode", object) < textInvisible {
			p.in.call("FPDFPageObj_SetIsActive", object, 0)
		}
	}
}

// add surveys an object, whose space toPage maps to the page's. PDFium bounds how deep forms nest.
func (s *survey) add(object uint32, toPage matrix) {
	in := s.in
	switch in.call("FPDFPageObj_GetType", object) {
	case objectText:
		s.addText(object)
	case objectPath:
		segments := int(in.count("FPDFPath_CountSegments", object))
		s.marks.Segments += segments
		if in.call("FPDFPath_GetDrawMode", object, in.slots, in.slots+4) != 0 && in.slot(0) != 0 {
			s.marks.Shapes = append(s.marks.Shapes, Shape{toPage.box(s.bounds(object)), segments})
		}
	case objectImage:
		// A picture is the unit square under its matrix.
		placed := s.matrix(object).then(toPage)
		s.marks.Pictures += placed.magnification()
		image := Image{Box: placed.box(Box{Right: 1, Top: 1})}
		if in.call("FPDFImageObj_GetImagePixelSize", object, in.slots, in.slots+4) != 0 {
			image.Pixels = int64(in.slot(0)) * int64(in.slot(1))
		}
		s.marks.Images = append(s.marks.Images, image)
	case objectForm:
		inner := s.matrix(object).then(toPage)
		for i := range in.count("FPDFFormObj_CountObjects", object) {
			s.add(in.call("FPDFFormObj_GetObject", object, i), inner)
		}
	}
}

func (s *survey) addText(object uint32) {
	// PDFium passes over a text object that is narrower than this.
	const leastWidth = 0.01
	in := s.in
	s.marks.Texts++
	mode := in.call("FPDFTextObj_GetTextRenderMode", object)
	if mode == textInvisible {
		s.marks.InvisibleText = true
	} else {
		s.texts = append(s.texts, object)
	}
	if s.bounds(object).Width() < leastWidth && lacksGlyphs(in, in.call("FPDFTextObj_GetFont", object)) {
		s.widen(object, mode)
	}
}

// lacksGlyphs reports whether a font is left to the viewer, and is not one that
// PDFium's own Latin fonts stand in for. In those, only a space has no width.
func lacksGlyphs(in *instance, font uint32) bool {
	if in.call("FPDFFont_GetIsEmbedded", font) != 0 {
		return false
	}
	// A font for Chinese, Japanese or Korean gives an ideograph about a full em.
	// So does any other composite font, by default.
	const ideograph, leastWidth = '一', 0.9
	found := in.call("FPDFFont_GetGlyphWidth", font, ideograph, math.Float32bits(1), in.slots) != 0
	// In vertical writing the advance is downwards, and so negative.
	return found && math.Abs(in.floatSlot(0)) >= leastWidth
}

// widen gives a text object that has no glyphs the size of its characters.
//
// PDFium has no fonts for Chinese, Japanese or Korean. Where the file has none
// either, a single character or a vertical line measures nothing across, and is
// dropped. An object's bounds include its stroke, and are only worked out when
// it is moved. So it is given a stroke, moved by nothing, and put back as it was.
func (s *survey) widen(object, mode uint32) {
	const strokeInEms = 0.45
	in := s.in
	in.call("FPDFTextObj_GetFontSize", object, in.slots)
	size := math.Abs(in.floatSlot(0))
	em := size * math.Sqrt(s.matrix(object).magnification())
	in.call("FPDFPageObj_GetStrokeWidth", object, in.slots)
	stroke := in.slot(0)

	in.call("FPDFTextObj_SetTextRenderMode", object, textStroked)
	in.call("FPDFPageObj_SetStrokeWidth", object, math.Float32bits(float32(strokeInEms*em)))
	for i, value := range [...]float32{1, 0, 0, 1, 0, 0} {
		in.module.Memory().WriteFloat32Le(in.slots+4*uint32(i), value)
	}
	in.call("FPDFPageObj_TransformF", object, in.slots)
	in.call("FPDFPageObj_SetStrokeWidth", object, stroke)
	in.call("FPDFTextObj_SetTextRenderMode", object, mode)
}

func (s *survey) bounds(object uint32) Box {
	in := s.in
	if in.call("FPDFPageObj_GetBounds", object, in.slots, in.slots+4, in.slots+8, in.slots+12) == 0 {
		return Box{}
	}
	return Box{Left: in.floatSlot(0), Bottom: in.floatSlot(1), Right: in.floatSlot(2), Top: in.floatSlot(3)}
}

func (s *survey) matrix(object uint32) matrix {
	if s.in.call("FPDFPageObj_GetMatrix", object, s.in.slots) == 0 {
		return matrix{a: 1, d: 1}
	}
	return s.in.matrixSlots()
}
