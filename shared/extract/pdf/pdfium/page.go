package pdfium

import "math"

// A Page is a loaded page. Only one of a Document is open at a time.
type Page struct {
	doc              *Document
	in               *instance
	index            uint32
	handle, textPage uint32
	// flat is the flattened copy, if there is one.
	flat uint32
}

// Page loads a page, counting from 0. It begins with a Refresh.
func (d *Document) Page(index int) (*Page, error) {
	if err := d.Refresh(); err != nil {
		return nil, err
	}
	p := &Page{doc: d, in: d.in, index: uint32(index)}
	p.handle = d.in.call("FPDF_LoadPage", d.handle, p.index)
	if p.handle == 0 {
		return nil, ErrDamaged
	}
	if d.base == 0 {
		d.base = d.in.module.Memory().Size()
	}
	return p, nil
}

// Close frees the page.
func (p *Page) Close() {
	p.closeText()
	p.in.call("FPDF_ClosePage", p.handle)
	if p.flat != 0 {
		p.in.call("FPDF_ClosePage", p.flat)
	}
	p.handle, p.flat = 0, 0
}

// Flatten turns what the annotations draw into page content, and drops them.
//
// PDFium's flattening forgets the size and the resources that a page inherits,
// and with them its fonts and pictures. So the page stays as it was loaded, and
// takes from the flattened one only the form that holds the annotations.
func (p *Page) Flatten() error {
	const normalDisplay, success = 0, 1 // FLAT_NORMALDISPLAY, FLATTEN_SUCCESS
	in := p.in
	if in.count("FPDFPage_GetAnnotCount", p.handle) == 0 {
		return in.err
	}
	if in.call("FPDF_GetPageBoundingBox", p.handle, in.slots) != 0 {
		left, top, right, bottom := in.slot(0), in.slot(1), in.slot(2), in.slot(3)
		in.call("FPDFPage_SetMediaBox", p.handle, left, bottom, right, top)
		in.call("FPDFPage_SetCropBox", p.handle, left, bottom, right, top)
	}
	if in.call("FPDFPage_Flatten", p.handle, normalDisplay) != success {
		return in.err
	}
	p.flat = in.call("FPDF_LoadPage", p.doc.handle, p.index)
	if p.flat == 0 {
		return ErrDamaged
	}
	p.closeText()
	form := in.call("FPDFPage_GetObject", p.flat, in.count("FPDFPage_CountObjects", p.flat)-1)
	if in.call("FPDFPageObj_GetType", form) == objectForm && in.call("FPDFPage_RemoveObject", p.flat, form) != 0 {
		in.call("FPDFPage_InsertObject", p.handle, form)
	}
	return in.err
}

func (p *Page) closeText() {
	if p.textPage != 0 {
		p.in.call("FPDFText_ClosePage", p.textPage)
		p.textPage = 0
	}
}

func (p *Page) characters() uint32 {
	if p.textPage == 0 {
		p.textPage = p.in.call("FPDFText_LoadPage", p.handle)
	}
	return p.in.count("FPDFText_CountChars", p.textPage)
}

// Text returns the page's text in UTF-8, for the caller to use or change until
// the Document's next call of Text. Lines end in CR LF, and a hyphen that
// divides a word between lines is U+FFFE or U+0002, with no line end after it.
func (p *Page) Text() []byte {
	units, missed := p.spaced()
	text, from := p.doc.text[:0], uint32(0)
	for _, before := range missed {
		text, from = append(appendUTF16(text, units[2*from:2*before]), ' '), before
	}
	p.doc.text = appendUTF16(text, units[2*from:])
	return p.doc.text
}

// Unmapped estimates the share of the page's characters whose font does not say
// what they mean. For those, Text holds the font's own codes.
func (p *Page) Unmapped() float64 {
	count := uint64(p.characters())
	samples, unmapped := min(count, 32), 0.0
	for i := range samples {
		if p.in.call("FPDFText_HasUnicodeMapError", p.textPage, uint32((2*i+1)*count/(2*samples))) == 1 {
			unmapped++
		}
	}
	return unmapped / float64(max(samples, 1))
}

// Marks says what a page draws.
type Marks struct {
	// Pictures is the sum of the pictures' areas, as a share of the page's.
	Pictures float64
	// Segments counts the lines and curves of all paths, and Texts the runs of text.
	Segments, Texts int
}

// The types of page object, from fpdf_edit.h.
const (
	objectText  = 1
	objectPath  = 2
	objectImage = 3
	objectForm  = 5
)

// Marks surveys the page's content, at the cost of a few calls for each object.
func (p *Page) Marks() Marks {
	var marks Marks
	width, height := p.Size()
	for i := range p.in.count("FPDFPage_CountObjects", p.handle) {
		p.in.survey(&marks, p.in.call("FPDFPage_GetObject", p.handle, i), 1/max(width*height, 1))
	}
	return marks
}

// survey adds an object to marks. Scale turns its areas into shares of the
// page. PDFium bounds how deep forms nest.
func (in *instance) survey(marks *Marks, object uint32, scale float64) {
	switch in.call("FPDFPageObj_GetType", object) {
	case objectText:
		marks.Texts++
	case objectPath:
		marks.Segments += int(in.count("FPDFPath_CountSegments", object))
	case objectImage:
		// A picture is the unit square under its matrix.
		marks.Pictures += scale * in.magnification(object)
	case objectForm:
		scale *= in.magnification(object)
		for i := range in.count("FPDFFormObj_CountObjects", object) {
			in.survey(marks, in.call("FPDFFormObj_GetObject", object, i), scale)
		}
	}
}

// magnification returns the factor by which an object's matrix multiplies areas.
func (in *instance) magnification(object uint32) float64 {
	if in.call("FPDFPageObj_GetMatrix", object, in.slots) == 0 {
		return 1
	}
	a, b, c, d := in.floatSlot(0), in.floatSlot(1), in.floatSlot(2), in.floatSlot(3)
	// The conversions forbid a fused multiply-add, which only some CPUs have.
	return math.Abs(float64(a*d) - float64(b*c))
}
