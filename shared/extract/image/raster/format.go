package raster

import (
	"encoding/json"
	"image"
	"io"
	"math"
	"strconv"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/picture"
	"custody/shared/extract/pdf"
	"custody/shared/extract/pdf/pdfium"
)

// Format returns the helper's side of Pages. It claims every job that has a
// Render and no other, so it comes first among the readers.
func Format() extract.Format {
	runtime, pdfs, pictures := new(pdfium.Runtime), pdf.Format(), picture.Format()
	return extract.Format{
		Name: "raster", Version: 1,
		Sniff: func(in *extract.Input) (evidence.Type, bool) {
			if in.Render == nil {
				return evidence.Type{}, false
			}
			if typ, ok := pictures.Sniff(in); ok {
				return typ, true
			}
			if typ, ok := pdfs.Sniff(in); ok {
				return typ, true
			}
			return evidence.Type{}, true
		},
		Read: func(in *extract.Input, out extract.Output) error {
			d := &drawing{Render: *in.Render, in: in, out: out, runtime: runtime}
			switch typ := out.Meta().Type; {
			case typ.MediaType == "application/pdf":
				return d.pdf()
			case typ.MediaType == "image/tiff":
				return d.tiff()
			case typ.Kind == evidence.Image:
				return d.picture(typ.MediaType)
			}
			return evidence.Unsupported.Faultf("Only a PDF or a picture can be drawn as pages.")
		},
	}
}

// A drawing is one job, in the helper.
type drawing struct {
	extract.Render
	in      *extract.Input
	out     extract.Output
	runtime *pdfium.Runtime
}

// A sink takes a page and its pixels, of which there may be none.
type sink func(page Page, size image.Point, pixels []byte) error

// each reports the count, and then the pages that were asked for. Draw calls
// its sink at most once, and returns the page's Fault.
func (d *drawing) each(count int, draw func(index int, send sink) error) error {
	child := func(index int, draw func(int, sink) error) error {
		return d.out.Child(extract.Child{Locator: strconv.Itoa(index)}, func(w io.Writer) error {
			return draw(index, func(page Page, size image.Point, pixels []byte) error {
				page.Index, page.Count = index, count
				if err := json.NewEncoder(w).Encode(header{page, size}); err != nil {
					return err
				}
				_, err := w.Write(pixels)
				return err
			})
		})
	}
	err := child(-1, func(_ int, send sink) error { return send.nothing() })
	for index := d.From; err == nil && index < d.End(count); index++ {
		err = child(index, draw)
	}
	return err
}

func (send sink) nothing() error { return send(Page{}, image.Point{}, nil) }

// fit returns the size in whole pixels of a page, and the factor by which it was
// reduced to stay within the bounds.
func fit(width, height float64) (size image.Point, factor float64) {
	factor = min(1, math.Sqrt((MaxPixels-2*MaxSide)/(width*height)), MaxSide/max(width, height))
	return image.Pt(max(1, int(math.Round(width*factor))), max(1, int(math.Round(height*factor)))), factor
}
