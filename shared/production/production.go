// Package production chooses the documents to redact, numbers them, and writes
// those that are published to a folder, with their load files and the log.
package production

import (
	"context"
	"iter"

	"golang.org/x/sync/errgroup"

	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/pipeline"
	"custody/shared/production/redaction"
	"custody/shared/production/rules"
)

// A Production is one run of `custody redact`. Its steps are Select, Request,
// Number and Write, and the lane must be left to finish after the middle two.
// All its state is in the ledger, so the same steps carry on after any stop.
type Production struct {
	Matter *matter.Matter
	// Rules is what RulesFile says.
	Rules     *rules.Set
	RulesFile []byte
	// Start is the lowest number that a page may have.
	Start redaction.Bates

	documents []*document
	// named is nil if the whole matter was searched.
	named map[evidence.ItemID]bool
	// chosen has the documents that the search has selected so far.
	chosen  map[evidence.ItemID]bool
	summary Summary
}

// A document is an item that was named, or that a rule hits or may hit.
type document struct {
	item        *evidence.Record
	speculative bool
	// refusal says why there is no job.
	refusal string
	id      evidence.ItemID
	job     *redaction.Job
	bates   redaction.Bates
}

// atOnce hides the latency of a stack's table and bucket.
const atOnce = 16

// eachJob calls do for the documents that can be redacted, several at a time.
func (p *Production) eachJob(ctx context.Context, do func(context.Context, *document) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for d := range p.jobs() {
		group.Go(func() error { return do(ctx, d) })
	}
	return group.Wait()
}

func (p *Production) jobs() iter.Seq[*document] {
	return func(yield func(*document) bool) {
		for _, d := range p.documents {
			if d.refusal == "" && !yield(d) {
				return
			}
		}
	}
}

// Jobs counts the selected documents that can be redacted.
func (p *Production) Jobs() (count int) {
	for range p.jobs() {
		count++
	}
	return count
}

// Request has every selected document planned.
func (p *Production) Request(ctx context.Context, work *pipeline.WorkList) error {
	jobs := redaction.NewJobs(p.Matter, work)
	controls, err := work.Controls(ctx)
	if err != nil {
		return err
	}
	id, err := jobs.Vault.KeepRules(ctx, p.RulesFile)
	if err != nil {
		return err
	}
	if err := p.supersede(ctx, jobs, id); err != nil {
		return err
	}
	return p.eachJob(ctx, func(ctx context.Context, d *document) (err error) {
		d.id, err = jobs.Request(ctx, d.item, id, d.speculative, &controls.Settings)
		return err
	})
}

// supersede takes this run for a revision of any with the same prefix and other
// rules, so that nobody has to review what will never be collected.
func (p *Production) supersede(ctx context.Context, jobs *redaction.Jobs, rules redaction.RulesID) error {
	held, err := jobs.Held(ctx)
	for _, job := range held {
		if err == nil && job.Rules != rules && job.Bates.Prefix == p.Start.Prefix && (p.named == nil || p.named[job.Item]) {
			err = jobs.Supersede(ctx, job.ID)
		}
	}
	return err
}

func (p *Production) refresh(ctx context.Context, jobs *redaction.Jobs) error {
	return p.eachJob(ctx, func(ctx context.Context, d *document) (err error) {
		d.job, err = jobs.Job(ctx, d.id)
		return err
	})
}

// Number gives each page its Bates number. A document keeps the numbers that it
// had under these rules, and the others get unused ones in the order of the
// selection. A held document gets its own, so reviewing it changes no other.
func (p *Production) Number(ctx context.Context, work *pipeline.WorkList) error {
	jobs := redaction.NewJobs(p.Matter, work)
	if err := p.refresh(ctx, jobs); err != nil {
		return err
	}
	var fresh []*document
	pages := 0
	for d := range p.jobs() {
		if d.job.State == redaction.Requested {
			// The lane is frozen, and what follows this document must not overtake it.
			break
		}
		if !d.job.Numberable() {
			continue
		}
		var kept bool
		d.bates, kept = d.job.Kept(p.Start)
		if !kept {
			fresh, pages = append(fresh, d), pages+d.job.Pages
		}
	}
	if pages > 0 {
		next, err := jobs.Reserve(ctx, p.Start, pages)
		if err != nil {
			return err
		}
		if next != p.Start {
			p.summary.Continued = next.Page(0)
		}
		for _, d := range fresh {
			d.bates = next
			next.First += int64(d.job.Pages)
		}
	}
	return p.eachJob(ctx, func(ctx context.Context, d *document) error {
		if d.bates.Prefix == "" {
			return nil
		}
		return jobs.Number(ctx, d.id, redaction.Span{Bates: d.bates, Pages: d.job.Pages})
	})
}
