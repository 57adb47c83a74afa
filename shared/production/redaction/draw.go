package redaction

import (
	"context"
	"fmt"
	"image"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/raster"
	"custody/shared/pipeline"
	"custody/shared/production/locate"
	"custody/shared/production/pageimage"
)

const (
	// maxPages refuses what is surely a table of data and not a document to be read.
	maxPages = 20_000
	// A batch is stored, as a checkpoint, when it has this many pages or bytes.
	batchPages, batchBytes = 50, 8 << 20
)

// A drawer is one attempt at one Imaging.
type drawer struct {
	*pipeline.Attempt
	imaging  *Imaging
	renderer extract.Extractor
	item     *evidence.Record
	source   *source

	batch []*pageimage.Page
	bytes int
}

func runImaging(ctx context.Context, a *pipeline.Attempt, renderer extract.Extractor) error {
	imaging, err := imagingOf(a.Row)
	if err != nil {
		return err
	}
	d := &drawer{Attempt: a, imaging: imaging, renderer: renderer}
	event := EventImaged
	imaging.State = Published
	if err := d.drawAll(ctx); isFinal(err) {
		event = EventImagingFailed
		imaging.State, imaging.Detail = Failed, err.Error()
		imaging.Lacking = isLacking(err)
	} else if err != nil {
		return err
	}
	return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Work.Finish()
		return &ledger.Event{Type: event, Detail: imaging.Detail}, imaging.write(row)
	})
}

func (d *drawer) drawAll(ctx context.Context) (err error) {
	if d.item, err = loadCurrent(ctx, d.Attempt, d.imaging.Item, d.imaging.Source); err != nil {
		return err
	}
	if d.source, err = openSource(ctx, d.Attempt, d.item, d.imaging.Layout); err != nil {
		return err
	}
	defer d.source.close()
	defer d.Time("draw")()
	if d.item.Kind == evidence.Image {
		// A picture cannot be drawn smaller, so a preview would save nothing.
		err = d.draw(ctx, extract.Render{From: d.imaging.Drawn, Colour: true})
	} else {
		err = d.drawPDF(ctx)
	}
	if err != nil {
		return err
	}
	return d.storeBatch(ctx)
}

// drawPDF previews some pages to learn which have colour, and then draws them.
// Grey pages have a quarter of the bytes, and most pages are grey.
func (d *drawer) drawPDF(ctx context.Context) error {
	const previewDPI = 40
	for from := d.imaging.Drawn; from == 0 || from < d.imaging.Pages; {
		var coloured []bool
		preview := extract.Render{From: from, To: from + batchPages, DPI: previewDPI, Colour: true}
		err := raster.Pages(ctx, d.renderer, d.source.job, preview, func(page *raster.Page) error {
			pixels, ok := page.Image.(*image.RGBA)
			coloured = append(coloured, ok && pageimage.HasColour(pixels))
			return d.check(page)
		})
		if err != nil {
			return err
		}
		if len(coloured) == 0 {
			return evidence.Crashed.Faultf("The document had fewer pages when it was drawn again.")
		}
		for len(coloured) > 0 {
			run := 1
			for run < len(coloured) && coloured[run] == coloured[0] {
				run++
			}
			if err := d.draw(ctx, extract.Render{From: from, To: from + run, DPI: dpi, Colour: coloured[0], Characters: true}); err != nil {
				return err
			}
			from += run
			coloured = coloured[run:]
		}
	}
	return nil
}

func (d *drawer) check(page *raster.Page) error {
	switch {
	case page.Fault != nil:
		return page.Fault.Code.Faultf("Page %d cannot be drawn. %s", page.Index+1, page.Fault.Detail)
	case page.Count > maxPages:
		return evidence.Limit.Faultf("It has more than the %d pages that can be drawn.", maxPages)
	case d.imaging.Pages != 0 && page.Count != d.imaging.Pages:
		return evidence.Crashed.Faultf("The document had another number of pages when it was drawn again.")
	}
	d.imaging.Pages = page.Count
	return nil
}

func (d *drawer) draw(ctx context.Context, render extract.Render) error {
	return raster.Pages(ctx, d.renderer, d.source.job, render, func(page *raster.Page) error {
		if err := d.check(page); err != nil {
			return err
		}
		if locate.LacksFont(page.Characters) {
			return evidence.Unsupported.Faultf("Page %d has text in a font that the file does not include, which would be blank.", page.Index+1)
		}
		if d.source.converted != nil && locate.HasEmptyBoxes(page.Characters) {
			return errNoFont(page)
		}
		encoded, err := pageimage.Encode(page.Image, d.resolution(page), d.imaging.Images)
		if err != nil {
			return fmt.Errorf("compressing page %d: %w", page.Index+1, err)
		}
		if d.imaging.Images == pageimage.PDF {
			encoded.Lines = locate.Words(page.Characters)
		}
		d.batch = append(d.batch, encoded)
		d.bytes += len(encoded.Data)
		if len(d.batch) < batchPages && d.bytes < batchBytes || page.Index == page.Count-1 {
			return nil
		}
		return d.checkpoint(ctx)
	})
}

func errNoFont(page *raster.Page) error {
	return evidence.Unsupported.Faultf("Page %d has letters for which LibreOffice has no font; install one, such as Noto.", page.Index+1)
}

// resolution makes a large picture the size of a sheet of paper, whatever it claims.
// A camera's 72 dpi would give a page so large that its stamp could not be read.
func (d *drawer) resolution(page *raster.Page) int {
	const longestInches, lowest = 17, 72
	size := page.Image.Bounds().Size()
	longest := max(size.X, size.Y)
	if d.item.Kind == evidence.Image && longest > longestInches*page.DPI {
		return max(lowest, longest/11)
	}
	return min(max(lowest, page.DPI), 1200)
}

func (d *drawer) storeBatch(ctx context.Context) error {
	digest, err := Vault{d.Matter.Derived}.keepBatch(ctx, d.batch)
	if err != nil {
		return err
	}
	d.imaging.Batches = append(d.imaging.Batches, digest)
	d.imaging.Drawn += len(d.batch)
	d.batch, d.bytes = nil, 0
	return nil
}

// checkpoint lets a long document take as many turns of a function as it needs.
func (d *drawer) checkpoint(ctx context.Context) error {
	if err := d.storeBatch(ctx); err != nil {
		return err
	}
	saved := *d.imaging
	saved.State = Requested
	return d.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Work.Attempts = 0
		return nil, saved.write(row)
	})
}
