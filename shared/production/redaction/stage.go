package redaction

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/extract"
	"custody/shared/ocr/tesseract"
	"custody/shared/pipeline"
	"custody/shared/production/plan"
	"custody/shared/production/rules"
)

// Stage returns the work of the redact lane. Renderer draws pages, and reads files.
func Stage(renderer extract.Extractor) pipeline.Stage {
	return func(ctx context.Context, a *pipeline.Attempt) error {
		if a.Row.Class == ImagingClass {
			return runImaging(ctx, a, renderer)
		}
		job, err := JobOf(a.Row)
		if err != nil {
			return err
		}
		w := &worker{Attempt: a, job: job, vault: Vault{a.Matter.Derived}, renderer: renderer}
		err = w.work(ctx)
		if err != nil && w.rules != nil {
			err = redactedError{err, w.rules}
		}
		if !isFinal(err) {
			return err
		}
		return w.commit(ctx, func(job *Job, work *ledger.Work) ledger.EventType {
			job.State, job.Detail = Failed, err.Error()
			job.Lacking = isLacking(err)
			work.Finish()
			return EventFailed
		})
	}
}

// A redactedError hides what the rules describe. An error may quote a file's name,
// and it goes into an event and the log.
type redactedError struct {
	err   error
	rules *rules.Set
}

func (e redactedError) Error() string { return e.rules.Redact(e.err.Error()) }
func (e redactedError) Unwrap() error { return e.err }

// A worker is one attempt at one job.
type worker struct {
	*pipeline.Attempt
	job      *Job
	vault    Vault
	renderer extract.Extractor
	rules    *rules.Set
	engine   *tesseract.Engine
}

func (w *worker) work(ctx context.Context) (err error) {
	if err := w.vault.withdraw(ctx, w.job.ID, w.Fence()); err != nil {
		return err
	}
	item, err := loadCurrent(ctx, w.Attempt, w.job.Item, w.job.Source)
	if err != nil {
		return err
	}
	if w.rules, err = w.vault.Rules(ctx, w.job.Rules); err != nil {
		return err
	}
	switch {
	case w.job.State == Requested:
		return w.survey(ctx, item)
	case w.job.Bates == Bates{}:
		return w.commit(ctx, func(_ *Job, work *ledger.Work) ledger.EventType {
			work.Finish()
			return EventPlanned
		})
	}
	return w.publish(ctx)
}

// commit edits the job under the lease, with an event of the type that change returns.
func (w *worker) commit(ctx context.Context, change func(*Job, *ledger.Work) ledger.EventType) error {
	return w.Commit(ctx, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
		happened := change(job, work)
		w.job = job
		return &ledger.Event{Type: happened, Detail: job.Detail}, nil
	}))
}

// progress clears the failed attempts after work that will not need doing again,
// so that a long document can take as many turns of a function as it needs.
func (w *worker) progress(ctx context.Context) error {
	if w.Row.Work.Attempts == 0 {
		return nil
	}
	return w.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		row.Work.Attempts = 0
		return nil, nil
	})
}

// commitPlan stores a plan, and holds the job if the plan has doubts.
func (w *worker) commitPlan(ctx context.Context, p *plan.Plan) error {
	digest, err := w.vault.keepPlan(ctx, p)
	if err != nil {
		return err
	}
	doubts := describe(p)
	return w.commit(ctx, func(job *Job, work *ledger.Work) ledger.EventType {
		if job.State == Requested {
			job.Thresholds = thresholds(w.Settings)
		}
		job.Plan = digest
		job.Pages = len(p.Pages)
		job.Detail = doubts
		switch {
		case job.Speculative && job.Reviewer == "" && p.Boxes() == 0 && onlyPictures(p):
			job.State = Clean
		case doubts != "":
			job.State = Held
			work.Attempts, work.LastError = 0, ""
			work.Park(ledger.InReview)
			return EventHeld
		default:
			job.State = Planned
		}
		work.Finish()
		return EventPlanned
	})
}

// onlyPictures reports whether a plan's only doubt is of marks that are not
// words. Holding for that would send every photograph in a matter to review.
func onlyPictures(p *plan.Plan) bool {
	return !slices.ContainsFunc(p.Pages, func(page plan.Page) bool {
		return slices.ContainsFunc(page.Doubts, func(d plan.Doubt) bool { return d.Why != plan.UnreadInk })
	})
}

// describe gives each kind of doubt in a plan, with the first page that has it.
func describe(p *plan.Plan) string {
	sentences := slices.Clone(p.Doubts)
	seen := map[plan.Why]bool{}
	for i, page := range p.Pages {
		note := func(why plan.Why) {
			if !seen[why] {
				seen[why] = true
				sentences = append(sentences, fmt.Sprintf("%s (page %d).", why, i+1))
			}
		}
		for _, box := range page.Boxes {
			if box.Undecided() {
				note(box.Doubt)
			}
		}
		for _, doubt := range page.Doubts {
			note(doubt.Why)
		}
	}
	return strings.Join(sentences, " ")
}
