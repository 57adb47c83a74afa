package pdfium

// A Page is a loaded page. Only one of a Document is open at a time.
type Page struct {
	doc              *Document
	in               *instance
	index            uint32
	handle, textPage uint32
	// flat is the flattened copy, if there is one.
	flat uint32
	// survey and text are nil until they are needed, and again once the page changes.
	survey *survey
	text   *textLayer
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
	p.survey = nil
	form := in.call("FPDFPage_GetObject", p.flat, in.count("FPDFPage_CountObjects", p.flat)-1)
	if in.call("FPDFPageObj_GetType", form) == objectForm && in.call("FPDFPage_RemoveObject", p.flat, form) != 0 {
		in.call("FPDFPage_InsertObject", p.handle, form)
	}
	return in.err
}

// Bounds returns the part of page space that a viewer shows.
func (p *Page) Bounds() Box {
	in := p.in
	if in.call("FPDF_GetPageBoundingBox", p.handle, in.slots) == 0 {
		return Box{}
	}
	return Box{Left: in.floatSlot(0), Top: in.floatSlot(1), Right: in.floatSlot(2), Bottom: in.floatSlot(3)}
}

// Sideways reports whether a viewer shows page space turned by a quarter, either way.
func (p *Page) Sideways() bool { return p.in.count("FPDFPage_GetRotation", p.handle)%2 == 1 }
