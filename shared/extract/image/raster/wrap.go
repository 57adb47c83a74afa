package raster

import (
	"bytes"
	"fmt"
	"image"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/pdf"
)

// A piece is a part of a picture, still compressed, described as a PDF image.
// PDFium decodes the fax and JPEG variants that Go's libraries do not, and what
// is left of a damaged picture, so such pieces are shown to it as a page.
type piece struct {
	bounds image.Rectangle
	// entries give the colour space, depth and filter, in PDF syntax.
	entries string
	data    []byte
}

// undrawn is the shade under the pieces. PDFium does not say when it fails to
// decode one, but this then shows.
const undrawn = 123

// assemble draws pieces as one picture, reduced if need be. It may return both
// the picture and an error.
func (d *drawing) assemble(own image.Point, pieces []piece) (picture image.Image, err error) {
	file := wrap(own, pieces)
	wrapped, err := extract.NewInput(bytes.NewReader(file), int64(len(file)), "")
	if err != nil {
		return nil, err
	}
	wrapped.Untimed = d.in.Untimed
	doc, err := pdf.Open(d.runtime, wrapped)
	if err != nil {
		return nil, err
	}
	defer doc.Close()
	damaged := evidence.Corrupt.Faultf("The picture's pixels are damaged.")
	page, err := doc.Page(0)
	if err != nil {
		return nil, damaged
	}
	defer page.Close()
	size, _ := fit(float64(own.X), float64(own.Y))
	if page.Render(size, d.Colour, func(pixels []byte) error {
		picture = imageOf(bytes.Clone(pixels), size, d.Colour)
		return nil
	}) != nil {
		return nil, damaged
	}
	for _, p := range pieces {
		part := image.Rect(p.bounds.Min.X*size.X/own.X, p.bounds.Min.Y*size.Y/own.Y, p.bounds.Max.X*size.X/own.X, p.bounds.Max.Y*size.Y/own.Y)
		if isUndrawn(picture, part.Intersect(picture.Bounds())) {
			return picture, damaged
		}
	}
	if doc.BrokenStreams() > 0 {
		return picture, damaged
	}
	return picture, nil
}

func isUndrawn(picture image.Image, part image.Rectangle) bool {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			if red, _, _, _ := picture.At(x, y).RGBA(); red>>8 != undrawn {
				return false
			}
		}
	}
	return !part.Empty()
}

// wrap returns a PDF of one page that shows the pieces, a point to a pixel.
func wrap(size image.Point, pieces []piece) []byte {
	// The catalog, page tree, page and content come before the images.
	const firstImage = 5
	content := fmt.Appendf(nil, "%.4f g 0 0 %d %d re f\n", undrawn/255.0, size.X, size.Y)
	var names []byte
	for i, p := range pieces {
		content = fmt.Appendf(content, "q %d 0 0 %d %d %d cm /I%d Do Q\n", p.bounds.Dx(), p.bounds.Dy(), p.bounds.Min.X, size.Y-p.bounds.Max.Y, i)
		names = fmt.Appendf(names, "/I%d %d 0 R", i, firstImage+i)
	}
	file := []byte("%PDF-1.7\n")
	var offsets []int
	object := func(entries string, stream []byte) {
		offsets = append(offsets, len(file))
		if stream == nil {
			file = fmt.Appendf(file, "%d 0 obj<<%s>>endobj\n", len(offsets), entries)
			return
		}
		file = fmt.Appendf(file, "%d 0 obj<<%s/Length %d>>stream\n", len(offsets), entries, len(stream))
		file = append(append(file, stream...), "\nendstream endobj\n"...)
	}
	object("/Type/Catalog/Pages 2 0 R", nil)
	object("/Type/Pages/Count 1/Kids[3 0 R]", nil)
	object(fmt.Sprintf("/Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Resources<</XObject<<%s>>>>/Contents 4 0 R", size.X, size.Y, names), nil)
	object("", content)
	for _, p := range pieces {
		object(fmt.Sprintf("/Subtype/Image/Width %d/Height %d%s", p.bounds.Dx(), p.bounds.Dy(), p.entries), p.data)
	}
	table := len(file)
	file = fmt.Appendf(file, "xref\n0 %d\n0000000000 65535 f \n", len(offsets)+1)
	for _, offset := range offsets {
		file = fmt.Appendf(file, "%010d 00000 n \n", offset)
	}
	return fmt.Appendf(file, "trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", len(offsets)+1, table)
}
