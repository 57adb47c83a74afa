package raster

import (
	"cmp"
	"image"
	"math"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/pdf"
	"custody/shared/extract/pdf/pdfium"
)

const pointsPerInch, defaultDPI = 72, 300

func (d *drawing) pdf() error {
	doc, err := pdf.Open(d.runtime, d.in)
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
	if d.Unread || d.Pictured {
		unread, err := pdf.UnreadOn(page)
		if err != nil {
			return err
		}
		// This share of a page is about one word.
		const somePicture = 0.0005
		switch {
		case d.Unread && unread == pdf.NothingUnread:
			return nil
		case d.Pictured && (unread == pdf.AllUnread || page.Marks().Pictures < somePicture):
			return nil
		case d.Unread && unread == pdf.PartUnread && !d.Characters:
			// The page's own text is sound. OCR would spend most of its time on
			// it, and add a second copy of each line that it misread.
			page.HideText()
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
	drawn := extract.PageHeader{Size: size, DPI: max(1, int(math.Round(dpi*factor))), Turn: page.Turn()}
	if d.Characters {
		drawn.Characters = page.Characters(size)
	}
	return page.Render(size, d.Colour, func(pixels []byte) error { return send(drawn, pixels) })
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
