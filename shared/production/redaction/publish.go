package redaction

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io"
	"strings"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store/spool"
	"custody/shared/production/imagepdf"
	"custody/shared/production/locate"
	"custody/shared/production/plan"
)

// publish burns the plan, stages and checks the result, logs each box, and only
// then, with one conditional write, makes the output the job's.
func (w *worker) publish(ctx context.Context) error {
	p, err := w.vault.Plan(ctx, w.job)
	if err != nil {
		return err
	}
	if p.Source != w.job.Source || len(p.HeldPages()) > 0 {
		return fmt.Errorf("%w: its plan is undecided, or of another source", imagepdf.ErrWrong)
	}
	file := spool.New(w.Matter.Scratch, spool.SHA256)
	defer file.Close()
	allowed, err := w.burn(ctx, file, p)
	if err != nil {
		return err
	}
	if len(p.HeldPages()) > 0 {
		return w.commitPlan(ctx, p)
	}
	if err = w.stage(ctx, file, p, allowed); err == nil {
		err = w.logBoxes(ctx, p)
	}
	if err != nil {
		// If this fails too, the next attempt or the command withdraws it.
		cleanupCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_ = w.vault.withdraw(cleanupCtx, w.job.ID, w.Fence()+1)
		return err
	}
	// Nothing is withdrawn after an error here, since the write may have been made.
	return w.commit(ctx, func(job *Job, work *ledger.Work) ledger.EventType {
		job.State = Published
		work.Finish()
		return EventPublished
	})
}

// burn writes the PDF. It adds to the plan a doubtful box for each hit that can
// still be read, and returns how many hits a reviewer let stand on each page.
func (w *worker) burn(ctx context.Context, file *spool.Spool, p *plan.Plan) (allowed []int, err error) {
	defer w.Time("burn")()
	pdf := imagepdf.NewWriter(file, len(p.Pages))
	for i := range p.Pages {
		page := &p.Pages[i]
		pixels, err := w.vault.page(ctx, page)
		if err != nil {
			return nil, err
		}
		// The text comes from these pixels alone, so it can hold nothing that the
		// page does not show. OCR reads past a white gap better than a black one.
		boxes := page.Burned()
		locate.Fill(pixels, boxes, image.White)
		read, err := w.read(ctx, pixels, upright(page.DPI))
		if err != nil {
			return nil, err
		}
		locate.Fill(pixels, boxes, image.Black)

		lines := locate.Marked(read.Lines, boxes)
		out := imagepdf.Page{Image: pixels, DPI: page.DPI, Note: w.job.note(page), Number: w.job.Bates.Page(i)}
		for _, line := range lines {
			var words []imagepdf.Word
			for _, word := range locate.Joined(line) {
				words = append(words, imagepdf.Word{Text: word.Text, Box: word.Box})
			}
			out.Lines = append(out.Lines, words)
		}
		pdf.Add(out)
		survivors, standing := locate.Survivors(w.rules, page, lines)
		page.Boxes = append(page.Boxes, survivors...)
		allowed = append(allowed, standing)
		page.Sort()
	}
	return allowed, errors.Join(pdf.Close(), file.Finish())
}

// note returns what a page's margin says beside its number.
func (j *Job) note(page *plan.Page) string {
	reasons := plan.Reasons(*page)
	if len(reasons) == 0 {
		return j.Legend
	}
	note := "Redacted: " + strings.Join(reasons, "; ")
	if j.Legend != "" {
		note = j.Legend + " | " + note
	}
	return note
}

// expected returns what the job's output must be.
func (j *Job) expected(p *plan.Plan) (pages []imagepdf.Expected) {
	for i, page := range p.Pages {
		pages = append(pages, imagepdf.Expected{
			Size: page.Bounds().Size(), DPI: page.DPI, Note: j.note(&page), Number: j.Bates.Page(i), Solid: page.Burned(),
		})
	}
	return pages
}

// stage stores the PDF, checks the bytes that the store gives back, and takes
// the text from those.
func (w *worker) stage(ctx context.Context, file *spool.Spool, p *plan.Plan, allowed []int) error {
	defer w.Time("verify")()
	key := outputKey(w.job.ID, w.Fence())
	if err := w.vault.Put(ctx, key+".pdf", file); err != nil {
		return err
	}
	text := spool.New(w.Matter.Scratch, spool.SHA256)
	defer text.Close()
	err := w.vault.read(ctx, key+".pdf", file.Digests.SHA256, func(r io.Reader) error {
		return imagepdf.Check(r, w.job.expected(p), func(page int, read string) error {
			if len(locate.Exposed(w.rules, read)) > allowed[page] {
				return fmt.Errorf("%w: a rule matches the text of page %d", imagepdf.ErrWrong, page+1)
			}
			if page > 0 {
				read = "\f" + read
			}
			_, err := io.WriteString(text, read)
			return err
		})
	})
	if err == nil {
		err = text.Finish()
	}
	if err == nil {
		err = w.vault.Put(ctx, key+".txt", text)
	}
	if err != nil {
		return err
	}
	return w.commit(ctx, func(job *Job, _ *ledger.Work) ledger.EventType {
		if job.Output.PDF != file.Digests.SHA256 {
			job.Logged = 0
		}
		job.Output = Output{Fence: w.Fence(), PDF: file.Digests.SHA256, Text: text.Digests.SHA256}
		return EventStaged
	})
}

// logBoxes writes one event for each box, rejected ones included, after those
// that an earlier attempt wrote for the same output.
func (w *worker) logBoxes(ctx context.Context, p *plan.Plan) error {
	count := 0
	for i, page := range p.Pages {
		for _, box := range page.Boxes {
			count++
			if count <= w.job.Logged {
				continue
			}
			data, err := json.Marshal(BoxRecord{
				Format: Format, Item: w.job.Item, Source: w.job.Source, Plan: w.job.Plan, Output: w.job.Output.PDF,
				Page: i + 1, Bates: w.job.Bates.Page(i), DPI: page.DPI, Box: box, Correction: box.Correction(),
			})
			if err != nil {
				return err
			}
			err = w.Commit(ctx, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
				job.Logged = count
				work.Attempts = 0
				return &ledger.Event{Type: EventBox, Data: data}, nil
			}))
			if err != nil {
				return err
			}
		}
	}
	return nil
}
