package redaction

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/matter/settings"
	"custody/shared/pipeline"
	"custody/shared/production/convert"
	"custody/shared/production/locate"
)

// Jobs is what an operator and a reviewer can do to jobs. Every method except
// Reserve can be repeated without further effect.
type Jobs struct {
	Vault    Vault
	pipeline *pipeline.WorkList
}

// NewJobs returns Jobs that act as p's actor.
func NewJobs(m *matter.Matter, p *pipeline.WorkList) *Jobs { return &Jobs{Vault{m.Derived}, p} }

func thresholds(s *settings.Settings) locate.Thresholds {
	return locate.Thresholds{Word: int(s.ReviewWordConfidence), Page: int(s.ReviewPageConfidence)}
}

// A Request is one item to be redacted.
type Request struct {
	Item  *evidence.Record
	Rules RulesID
	// Layout is nil except for mail.
	Layout *convert.Layout
	// See Job for these two.
	Speculative, ForProduction bool
	// KeepFailed leaves a job that failed as it is.
	KeepFailed bool
}

// Request asks for an item to be planned, and returns the id of its job. A job
// that failed starts again, as does one planned under other thresholds, unless
// a person has reviewed it since.
func (j *Jobs) Request(ctx context.Context, r Request, now *settings.Settings) (evidence.ItemID, error) {
	layout, err := j.Vault.keepLayout(ctx, r.Layout)
	if err != nil {
		return "", err
	}
	parts := []string{string(Class), string(r.Item.ItemID), string(r.Item.SHA256), string(r.Rules)}
	if r.ForProduction {
		// A mail must be drawn again when an attachment that it showed is withheld.
		parts = append(parts, "production", string(layout))
	}
	id := evidence.DeriveID(parts...)
	_, err = j.pipeline.Update(ctx, id, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
		stale := job.Thresholds != thresholds(now) && job.Reviewer == "" && job.State != Requested
		confirmed := job.Speculative && !r.Speculative && (job.State == Clean || job.State == Requested)
		// Format 1 looked at fewer pages before it called a document clean.
		unsure := job.State == Clean && job.Format < 2
		switch {
		case job.State == Failed && r.KeepFailed:
			return nil, ledger.ErrNoChange
		case job.State == Failed && job.Reviewer != "":
			job.State, job.Detail = Planned, ""
			job.Lacking = false
		case job.State == "" || job.State == Failed || job.State == Superseded || stale || confirmed || unsure:
			*job = Job{
				Item: r.Item.ItemID, Source: r.Item.SHA256, Rules: r.Rules, Layout: layout,
				Speculative: r.Speculative, ForProduction: r.ForProduction, State: Requested, Given: job.Given,
			}
		default:
			return nil, ledger.ErrNoChange
		}
		work.Restart(evidence.RedactLane)
		return &ledger.Event{Type: EventRequested}, nil
	}))
	return id, err
}

// Number gives a planned job numbers that were reserved for it, and a legend, and so lets
// it be burned. One that was published with another stamp is burned again, from its plan.
func (j *Jobs) Number(ctx context.Context, id evidence.ItemID, span Span, legend string) error {
	_, err := j.pipeline.Update(ctx, id, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
		if job.Bates == span.Bates && job.Legend == legend || !job.Numberable() || job.Pages != span.Pages {
			return nil, ledger.ErrNoChange
		}
		if !slices.Contains(job.Given, span) {
			job.Given = append(job.Given, span)
		}
		job.Bates = span.Bates
		job.Legend = legend
		if job.State != Held {
			job.State = Planned
			work.Offer(evidence.RedactLane, 0)
		}
		return &ledger.Event{Type: EventNumbered}, nil
	}))
	return err
}

// Supersede ends a job's hold. Requesting it again starts it afresh.
func (j *Jobs) Supersede(ctx context.Context, id evidence.ItemID) error {
	_, err := j.pipeline.Update(ctx, id, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
		if job.State != Held {
			return nil, ledger.ErrNoChange
		}
		job.State = Superseded
		work.Finish()
		return &ledger.Event{Type: EventSuperseded}, nil
	}))
	return err
}

// Job returns a job as it now stands.
func (j *Jobs) Job(ctx context.Context, id evidence.ItemID) (*Job, error) {
	row, err := j.pipeline.Ledger().Load(ctx, id)
	if err != nil {
		return nil, err
	}
	return JobOf(row)
}

// LoadItem returns a record with what it inherits from its root.
func LoadItem(ctx context.Context, table ledger.Table, id evidence.ItemID) (*evidence.Record, error) {
	row, err := table.Load(ctx, id)
	if errors.Is(err, ledger.ErrNotFound) || err == nil && row.Class != ledger.ItemClass {
		return nil, fmt.Errorf("no item has the id %q; custody items lists them", id)
	} else if err != nil {
		return nil, err
	}
	item := &row.Item.Record
	if !item.IsRoot() {
		if row, err = table.Load(ctx, item.RootID); err != nil {
			return nil, err
		}
		item.Inherit(&row.Item.Record)
	}
	return item, nil
}

// Held returns the jobs that await a reviewer, in no order. It may lag a little.
func (j *Jobs) Held(ctx context.Context) (jobs []*Job, err error) {
	for ticket, err := range j.pipeline.Ledger().Open(ctx) {
		if err != nil {
			return nil, err
		}
		if ticket.Lane != evidence.RedactLane || ticket.Parked != ledger.InReview {
			continue
		}
		job, err := j.Job(ctx, ticket.ID)
		if err != nil {
			return nil, err
		}
		if job.State == Held {
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

// Begun returns, by item, the jobs of productions that a reviewer has decided or has a draft of.
// People make these one at a time, so they fit in memory.
func (j *Jobs) Begun(ctx context.Context) (map[evidence.ItemID][]evidence.ItemID, error) {
	drafted := map[evidence.ItemID]bool{}
	for key, err := range j.Vault.Keys(ctx, draftPrefix, "") {
		if err != nil {
			return nil, err
		}
		id, _, _ := strings.Cut(strings.TrimPrefix(key, draftPrefix), "/")
		drafted[evidence.ItemID(id)] = true
	}
	begun := map[evidence.ItemID][]evidence.ItemID{}
	for row, err := range j.pipeline.Ledger().Table.Rows(ctx, Class) {
		var job *Job
		if err == nil {
			job, err = JobOf(row)
		}
		if err != nil {
			return nil, err
		}
		if job.ForProduction && (job.Reviewer != "" || drafted[job.ID]) {
			begun[job.Item] = append(begun[job.Item], job.ID)
		}
	}
	return begun, nil
}
