// Package raster turns a PDF, a TIFF or a picture into page images. The
// decoding is a job for an extract.Extractor, so it runs in a helper process
// under that job's limits, and only plain pixels come back.
package raster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/pdf/pdfium"
)

// A page that would pass either bound is drawn at a lower resolution. The
// second is the most that Tesseract takes, with a margin.
const (
	MaxPixels = 40_000_000
	MaxSide   = 32_000
)

// A Character is one character of a PDF page's own text, placed on its Image.
type Character = pdfium.Character

// A Page is one page of a document.
type Page struct {
	// Index counts from 0, and Count is the number of pages in the document.
	Index, Count int
	// Image is the page as a viewer shows it: an *image.Gray or, with
	// Render.Colour, an opaque *image.RGBA. It is the caller's to keep or change.
	// It is nil if the Render passes the page over, or it could not be drawn.
	Image image.Image `json:"-"`
	// DPI is the Image's resolution. Guessed is set if a picture does not give its own.
	DPI     int
	Guessed bool
	// Turn is how far Image must be turned clockwise for a PDF page's own text to
	// be upright, in degrees. It is 0 where there is no such text.
	Turn       int
	Characters []Character
	// Fault is set if the page could not be drawn, or with an Image, not in full.
	Fault *evidence.Fault `json:"-"`
}

// A header is the line of JSON that begins each child. Its pixels follow. The
// first child of a job only gives the Count, to show that the document opened.
type header struct {
	Page
	Size image.Point
}

var errMalformed = &extract.Breakdown{Code: evidence.Crashed, Detail: "The renderer's process sent a malformed page."}

// Pages calls visit for each page that render asks for, in order. The job gives
// the content, name, passwords and the limits of time (a page) and memory. A
// page that kills the helper is visited with its Fault, and the rest follow.
// Each call has a PDFium instance of its own.
//
// The error is visit's, or an *evidence.Fault if the document cannot be opened
// or is found to have lost pages, or else the machine's.
func Pages(ctx context.Context, extractor extract.Extractor, job extract.Job, render extract.Render, visit func(*Page) error) error {
	job.Render, job.Skip = &render, 0
	job.Limits = extract.Limits{Memory: job.Limits.Memory, Time: job.Limits.Time}
	for {
		to := &receiver{visit: visit, colour: render.Colour, next: render.From}
		result, err := extractor.Extract(ctx, job, to)
		breakdown, broke := errors.AsType[*extract.Breakdown](err)
		switch {
		case to.stopped != nil:
			return to.stopped
		case broke && (!to.opened || to.next >= render.End(to.count)):
			return &evidence.Fault{Code: breakdown.Code, Detail: breakdown.Detail}
		case broke:
			fault := &evidence.Fault{Code: breakdown.Code, Detail: breakdown.Detail}
			if err := visit(&Page{Index: to.next, Count: to.count, Fault: fault}); err != nil {
				return err
			}
			render.From = to.next + 1
			if render.From < render.End(to.count) {
				continue
			}
			return nil
		case err != nil:
			return err
		case result.Fault != nil:
			return result.Fault
		case !to.opened || to.next < render.End(to.count):
			return evidence.Crashed.Faultf("The renderer stopped before the last page.")
		}
		return nil
	}
}

// A receiver makes Pages of a job's children. It trusts nothing that it is sent.
type receiver struct {
	visit  func(*Page) error
	colour bool

	opened      bool
	next, count int
	// stopped is visit's error.
	stopped error

	line   []byte
	header *header
	pixels []byte
}

func (r *receiver) Write([]byte) (int, error) { return 0, errMalformed }

func (r *receiver) BeginChild(evidence.Type, extract.Child) (io.Writer, error) {
	r.line, r.header, r.pixels = r.line[:0], nil, nil
	return childWriter{r}, nil
}

type childWriter struct{ *receiver }

func (w childWriter) Write(p []byte) (int, error) {
	const maxHeader = 256 << 20
	rest := p
	if w.header == nil {
		line, after, ended := bytes.Cut(p, []byte("\n"))
		w.line = append(w.line, line...)
		if len(w.line) > maxHeader {
			return 0, errMalformed
		} else if !ended {
			return len(p), nil
		}
		w.header, rest = new(header), after
		if json.Unmarshal(w.line, w.header) != nil || !within(w.header.Size) {
			return 0, errMalformed
		}
		w.pixels = make([]byte, 0, w.header.Size.X*w.header.Size.Y*channels(w.colour))
	}
	if len(rest) > cap(w.pixels)-len(w.pixels) {
		return 0, errMalformed
	}
	w.pixels = append(w.pixels, rest...)
	return len(p), nil
}

func (r *receiver) EndChild(fault *evidence.Fault) error {
	if r.header == nil && fault != nil && r.opened {
		r.header = &header{Page: Page{Index: r.next}}
	}
	switch {
	case r.header == nil || len(r.pixels) < cap(r.pixels) || r.opened && r.header.Index != r.next:
		return errMalformed
	case !r.opened:
		r.opened, r.count = true, r.header.Count
		return nil
	}
	page := &r.header.Page
	page.Count, page.Fault = r.count, fault
	if len(r.pixels) > 0 {
		page.Image = imageOf(r.pixels, r.header.Size, r.colour)
	}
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
