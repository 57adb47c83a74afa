package pdfium

import (
	"bytes"
	"iter"
)

// A Subtype is a kind of annotation (ISO 32000-1, 12.5.6), numbered as in fpdf_annot.h.
type Subtype uint32

// The subtypes that need handling of their own.
const (
	Link           Subtype = 2
	FreeText       Subtype = 3
	Stamp          Subtype = 13
	Popup          Subtype = 16
	FileAttachment Subtype = 17
	Widget         Subtype = 20
	Watermark      Subtype = 24
)

// An Annotation is valid while it is being yielded.
type Annotation struct {
	Subtype Subtype
	doc     *Document
	in      *instance
	handle  uint32
}

// Annotations yields the page's annotations, each with its place in the page's list.
func (p *Page) Annotations() iter.Seq2[int, Annotation] {
	return func(yield func(int, Annotation) bool) {
		for i := range p.in.count("FPDFPage_GetAnnotCount", p.handle) {
			handle := p.in.call("FPDFPage_GetAnnot", p.handle, i)
			// Lists often hold a null where an annotation was deleted.
			if handle == 0 {
				continue
			}
			more := yield(int(i), Annotation{Subtype(p.in.call("FPDFAnnot_GetSubtype", handle)), p.doc, p.in, handle})
			p.in.call("FPDFPage_CloseAnnot", handle)
			if !more {
				return
			}
		}
	}
}

// Entry returns a text entry of the annotation's dictionary, such as "Contents".
func (a Annotation) Entry(key string) string {
	return a.in.text("FPDFAnnot_GetStringValue", a.handle, a.in.cString(key))
}

// Annotation flags (ISO 32000-1, 12.5.3).
const (
	flagHidden = 1 << 1
	flagNoView = 1 << 5
)

// Hidden reports whether a viewer leaves the annotation off the screen.
func (a Annotation) Hidden() bool {
	return a.in.call("FPDFAnnot_GetFlags", a.handle)&(flagHidden|flagNoView) != 0
}

// Undrawn reports whether the annotation is left out of a flattened page too.
func (a Annotation) Undrawn() bool { return a.in.call("FPDFAnnot_GetFlags", a.handle)&flagHidden != 0 }

// Hide keeps the annotation from being drawn or flattened.
func (a Annotation) Hide() { a.in.call("FPDFAnnot_SetFlags", a.handle, flagHidden) }

// Appearance returns the content stream that draws the annotation, decoded as a text string.
func (a Annotation) Appearance() string {
	const normal = 0 // FPDF_ANNOT_APPEARANCEMODE_NORMAL
	return a.in.text("FPDFAnnot_GetAP", a.handle, normal)
}

// Marks says what the annotation's appearance draws. Pictures is an area in its own units.
func (a Annotation) Marks() Marks {
	s := survey{in: a.in}
	for i := range a.in.count("FPDFAnnot_GetObjectCount", a.handle) {
		s.add(a.in.call("FPDFAnnot_GetObject", a.handle, i), matrix{a: 1, d: 1})
	}
	return s.marks
}

// URI returns where a Link leads, if that is outside the document.
func (a Annotation) URI() string {
	action := a.in.call("FPDFLink_GetAction", a.in.call("FPDFAnnot_GetLink", a.handle))
	if action == 0 {
		return ""
	}
	return string(bytes.TrimRight(a.in.bytes("FPDFAction_GetURIPath", a.doc.handle, action), "\x00"))
}

// Attachment returns the file of a FileAttachment.
func (a Annotation) Attachment() Attachment {
	return Attachment{a.doc, a.in.call("FPDFAnnot_GetFileAttachment", a.handle)}
}

// Field returns the name of a Widget's form field and what was entered or chosen in it.
func (a Annotation) Field() (name string, values []string) {
	const checkBox, radioButton, comboBox, listBox = 2, 3, 4, 5 // FPDF_FORMFIELD_*
	in, form := a.in, a.doc.formHandle()
	value := in.text("FPDFAnnot_GetFormFieldValue", form, a.handle)
	switch int32(in.call("FPDFAnnot_GetFormFieldType", form, a.handle)) {
	case -1:
		// The widget is not listed in the document's form.
		name, value = a.Entry("T"), a.Entry("V")
	case checkBox, radioButton:
		if in.call("FPDFAnnot_IsChecked", form, a.handle) == 0 {
			return "", nil
		}
	case comboBox, listBox:
		for i := range in.count("FPDFAnnot_GetOptionCount", form, a.handle) {
			if in.call("FPDFAnnot_IsOptionSelected", form, a.handle, i) != 0 {
				values = append(values, in.text("FPDFAnnot_GetOptionLabel", form, a.handle, i))
			}
		}
	}
	if values == nil && value != "" {
		values = []string{value}
	}
	for _, getter := range [...]string{"FPDFAnnot_GetFormFieldAlternateName", "FPDFAnnot_GetFormFieldName"} {
		if name == "" && values != nil {
			name = in.text(getter, form, a.handle)
		}
	}
	return name, values
}

func (d *Document) formHandle() uint32 {
	if d.form == 0 {
		// An FPDF_FORMFILLINFO of version 1, with no callbacks.
		info := d.in.call("calloc", 1, d.in.call("FPDF_FORMFILLINFO_Size"))
		copy(d.in.view(info, 1), []byte{1})
		d.form = d.in.call("FPDFDOC_InitFormFillEnvironment", d.handle, info)
	}
	return d.form
}
