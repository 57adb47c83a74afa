package pdfium

// FillIn composes the appearances of the page's form fields, where the document
// leaves that to the viewer. Without it such fields are drawn empty.
func (p *Page) FillIn() {
	fields := false
	for _, annotation := range p.Annotations() {
		fields = fields || annotation.Subtype == Widget
	}
	if !fields {
		return
	}
	if form := p.doc.formHandle(); form != 0 {
		p.in.call("FORM_OnAfterLoadPage", p.handle, form)
		p.in.call("FORM_OnBeforeClosePage", p.handle, form)
	}
}
