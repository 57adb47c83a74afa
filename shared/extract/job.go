package extract

import (
	"context"
	"image"
	"io"
	"time"

	"custody/shared/evidence"
)

// An Extractor runs the readers for the pipeline.
type Extractor interface {
	// Extract reads one file, and blocks while no parser is free.
	//
	// The Result holds what was learnt even when the error is not nil. That error
	// is a *Breakdown if the parser failed, the Receiver's own if that failed,
	// and otherwise a failure of this machine that says nothing of the file.
	Extract(ctx context.Context, job Job, to Receiver) (Result, error)
}

// A Job is one file to extract.
type Job struct {
	// The content is the file at Path if that is set, and otherwise Data.
	Path string
	Data []byte

	Name      string
	Declared  string
	Passwords func() ([]string, error)
	// Skip is how many children, from the first, are already stored. They are
	// not reported again, though they count towards Limits.Children.
	Skip int64
	// Off names readers that are switched off. Their files are typed and
	// recorded as unsupported.
	Off    []string
	Limits Limits
}

// A Renderer draws the pages of a PDF or a picture. Package raster is its caller.
type Renderer interface {
	// Render draws one file, and blocks while no parser is free. Of the Job's
	// limits it heeds Memory, and Time, which starts again with each page.
	//
	// The error is an *evidence.Fault if the file cannot be opened or has lost
	// something, a *Breakdown if the parser failed, the PageReceiver's own if
	// that failed, and otherwise a failure of this machine.
	Render(ctx context.Context, job Job, render Render, to PageReceiver) error
}

// A PageReceiver takes the pages of one file in order, on one goroutine.
type PageReceiver interface {
	// Opened comes first, with the number of pages in the document.
	Opened(count int) error
	// BeginPage returns where the page's pixels go: rows without padding, of grey
	// levels or, in colour, of red, green, blue and an unused byte.
	BeginPage(page PageHeader) (io.Writer, error)
	// EndPage completes the page last begun, with its own Fault or nil.
	EndPage(fault *evidence.Fault) error
}

// A PageHeader describes one drawn page. Package raster's Page explains the fields.
type PageHeader struct {
	Index int
	// Size is zero for a page that was passed over or could not be drawn.
	Size       image.Point
	DPI        int
	Guessed    bool
	Turn       int
	Characters []Character
}

// A Character is one character of a PDF page's text, placed on its rendering.
type Character struct {
	Rune rune
	// Box is tight around the glyph. Cell has the font's height and the glyph's
	// advance, so it does not tell one glyph from another of that width. Both
	// are empty if Generated, and may lie off the page.
	Box, Cell image.Rectangle
	// Generated is a space or line end (CR, then LF) that PDFium inferred.
	Generated bool
	// Hyphen is a hyphen at a line's end. Its Rune is '-', and no line end follows.
	Hyphen bool
	// Unmapped means that the font does not say what the glyph is.
	Unmapped bool
}

// A Render says which pages to draw, and how.
type Render struct {
	// From is the first page, counting from 0, and To the one after the last.
	// A To of zero is the document's end.
	From, To int
	// DPI is the resolution of a PDF's pages; zero is 300. A picture keeps its own.
	DPI    int
	Colour bool
	// Characters flattens a PDF's pages and adds their own text, with its boxes.
	Characters bool
	// Unread passes over the pages that do not need OCR. Where only a picture on a
	// page does, the page is drawn without its own text, unless Characters is set.
	Unread bool
	// Pictured passes over a PDF's pages but those that have a picture as well as usable text.
	Pictured bool
}

// End returns the page after the last that is wanted, in a document of count pages.
func (r Render) End(count int) int {
	if r.To > 0 {
		return min(r.To, count)
	}
	return count
}

// Limits bound one Job. Past a count or size, what came out so far is kept and
// the Fault is evidence.Limit. Zero is no limit.
type Limits struct {
	Children int64
	// NoChildren is set at the depth limit: the first child is one too many.
	NoChildren bool
	// Expanded bounds the sum of the sizes of the children not skipped.
	Expanded int64
	Text     int64
	// Memory bounds the parser's process, in bytes.
	Memory int64
	// Time bounds how long the parser may run without finishing a child. Waiting
	// for the Receiver does not count.
	Time time.Duration
}

// A Receiver takes what comes out of a Job, on one goroutine.
type Receiver interface {
	// Write takes the item's text: valid UTF-8 with no NUL.
	io.Writer
	// BeginChild returns where a child's bytes go. Parent is the type of the
	// file being read.
	BeginChild(parent evidence.Type, child Child) (io.Writer, error)
	// EndChild completes the child last begun, with its own Fault or nil. It is
	// not called if the Job ends in the middle of that child.
	EndChild(fault *evidence.Fault) error
}

// A Result is the outcome of a Job.
type Result struct {
	Metadata evidence.Metadata `json:"metadata"`
	// Fault is nil when the file was read in full.
	Fault *evidence.Fault `json:"fault,omitempty"`
}

// A Breakdown is a parser that ran out of time or memory, or crashed. A larger
// machine might do better.
type Breakdown struct {
	// Code is evidence.Timeout or evidence.Crashed.
	Code   evidence.Exception
	Detail string
}

func (b *Breakdown) Error() string { return b.Detail }
