package raster

import (
	"cmp"
	"image"
	"math"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/picture"
	"custody/shared/extract/pdf"
	"custody/shared/extract/pdf/pdfium"
)

// Name switches rendering off when it is listed in a Job's Off.
const Name = "raster"

// A Painter is the helper process's side of Pages. The zero value is ready.
type Painter struct{ runtime pdfium.Runtime }

// Paint draws a file's pages. Its error is a Fault, a Breakdown or the receiver's own.
func (p *Painter) Paint(in *extract.Input, render extract.Render, to extract.PageReceiver) error {
	d := &drawing{Render: render, in: in, to: to, runtime: &p.runtime}
	var err error
	if typ, ok := picture.Sniff(in); ok {
		err = d.image(typ.MediaType)
	} else if _, ok := pdf.Sniff(in); ok {
		err = d.pdf()
	} else {
		err = evidence.Unsupported.Faultf("Only a PDF or a picture can be drawn as pages.")
	}
	if err != nil && d.refused == nil && evidence.FaultOf(err) == nil {
		return &extract.Breakdown{Code: evidence.Crashed, Detail: evidence.CleanText("The renderer failed (" + err.Error() + ").")}
	}
	return cmp.Or(d.refused, err)
}

// A drawing is one job, in the helper.
type drawing struct {
	extract.Render
	in      *extract.Input
	to      extract.PageReceiver
	runtime *pdfium.Runtime
	// refused is the receiver's first error.
	refused error
}

// A sink takes a page and its pixels.
type sink func(page extract.PageHeader, pixels []byte) error

// each reports the count, and then the pages that were asked for. Draw calls its
// sink once, or not at all if it has nothing to show, and returns the page's Fault.
func (d *drawing) each(count int, draw func(index int, send sink) error) error {
	d.refused = d.to.Opened(count)
	for index := d.From; d.refused == nil && index < d.End(count); index++ {
		sent := false
		send := func(page extract.PageHeader, pixels []byte) error {
			sent = true
			page.Index = index
			d.refused = d.send(page, pixels)
			return d.refused
		}
		err := draw(index, send)
		drawn := sent
		if !drawn {
			_ = send(extract.PageHeader{}, nil) // The error is kept in d.refused.
		}
		if d.refused == nil {
			d.refused = d.to.EndPage(pageFault(err, drawn))
		}
	}
	return d.refused
}

// pageFault returns the Fault to record for a page, given whether any of it was drawn.
func pageFault(err error, drawn bool) *evidence.Fault {
	if err == nil {
		return nil
	}
	fault := cmp.Or(evidence.FaultOf(err), &evidence.Fault{Code: evidence.Corrupt, Detail: "The page could not be drawn."})
	code := fault.Code
	if code == evidence.Corrupt && drawn {
		code = evidence.Partial
	}
	return &evidence.Fault{Code: code, Detail: evidence.CleanText(fault.Detail)}
}

func (d *drawing) send(page extract.PageHeader, pixels []byte) error {
	w, err := d.to.BeginPage(page)
	if err == nil {
		_, err = w.Write(pixels)
	}
	return err
}

// fit returns the size in whole pixels of a page, and the factor by which it was
// reduced to stay within the bounds.
func fit(width, height float64) (size image.Point, factor float64) {
	factor = min(1, math.Sqrt((MaxPixels-2*MaxSide)/(width*height)), MaxSide/max(width, height))
	return image.Pt(max(1, int(math.Round(width*factor))), max(1, int(math.Round(height*factor)))), factor
}
