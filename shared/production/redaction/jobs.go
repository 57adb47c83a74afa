package redaction

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/matter/settings"
	"custody/shared/pipeline"
	"custody/shared/production/locate"
	"custody/shared/production/plan"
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

// Request asks for an item to be planned, and returns the id of its job. A job
// that failed starts again, as does one planned under other thresholds, unless
// a person has reviewed it since.
func (j *Jobs) Request(ctx context.Context, item *evidence.Record, rules RulesID, speculative bool, now *settings.Settings) (evidence.ItemID, error) {
	id := evidence.DeriveID(string(Class), string(item.ItemID), string(item.SHA256), string(rules))
	_, err := j.pipeline.Update(ctx, id, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
		stale := job.Thresholds != thresholds(now) && job.Reviewer == "" && job.State != Requested
		switch {
		case job.State == Failed && job.Reviewer != "":
			job.State, job.Detail, job.Lacking = Planned, "", false
		case job.State == "" || job.State == Failed || job.State == Superseded || stale ||
			job.Speculative && !speculative && (job.State == Clean || job.State == Requested):
			*job = Job{Item: item.ItemID, Source: item.SHA256, Rules: rules, Speculative: speculative, State: Requested, Given: job.Given}
		default:
			return nil, ledger.ErrNoChange
		}
		work.Restart(evidence.RedactLane)
		return &ledger.Event{Type: EventRequested}, nil
	}))
	return id, err
}

// Number gives a planned job numbers that were reserved for it, and so lets it be
// burned. One that was published under other numbers is burned again, from its plan.
func (j *Jobs) Number(ctx context.Context, id evidence.ItemID, span Span) error {
	_, err := j.pipeline.Update(ctx, id, edit(func(job *Job, work *ledger.Work) (*ledger.Event, error) {
		if job.Bates == span.Bates || !job.Numberable() || job.Pages != span.Pages {
			return nil, ledger.ErrNoChange
		}
		if !slices.Contains(job.Given, span) {
			job.Given = append(job.Given, span)
		}
		job.Bates = span.Bates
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

// ErrOutdated is a decision about something other than what is now held.
var ErrOutdated = errors.New("the document has been decided or planned again since it was shown")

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
		for _, drawn := range page.Drawn {
			if set.Redact(drawn.Reason) != drawn.Reason {
				return fmt.Errorf("%w: on page %d, a rule hits the reason for a drawn box, and reasons are published", plan.ErrIncomplete, page.Page+1)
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
		job.State, job.Detail, job.Plan, job.Reviewer = Planned, "", digest, reviewer
		work.Finish()
		if job.Bates != (Bates{}) {
			work.Offer(evidence.RedactLane, 0)
		}
		return &ledger.Event{Type: EventReviewed, Detail: "It decides the plan " + string(decision.Plan) + "."}, nil
	}))
	return err
}
