// Package raster turns a PDF, a TIFF or a picture into page images. The
// decoding is a job for an extract.Renderer, so it runs in a helper process
// under that job's limits, and only plain pixels come back.
package raster

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// A page that would pass either bound is drawn at a lower resolution. The
// second is the most that Tesseract takes, with a margin.
const (
	MaxPixels = 40_000_000
	MaxSide   = 32_000
)

// A Character is one character of a PDF page's own text, placed on its Image.
type Character = extract.Character

// A Page is one page of a document.
type Page struct {
	// Index counts from 0, and Count is the number of pages in the document.
	Index, Count int
	// Image is the page as a viewer shows it: an *image.Gray or, with
	// Render.Colour, an opaque *image.RGBA. It is the caller's to keep or change.
	// It is nil if the Render passes the page over, or it could not be drawn.
	Image image.Image
	// DPI is the Image's resolution. Guessed is set if a picture does not give its own.
	DPI     int
	Guessed bool
	// Turn is how far Image must be turned clockwise for a PDF page's own text to
	// be upright, in degrees. It is 0 where there is no such text.
	Turn       int
	Characters []Character
	// Fault is set if the page could not be drawn, or with an Image, not in full.
	Fault *evidence.Fault
}

var errMalformed = &extract.Breakdown{Code: evidence.Crashed, Detail: "The renderer's process sent a malformed page."}

// Pages calls visit for each page that render asks for, in order. The job gives
// the content, name, passwords and the limits of time (a page) and memory. A
// page that kills the helper is visited with its Fault, and the rest follow.
// Each call has a PDFium instance of its own.
//
// The error is visit's, or an *evidence.Fault if the document cannot be opened
// or is found to have lost pages, or else the machine's.
//
// The extractor must also be an extract.Renderer, as those of packages subprocess and readers are.
func Pages(ctx context.Context, extractor extract.Extractor, job extract.Job, render extract.Render, visit func(*Page) error) error {
	renderer, ok := extractor.(extract.Renderer)
	if !ok {
		return fmt.Errorf("a %T cannot draw pages", extractor)
	}
	for {
		to := &receiver{visit: visit, colour: render.Colour, next: render.From}
		err := renderer.Render(ctx, job, render, to)
		finished := to.opened && to.next >= render.End(to.count)
		breakdown, broke := errors.AsType[*extract.Breakdown](err)
		switch {
		case to.stopped != nil:
			return to.stopped
		case err == nil && !finished:
			return evidence.Crashed.Faultf("The renderer stopped before the last page.")
		case !broke:
			return err
		}
		fault := &evidence.Fault{Code: breakdown.Code, Detail: breakdown.Detail}
		if !to.opened || finished {
			return fault
		}
		if err := visit(&Page{Index: to.next, Count: to.count, Fault: fault}); err != nil {
			return err
		}
		render.From = to.next + 1
		if render.From >= render.End(to.count) {
			return nil
		}
	}
}

// A receiver makes Pages of what a Renderer sends. It trusts none of that.
type receiver struct {
	visit  func(*Page) error
	colour bool

	opened      bool
	next, count int
	// stopped is visit's error.
	stopped error

	// header is nil between pages. The capacity of pixels is what it calls for.
	header *extract.PageHeader
	pixels []byte
}

func (r *receiver) Opened(count int) error {
	if r.opened {
		return errMalformed
	}
	r.opened = true
	r.count = count
	return nil
}

func (r *receiver) BeginPage(header extract.PageHeader) (io.Writer, error) {
	if !r.opened || header.Index != r.next || !within(header.Size) {
		return nil, errMalformed
	}
	r.header = &header
	r.pixels = make([]byte, 0, header.Size.X*header.Size.Y*channels(r.colour))
	return r, nil
}

func (r *receiver) Write(p []byte) (int, error) {
	if len(p) > cap(r.pixels)-len(r.pixels) {
		return 0, errMalformed
	}
	r.pixels = append(r.pixels, p...)
	return len(p), nil
}

func (r *receiver) EndPage(fault *evidence.Fault) error {
	header := r.header
	if header == nil || len(r.pixels) < cap(r.pixels) {
		return errMalformed
	}
	page := &Page{
		Index: header.Index, Count: r.count, DPI: header.DPI, Guessed: header.Guessed,
		Turn: header.Turn, Characters: header.Characters, Fault: fault,
	}
	if len(r.pixels) > 0 {
		page.Image = imageOf(r.pixels, header.Size, r.colour)
	}
	r.header = nil
	r.pixels = nil
	r.next++
	r.stopped = r.visit(page)
	return r.stopped
}

func imageOf(pixels []byte, size image.Point, colour bool) image.Image {
	if !colour {
		return &image.Gray{Pix: pixels, Stride: size.X, Rect: image.Rectangle{Max: size}}
	}
	for alpha := 3; alpha < len(pixels); alpha += 4 {
		pixels[alpha] = 0xff
	}
	return &image.RGBA{Pix: pixels, Stride: 4 * size.X, Rect: image.Rectangle{Max: size}}
}

func channels(colour bool) int {
	if colour {
		return 4
	}
	return 1
}

func within(size image.Point) bool {
	return min(size.X, size.Y) >= 0 && max(size.X, size.Y) <= MaxSide && size.X*size.Y <= MaxPixels
}
