package raster

import (
	"cmp"
	"image"
	"io"
	"math"

	"custody/shared/evidence"
	"custody/shared/extract/pdf"
	"custody/shared/extract/pdf/pdfium"
)

const pointsPerInch, defaultDPI = 72, 300

func (d *drawing) open(file io.ReaderAt, size int64) (doc *pdfium.Document, err error) {
	if !d.runtime.Started() {
		d.in.Untimed(func() { err = d.runtime.Start() })
		if err != nil {
			return nil, err
		}
	}
	doc, err = d.runtime.Open(file, size, d.in.Passwords)
	return doc, pdf.FaultOf(err)
}

func (d *drawing) pdf() error {
	doc, err := d.open(d.in, d.in.Size)
	if err != nil {
		return err
	}
	defer doc.Close()
	if doc.Pages() == 0 {
		return evidence.Corrupt.Faultf("The PDF has no pages.")
	}
	return d.each(doc.Pages(), func(index int, send sink) error {
		broken := doc.BrokenStreams()
		if d.pdfPage(doc, index, send) != nil || doc.BrokenStreams() > broken || doc.Err() != nil {
			return evidence.Corrupt.Faultf("The page is damaged.")
		}
		return nil
	})
}

func (d *drawing) pdfPage(doc *pdfium.Document, index int, send sink) error {
	page, err := doc.Page(index)
	if err != nil {
		return err
	}
	defer page.Close()
	if d.Unread {
		if unread, err := pdf.Unread(page); err != nil {
			return err
		} else if !unread {
			return send.nothing()
		}
	}
	if d.Pictured {
		// This share of a page is about one word.
		const somePicture = 0.0005
		if unread, err := pdf.Unread(page); err != nil {
			return err
		} else if unread || page.Marks().Pictures < somePicture {
			return send.nothing()
		}
	}
	if d.Characters {
		if err := flatten(page); err != nil {
			return err
		}
	}
	dpi := float64(cmp.Or(d.DPI, defaultDPI))
	width, height := page.Size()
	size, factor := fit(width*dpi/pointsPerInch, height*dpi/pointsPerInch)
	drawn := Page{DPI: max(1, int(math.Round(dpi*factor))), Turn: page.Turn()}
	if d.Characters {
		drawn.Characters = page.Characters(size)
	}
	return page.Render(size, d.Colour, func(pixels []byte) error { return send(drawn, size, pixels) })
}

// flatten makes the annotations' text part of the page's. PDFium only composes
// a missing appearance when it draws, and would otherwise drop the annotation.
func flatten(page *pdfium.Page) error {
	page.FillIn()
	for _, annotation := range page.Annotations() {
		if annotation.Subtype != pdfium.Link {
			if err := page.Render(image.Pt(1, 1), false, func([]byte) error { return nil }); err != nil {
				return err
			}
			break
		}
	}
	return page.Flatten()
}
