package redaction

import (
	"context"
	"errors"
	"fmt"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/production/plan"
)

// What a reviewer can be refused.
var (
	// ErrOutdated is a decision about something other than what is now held.
	ErrOutdated = errors.New("the document has been decided or planned again since it was shown")
	ErrServed   = errors.New("the document has been served; `custody produce --replace` reopens it and issues new images")
	ErrBusy     = errors.New("the document is being worked on; try again in a moment")
)

// Decide records the actor's decision on a held job, and lets the work resume.
func (j *Jobs) Decide(ctx context.Context, id evidence.ItemID, decision plan.Decision) error {
	current := func(job *Job) bool {
		return job.State == Held && job.Plan == decision.Plan && job.Source == decision.Source
	}
	job, err := j.Job(ctx, id)
	if err != nil {
		return err
	}
	if !current(job) {
		return ErrOutdated
	}
	set, err := j.Vault.Rules(ctx, job.Rules)
	if err != nil {
		return err
	}
	for _, page := range decision.Pages {
		for _, reason := range page.Reasons() {
			if set.Redact(reason) != reason {
				return fmt.Errorf("%w: on page %d, a rule hits the reason for a box, and reasons are published", plan.ErrIncomplete, page.Page+1)
			}
		}
	}
	decided, err := j.Vault.Plan(ctx, job)
	if err != nil {
		return err
	}
	reviewer := j.pipeline.Ledger().Actor
	if err := decided.Apply(decision, reviewer); err != nil {
		return err
	}
	digest, err := j.Vault.keepPlan(ctx, decided)
	if err != nil {
		return err
	}
	_, err = j.pipeline.Update(ctx, id, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
		if !current(job) {
			return nil, ErrOutdated
		}
		job.State, job.Detail = Planned, ""
		job.Plan = digest
		job.Reviewer = reviewer
		work.Finish()
		if job.Bates != (Bates{}) {
			work.Offer(evidence.RedactLane, 0)
		}
		return &ledger.Event{Type: EventReviewed, Detail: "It decides the plan " + string(decision.Plan) + "."}, nil
	}))
	if err == nil {
		// A draft that stays behind is of this plan alone, and does no harm.
		_ = j.Vault.Delete(ctx, draftKey(job))
	}
	return err
}

// Reopen holds a planned or published job again, with its boxes as they were decided.
func (j *Jobs) Reopen(ctx context.Context, id evidence.ItemID) error {
	return j.hold(ctx, id, func(job *Job) error {
		switch {
		case job.State == Held:
			return ledger.ErrNoChange
		case job.Served:
			return ErrServed
		case job.Open:
			return ErrBusy
		case job.State != Planned && job.State != Published:
			return ErrOutdated
		}
		return nil
	})
}

// ReopenServed is Reopen for a replacement. It leaves alone a job that has not been served.
func (j *Jobs) ReopenServed(ctx context.Context, id evidence.ItemID) error {
	return j.hold(ctx, id, func(job *Job) error {
		if !job.Served || job.Open {
			return ledger.ErrNoChange
		}
		// The job is burned only when the replacement numbers it.
		job.Bates = Bates{}
		return nil
	})
}

func (j *Jobs) hold(ctx context.Context, id evidence.ItemID, allow func(*Job) error) error {
	_, err := j.pipeline.Update(ctx, id, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
		if err := allow(job); err != nil {
			return nil, err
		}
		job.State, job.Detail = Held, "It was reopened."
		job.Served = false
		work.Restart(evidence.RedactLane)
		work.Park(ledger.InReview)
		return &ledger.Event{Type: EventReopened}, nil
	}))
	return err
}

// MarkServed says that a published job's output is in a finished production.
func (j *Jobs) MarkServed(ctx context.Context, id evidence.ItemID) error {
	_, err := j.pipeline.Update(ctx, id, edit(func(job *Job, _ *ledger.Work) (*ledger.Event, error) {
		if job.Served || job.State != Published {
			return nil, ledger.ErrNoChange
		}
		job.Served = true
		return &ledger.Event{Type: EventServed}, nil
	}))
	return err
}

func draftKey(job *Job) string { return fmt.Sprintf("%s%s/%s", draftPrefix, job.ID, job.Plan) }

// SaveDraft keeps a reviewer's unfinished work on a held job's present plan.
func (v Vault) SaveDraft(ctx context.Context, job *Job, draft []byte) error {
	return v.Put(ctx, draftKey(job), store.Bytes(store.WithDigest(draft)))
}

// Draft returns what SaveDraft last kept, or nil.
func (v Vault) Draft(ctx context.Context, job *Job) ([]byte, error) {
	draft, err := store.ReadAll(ctx, v, draftKey(job))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err == nil {
		draft, _, err = store.CutDigest(draft)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the draft %s: %w", draftKey(job), err)
	}
	return draft, nil
}
