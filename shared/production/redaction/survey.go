package redaction

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/raster"
	"custody/shared/ocr/tesseract"
	"custody/shared/production/locate"
	"custody/shared/production/plan"
)

// survey draws each page, finds its boxes, and commits the plan.
func (w *worker) survey(ctx context.Context, item *evidence.Record) error {
	defer w.Time("plan")()
	source, err := openSource(ctx, w.Attempt, item, w.job.Layout)
	if err != nil {
		return err
	}
	defer source.close()
	if w.job.Speculative && !PoorlyRead(item, w.Settings.ReviewPageConfidence) {
		if clean, err := w.glance(ctx, item, source.job); clean || err != nil {
			return err
		}
	}
	survey := &locate.Survey{Rules: w.rules, Thresholds: thresholds(w.Settings)}
	if source.converted != nil {
		survey.Expect(source.converted.Shown, source.converted.Versions...)
	}
	err = raster.Pages(ctx, w.renderer, source.job, extract.Render{DPI: dpi, Characters: true}, func(page *raster.Page) error {
		if source.converted != nil && locate.HasEmptyBoxes(page.Characters) {
			return errNoFont(page)
		}
		return w.surveyPage(ctx, survey, page)
	})
	if err != nil {
		return err
	}
	found := survey.Plan(item.SHA256)
	if item.Exception == evidence.Partial || item.Exception == evidence.Limit {
		found.Doubts = append(found.Doubts, "The source could not be read in full, so its pages may lack something.")
	}
	if w.job.ForProduction {
		found.Doubts = append(found.Doubts, "The production list says to redact it, so a reviewer must see every page.")
	}
	return w.commitPlan(ctx, found)
}

// PoorlyRead reports whether an item has pages that OCR has yet to read, or read
// with less than this confidence.
func PoorlyRead(item *evidence.Record, confidence int64) bool {
	return item.Exception == evidence.NeedsOCR || item.OCRConfidence != nil && *item.OCRConfidence < confidence
}

// errHit ends a glance.
var errHit = errors.New("a rule hits")

// glance reads the pages of a PDF that show more than their text says, since no search
// has seen the rest. It ends the job if no rule hits there.
func (w *worker) glance(ctx context.Context, item *evidence.Record, job extract.Job) (clean bool, err error) {
	var seen plan.Plan
	read := map[int]bool{}
	look := func(page *raster.Page) error {
		read[page.Index] = true
		survey := &locate.Survey{Rules: w.rules, Thresholds: thresholds(w.Settings)}
		if err := w.surveyPage(ctx, survey, page); err != nil {
			return err
		}
		found := survey.Plan(w.job.Source).Pages[0]
		if len(found.Boxes) > 0 {
			return errHit
		}
		// Text that does not show has been searched with the rest.
		seen.Pages[page.Index].Doubts = slices.DeleteFunc(found.Doubts, func(d plan.Doubt) bool { return d.Why == plan.UnseenWords })
		return nil
	}
	// A picture is read even if it lies exactly under text, since a scan's old text layer may misread it.
	err = raster.Pages(ctx, w.renderer, job, extract.Render{DPI: dpi, Characters: true, Pictured: true}, func(page *raster.Page) error {
		seen.Pages = append(seen.Pages, plan.Page{})
		if page.Image == nil && page.Fault == nil {
			return nil
		}
		return look(page)
	})
	if err == nil && len(read) < len(seen.Pages) {
		err = raster.Pages(ctx, w.renderer, job, extract.Render{DPI: dpi, Characters: true}, func(page *raster.Page) error {
			// The OCR lane has read the pages that have no text of their own.
			if read[page.Index] || page.Index >= len(seen.Pages) || item.OCR && len(page.Characters) == 0 {
				return nil
			}
			grey, drawn := page.Image.(*image.Gray)
			if drawn && !locate.HasOtherWriting(&locate.Sheet{Image: grey, DPI: page.DPI, Characters: page.Characters}) {
				return nil
			}
			return look(page)
		})
	}
	if errors.Is(err, errHit) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, w.commit(ctx, func(job *Job, work *ledger.Work) ledger.EventType {
		job.State, job.Detail = Clean, describe(&seen)
		job.Thresholds = thresholds(w.Settings)
		work.Finish()
		return EventPlanned
	})
}

func (w *worker) surveyPage(ctx context.Context, survey *locate.Survey, page *raster.Page) error {
	if page.Fault != nil {
		return page.Fault.Code.Faultf("Page %d cannot be drawn. %s", page.Index+1, page.Fault.Detail)
	}
	grey, ok := page.Image.(*image.Gray)
	if !ok {
		return fmt.Errorf("page %d came without a grey image", page.Index+1)
	}
	read, err := w.read(ctx, grey, tesseract.Options{DPI: page.DPI, Turn: page.Turn})
	if err != nil {
		return err
	}
	sheet := &locate.Sheet{Image: grey, DPI: page.DPI, Characters: page.Characters, Lines: read.Lines}
	sheet.Turn(read.Turn)
	// If the page gets no box, this reading is also that of its output.
	if err := w.remember(ctx, w.readingKey(sheet.Image, upright(page.DPI)), &tesseract.Result{Lines: sheet.Lines}); err != nil {
		return err
	}
	digest, err := w.vault.keepPage(ctx, sheet.Image)
	if err == nil {
		survey.Add(sheet, digest)
	}
	return err
}
