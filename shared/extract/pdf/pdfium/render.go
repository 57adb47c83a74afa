package pdfium

import (
	"image"
	"math"

	"custody/shared/extract"
)

// Size returns the page's width and height in points, as a viewer shows it.
func (p *Page) Size() (width, height float64) {
	return float64(math.Float32frombits(p.in.call("FPDF_GetPageWidthF", p.handle))),
		float64(math.Float32frombits(p.in.call("FPDF_GetPageHeightF", p.handle)))
}

// Render draws the page and its annotations on white, as a viewer shows them,
// scaled to size. Use gets the rows without padding, as grey levels or, for
// colour, as red, green, blue and an unused byte. It must not call PDFium.
func (p *Page) Render(size image.Point, colour bool, use func(pixels []byte) error) error {
	const (
		formatGrey, formatBGRx                = 1, 3             // FPDFBitmap_*
		annotations, greyscale, reversedOrder = 0x01, 0x08, 0x10 // FPDF_ANNOT, FPDF_GRAYSCALE, FPDF_REVERSE_BYTE_ORDER
	)
	in, width, height := p.in, uint32(size.X), uint32(size.Y)
	format, flags, stride := uint32(formatGrey), uint32(annotations|greyscale), width
	if colour {
		format = formatBGRx
		flags = annotations | reversedOrder
		stride = 4 * width
	}
	pixels := in.malloc(stride * height)
	defer in.call("free", pixels)
	bitmap := in.call("FPDFBitmap_CreateEx", width, height, format, pixels, stride)
	if bitmap == 0 {
		return ErrAborted
	}
	defer in.call("FPDFBitmap_Destroy", bitmap)
	in.call("FPDFBitmap_FillRect", bitmap, 0, 0, width, height, math.MaxUint32)
	in.call("FPDF_RenderPageBitmap", bitmap, p.handle, 0, 0, width, height, 0, flags)
	drawn := in.view(pixels, stride*height)
	if in.err != nil {
		return in.err
	}
	return use(drawn)
}

// A Character is one character of a page's text, placed on its rendering.
type Character = extract.Character

// Turn returns how far a rendering must be turned clockwise for most of the
// page's text to be upright, in degrees.
func (p *Page) Turn() int {
	return 90 * int((8-p.slant()-p.in.count("FPDFPage_GetRotation", p.handle))%4)
}

// slant returns the quarter turns clockwise by which most text is drawn, before
// the page's own rotation.
func (p *Page) slant() (most uint32) {
	var votes [4]int
	count := uint64(p.characters())
	samples := min(count, 256)
	for i := range samples {
		index := uint32(i * count / samples)
		if p.in.call("FPDFText_IsGenerated", p.textPage, index) == 0 {
			angle := float64(math.Float32frombits(p.in.call("FPDFText_GetCharAngle", p.textPage, index)))
			quarter := uint32(int(math.Round(angle/(math.Pi/2))) & 3)
			votes[quarter]++
			if votes[quarter] > votes[most] {
				most = quarter
			}
		}
	}
	return most
}

// Characters returns the page's text, placed on a rendering of this size.
func (p *Page) Characters(size image.Point) []Character {
	// PDFium orders text as it would appear, which reverses the lines of a page
	// that lies on its side. So the text is gathered with the page set upright.
	in := p.in
	if shown, upright := in.count("FPDFPage_GetRotation", p.handle), (4-p.slant())%4; shown != upright {
		p.closeText()
		in.call("FPDFPage_SetRotation", p.handle, upright)
		p.textPage = in.call("FPDFText_LoadPage", p.handle)
		in.call("FPDFPage_SetRotation", p.handle, shown)
	}
	t := p.layer()
	missed := t.missedSpaces
	var characters []Character
	for i, r := range t.runes {
		if len(missed) > 0 && missed[0] == i {
			characters = append(characters, Character{Rune: ' ', Generated: true})
			missed = missed[1:]
		}
		if r != removed {
			characters = append(characters, t.character(i, size))
		}
	}
	return characters
}

func (t *textLayer) character(index int, size image.Point) Character {
	p := t.page
	c := Character{
		Rune:      t.runes[index],
		Generated: p.is("FPDFText_IsGenerated", index),
		Hyphen:    t.runes[index] == Hyphen,
		Unmapped:  p.is("FPDFText_HasUnicodeMapError", index),
	}
	if c.Hyphen {
		c.Rune = '-'
	}
	if c.Generated {
		return c
	}
	glyph, cell := t.glyph(index), t.cell(index)
	if accent, ok := t.accents[index]; ok {
		glyph = glyph.Union(t.glyph(accent))
		cell = cell.Union(t.cell(accent))
	}
	c.Box = p.onDevice(size, glyph)
	if cell != (Box{}) {
		c.Cell = p.onDevice(size, cell)
	}
	return c
}

// onDevice maps a box in page space as Render does, rotation and CropBox included.
func (p *Page) onDevice(size image.Point, box Box) image.Rectangle {
	corner := func(x, y float64) image.Point {
		in := p.in
		copy(in.stack[:], []uint64{
			uint64(p.handle), 0, 0, uint64(size.X), uint64(size.Y), 0,
			math.Float64bits(x), math.Float64bits(y), uint64(in.slots), uint64(in.slots + 4),
		})
		// The arguments are in place already, as two of them are too wide for call.
		in.call("FPDF_PageToDevice")
		return image.Pt(int(int32(in.slot(0))), int(int32(in.slot(1))))
	}
	return image.Rectangle{corner(box.Left, box.Top), corner(box.Right, box.Bottom)}.Canon()
}

func (in *instance) doubleSlot(i uint32) float64 {
	return math.Float64frombits(uint64(in.slot(2*i)) | uint64(in.slot(2*i+1))<<32)
}
