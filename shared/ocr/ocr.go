// Package ocr is the work of the OCR lane: it recognises the pages that gave no
// text, and merges their words into the item's text.
package ocr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/raster"
	"custody/shared/ocr/tesseract"
	"custody/shared/pipeline"
)

// Stage returns the lane's stage. Renderer draws the pages, and should have
// helpers of its own: each is held for as long as its document takes.
func Stage(renderer extract.Extractor) pipeline.Stage {
	return (&lane{renderer: renderer}).stage
}

type lane struct {
	renderer extract.Extractor

	mu        sync.Mutex
	languages []string
	engine    *recogniser
}

// find keeps the engine last found. What is missing is looked for again each time.
func (l *lane) find(ctx context.Context, languages []string, scratch string) (_ *recogniser, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.engine == nil || !slices.Equal(l.languages, languages) {
		l.languages = languages
		l.engine, err = newRecogniser(ctx, languages, scratch)
	}
	return l.engine, err
}

func (l *lane) stage(ctx context.Context, a *pipeline.Attempt) error {
	engine, err := l.find(ctx, a.Settings.OCRLanguages, a.Matter.Scratch)
	if missing, ok := errors.AsType[*tesseract.Missing](err); ok {
		return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
			pipeline.Conclude(row, &evidence.Fault{Code: evidence.NeedsOCR, Detail: missing.Detail})
			return &ledger.Event{Type: ledger.Committed}, nil
		})
	} else if err != nil {
		return err
	}
	record := a.Row.Item.Record
	content, err := a.Content(ctx, &record)
	if err != nil {
		return err
	}
	defer content.Close()
	d := &document{attempt: a, engine: engine, progress: a.Row.Item.Recognised}
	if d.text, err = openMerge(ctx, a, &record, d.progress); err != nil {
		return err
	}
	defer d.text.close()

	job := extract.Job{
		Name: record.Name, Off: a.Settings.ReadersOff,
		Passwords: func() ([]string, error) { return a.Passwords(ctx) },
		Limits:    extract.Limits{Memory: a.Settings.ParserMemory, Time: a.Settings.OCRPageTime},
	}
	job.Path, job.Data = content.Location()
	first := d.progress.Next
	stop := a.Time("ocr")
	err = raster.Pages(ctx, l.renderer, job, extract.Render{From: first, Unread: true}, func(page *raster.Page) error {
		return d.page(ctx, page)
	})
	stop()
	switch {
	case ctx.Err() != nil && d.progress.Next > first:
		return d.handOn(ctx)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil && evidence.FaultOf(err) == nil:
		return err
	}
	return d.commit(ctx, evidence.FaultOf(err))
}

// A document is one attempt's work on one item.
type document struct {
	attempt  *pipeline.Attempt
	engine   *recogniser
	text     *merge
	progress ledger.OCRProgress
}

// page either does the whole of a page or changes nothing.
func (d *document) page(ctx context.Context, page *raster.Page) error {
	result, fault, err := d.recognise(ctx, page)
	if err != nil {
		return err
	}
	p := &d.progress
	d.text.page(result)
	p.Next++
	if result != nil {
		p.Read++
		for word := range result.Words() {
			p.Words++
			p.Confidence += int64(word.Confidence)
		}
	}
	if fault != nil {
		p.Failed++
		// A page that was lost matters more than one that was misread.
		if p.Failed == 1 || p.Fault.Code == evidence.NeedsOCR && fault.Code != evidence.NeedsOCR {
			p.Fault = *fault
			p.FaultPage = p.Next
		}
	}
	if limit := d.attempt.Settings.MaxText; d.text.size() > limit {
		return evidence.Limit.Faultf("OCR stopped after page %d, at the limit of %d bytes of text.", p.Next, limit)
	}
	// Each checkpoint stores all the text so far, so they grow further apart.
	saved := d.attempt.Row.Item.Recognised
	if done, before := p.Read+p.Failed, saved.Read+saved.Failed; done >= before+max(4, before/4) && p.Next < page.Count {
		return d.checkpoint(ctx, func(*ledger.Row) (*ledger.Event, error) { return nil, nil })
	}
	return nil
}

// recognise returns no Result for a page that was passed over or could not be read.
func (d *document) recognise(ctx context.Context, page *raster.Page) (*tesseract.Result, *evidence.Fault, error) {
	if page.Image == nil {
		return nil, page.Fault, nil
	}
	options := tesseract.Options{Time: d.attempt.Settings.OCRPageTime, Turn: page.Turn}
	if !page.Guessed {
		options.DPI = page.DPI
	}
	result, err := d.engine.read(ctx, d.attempt.Matter.Derived, page.Image, options)
	if fault := evidence.FaultOf(err); fault != nil {
		return nil, fault, nil
	}
	if err == nil && page.Fault == nil && result.Noise() {
		// The item stays needs_ocr, so that the usual retry reads it again.
		const detail = "The writing was not recognised. If it is in another language, add that to ocr.languages and retry; " +
			"otherwise it may be handwriting or a poor scan."
		return result, &evidence.Fault{Code: evidence.NeedsOCR, Detail: detail}, nil
	}
	return result, page.Fault, err
}

// checkpoint stores the text so far, and then the row's record of it.
func (d *document) checkpoint(ctx context.Context, also ledger.Change) (err error) {
	if d.progress.Text, err = d.text.store(ctx); err != nil {
		return err
	}
	return d.attempt.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.Recognised = d.progress
		row.Work.Attempts = 0
		return also(row)
	})
}

// handOn leaves the remaining pages to the next worker, once this one's time is
// up. A new message goes with it, so that a queue never counts progress as failure.
func (d *document) handOn(ctx context.Context) error {
	const grace = 15 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	return d.checkpoint(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Work.Offer(evidence.OCRLane, 0)
		return &ledger.Event{Type: ledger.Waiting, Detail: fmt.Sprintf("The worker stopped after page %d.", d.progress.Next)}, nil
	})
}

// commit gives the item its outcome. Whole is what stopped the document as a whole, if anything did.
func (d *document) commit(ctx context.Context, whole *evidence.Fault) (err error) {
	d.text.rest()
	text := d.attempt.Row.Item.Record.TextSHA256
	if d.text.visible {
		if text, err = d.text.store(ctx); err != nil {
			return err
		}
	} else if d.text.err != nil {
		return d.text.err
	}
	p, fault := d.progress, d.outcome(whole)
	return d.attempt.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		record := &row.Item.Record
		record.TextSHA256 = text
		record.OCR = p.Read > 0
		if p.Words > 0 {
			record.OCRConfidence = new((p.Confidence + p.Words/2) / p.Words)
		}
		pipeline.Conclude(row, fault)
		return &ledger.Event{Type: ledger.Committed}, nil
	})
}

func (d *document) outcome(whole *evidence.Fault) *evidence.Fault {
	p := d.progress
	var fault evidence.Fault
	switch {
	// Partial is damage to a picture's metadata, which matters less than a page that failed.
	case whole != nil && (whole.Code != evidence.Partial || p.Failed == 0):
		fault = *whole
	case p.Failed > 0:
		others := ""
		if p.Failed > 1 {
			others = fmt.Sprintf(" and %d more", p.Failed-1)
		}
		why := strings.Replace(p.Fault.Detail, "The ", "the ", 1)
		fault = evidence.Fault{Code: p.Fault.Code, Detail: fmt.Sprintf("OCR could not read all of page %d%s: %s", p.FaultPage, others, why)}
	case p.Read == 0:
		// Only a reader and a renderer of different versions could disagree so.
		fault = evidence.Fault{Code: evidence.NeedsOCR, Detail: "It was sent for OCR, but no page was found to need it."}
	default:
		return nil
	}
	switch {
	case fault.Code == evidence.Unsupported:
		fault.Code = evidence.NeedsOCR
	case fault.Code == evidence.Corrupt && d.text.visible:
		fault.Code = evidence.Partial
	}
	return &fault
}
