package production

import (
	"context"
	"time"

	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/matter"
	"custody/shared/pipeline"
	"custody/shared/production/convert"
	"custody/shared/production/redaction"
	"custody/shared/production/rules"
)

// A Redaction is one run of `custody redact`. Run takes its steps in order: Select, Request,
// Number and Write, with the lane left to finish after the middle two. The caller closes it.
type Redaction struct {
	Matter *matter.Matter
	// Rules is what RulesFile says.
	Rules     *rules.Set
	RulesFile []byte
	// Start is the lowest number that a page may have.
	Start redaction.Bates
	// DrawSpreadsheets lets a search choose them. One that is named is always drawn.
	DrawSpreadsheets bool

	zone       *time.Location
	candidates selection[candidate]
	jobs       int
	// named is nil if the whole matter was searched.
	named   map[evidence.ItemID]bool
	summary Summary
}

// A candidate is an item that was named, or that the summary must account for.
type candidate struct {
	Item *evidence.Record
	// Name is what the operator typed, if that was not the id.
	Name   string
	Layout *convert.Layout
	// Speculative is set if it is only being looked at in case a rule hits.
	Speculative bool
	// Omitted is set, with Why, if it has no job or its job gave nothing to write.
	Omitted omitted
	Why     string

	Job   evidence.ItemID
	Pages int
	Bates redaction.Bates

	// These are set and used within one step.
	job   *redaction.Job
	boxes map[string]int
}

// Run redacts the items with these ids or control numbers, or else those that a rule hits,
// into dir. CheckOCR is called before any work is started, if there is some.
func (r *Redaction) Run(
	ctx context.Context, runner Runner, names []string, dir string, checkOCR func(languages []string) error,
) (*Summary, error) {
	r.Matter = runner.Matter
	controls, err := runner.WorkList.Controls(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.Select(ctx, names, controls.Settings.ReviewPageConfidence); err != nil {
		return nil, err
	}
	if r.jobs > 0 {
		if err := checkOCR(controls.Settings.OCRLanguages); err != nil {
			return nil, err
		}
	}
	if err := runner.runLane(ctx, "Examining", r.jobs, r.Request); err != nil {
		return nil, err
	}
	if r.jobs > 0 {
		if err := runner.runLane(ctx, "Burning", r.jobs, r.Number); err != nil {
			return nil, err
		}
	}
	return r.Write(ctx, runner.WorkList, dir)
}

// Close removes the temporary files.
func (r *Redaction) Close() error { return r.candidates.Close() }

// loadZone takes the time zone that the matter's deliveries use.
func (r *Redaction) loadZone(ctx context.Context) error {
	history, err := deliveries.Load(ctx, r.Matter.Table)
	if err != nil {
		return err
	}
	agreed := history.Options()
	r.zone, err = agreed.Zone()
	return err
}

// eachJob lets change edit each candidate that has a job, several at a time.
func (r *Redaction) eachJob(ctx context.Context, change func(context.Context, *candidate) error, then func(*candidate)) error {
	return r.candidates.update(ctx, func(ctx context.Context, c *candidate) error {
		if c.Omitted != "" {
			return nil
		}
		return change(ctx, c)
	}, then)
}

// Request has every selected document planned.
func (r *Redaction) Request(ctx context.Context, work *pipeline.WorkList) error {
	jobs := redaction.NewJobs(r.Matter, work)
	controls, err := work.Controls(ctx)
	if err != nil {
		return err
	}
	id, err := jobs.Vault.KeepRules(ctx, r.RulesFile)
	if err != nil {
		return err
	}
	if err := r.supersede(ctx, jobs, id); err != nil {
		return err
	}
	return r.eachJob(ctx, func(ctx context.Context, c *candidate) (err error) {
		request := redaction.Request{Item: c.Item, Rules: id, Layout: c.Layout, Speculative: c.Speculative}
		c.Job, err = jobs.Request(ctx, request, &controls.Settings)
		return err
	}, nil)
}

// supersede takes this run for a revision of any with the same prefix and other
// rules, so that nobody has to review what will never be collected.
func (r *Redaction) supersede(ctx context.Context, jobs *redaction.Jobs, rules redaction.RulesID) error {
	held, err := jobs.Held(ctx)
	if err != nil {
		return err
	}
	for _, job := range held {
		if job.ForProduction || job.Rules == rules || job.Bates.Prefix != r.Start.Prefix || r.named != nil && !r.named[job.Item] {
			continue
		}
		if err := jobs.Supersede(ctx, job.ID); err != nil {
			return err
		}
	}
	return nil
}

// Number gives each page its Bates number. A document keeps the numbers that it
// had under these rules, and the others get unused ones in the order of the
// selection. A held document gets its own, so reviewing it changes no other.
func (r *Redaction) Number(ctx context.Context, work *pipeline.WorkList) error {
	jobs := redaction.NewJobs(r.Matter, work)
	needed := 0
	frozen := false
	err := r.eachJob(ctx, func(ctx context.Context, c *candidate) (err error) {
		c.job, err = jobs.Job(ctx, c.Job)
		return err
	}, func(c *candidate) {
		// If the lane is frozen, what follows an unplanned document must not overtake it.
		frozen = frozen || c.job != nil && c.job.State == redaction.Requested
		if frozen || c.job == nil || !c.job.Numberable() {
			return
		}
		c.Pages = c.job.Pages
		var kept bool
		c.Bates, kept = c.job.Kept(r.Start)
		if !kept {
			needed += c.Pages
		}
	})
	if err != nil {
		return err
	}
	if needed > 0 {
		if err := r.numberNew(ctx, jobs, needed); err != nil {
			return err
		}
	}
	return r.eachJob(ctx, func(ctx context.Context, c *candidate) error {
		if c.Pages == 0 {
			return nil
		}
		return jobs.Number(ctx, c.Job, redaction.Span{Bates: c.Bates, Pages: c.Pages}, "")
	}, nil)
}

func (r *Redaction) numberNew(ctx context.Context, jobs *redaction.Jobs, pages int) error {
	next, err := jobs.Reserve(ctx, r.Start, pages, "")
	if err != nil {
		return err
	}
	if next != r.Start {
		r.summary.Continued = next.Page(0)
	}
	return r.eachJob(ctx, func(context.Context, *candidate) error { return nil }, func(c *candidate) {
		if c.Pages > 0 && c.Bates.Prefix == "" {
			c.Bates = next
			next.First += int64(c.Pages)
		}
	})
}
