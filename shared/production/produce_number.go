package production

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"custody/shared/evidence"
	"custody/shared/pipeline"
	"custody/shared/production/record"
	"custody/shared/production/redaction"
	"custody/shared/release"
)

// draw has every document drawn, and learns how many pages each has.
func (p *producer) draw(ctx context.Context) error {
	controls, err := p.WorkList.Controls(ctx)
	if err != nil {
		return err
	}
	held, err := p.jobs.Held(ctx)
	if err != nil {
		return err
	}
	if p.redacts {
		if p.begun, err = p.jobs.Begun(ctx); err != nil {
			return err
		}
	}
	heldFor := map[evidence.ItemID][]evidence.ItemID{}
	for _, job := range held {
		if job.ForProduction {
			heldFor[job.Item] = append(heldFor[job.Item], job.ID)
		}
	}
	err = p.runLane(ctx, "Drawing", p.count, func(ctx context.Context, list *pipeline.WorkList) error {
		jobs := redaction.NewJobs(p.Matter, list)
		return p.documents.update(ctx, func(ctx context.Context, d *document) error {
			if err := p.requestJob(ctx, jobs, d, controls); err != nil || d.Outcome.StandsIn() {
				return err
			}
			// Nobody should have to review what an earlier list or other rules asked for.
			for _, id := range heldFor[d.Item] {
				if id != d.Job && !p.result.Repeated {
					err = jobs.Supersede(ctx, id)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}, nil)
	})
	if err != nil {
		return err
	}
	return p.documents.update(ctx, func(ctx context.Context, d *document) error {
		switch d.Outcome {
		case record.Produced:
			return p.collectImaging(ctx, d)
		case record.Redacted:
			return p.collectRedaction(ctx, d, false)
		}
		return nil
	}, p.result.noteWait)
}

func (p *producer) requestJob(ctx context.Context, jobs *redaction.Jobs, d *document, controls *pipeline.Controls) (err error) {
	// A copy must have the placeholders that were served, so it tries nothing again.
	retry := !p.result.Repeated
	switch d.Outcome {
	case record.Produced:
		d.Job, err = jobs.RequestImaging(ctx, d.item(), p.Images, d.Layout, retry)
	case record.Redacted:
		request := redaction.Request{Item: d.item(), Rules: redaction.RulesID(d.Rules), Layout: d.Layout, ForProduction: true, KeepFailed: !retry}
		d.Job, err = jobs.Request(ctx, request, &controls.Settings)
		if err == nil && p.Replace && retry {
			err = jobs.ReopenServed(ctx, d.Job)
		}
	}
	return err
}

// waitFor returns what a failure waits for. It is empty if the document itself is at fault.
func waitFor(lacking, dead bool) Wait {
	switch {
	case lacking:
		return ForProgram
	case dead:
		return ForLane
	}
	return ""
}

const laneStopped = "The redact lane is frozen, or another command has renumbered it."

func (p *producer) collectImaging(ctx context.Context, d *document) error {
	imaging, err := p.jobs.Imaging(ctx, d.Job)
	if err != nil {
		return err
	}
	switch imaging.State {
	case redaction.Published:
		d.Drawn = imaging.Pages
		if exception := d.item().Exception; exception != "" && exception != evidence.Empty {
			d.Note = fmt.Sprintf("It could not be read in full (%s), so its pages or its text may lack something.", exception)
		}
	case redaction.Failed:
		d.Wait, d.Detail = waitFor(imaging.Lacking, imaging.Dead), imaging.Detail
		d.goNative("It could not be drawn. " + imaging.Detail)
	default:
		d.Wait, d.Detail = ForLane, laneStopped
	}
	return nil
}

func (p *producer) collectRedaction(ctx context.Context, d *document, burned bool) error {
	job, err := p.jobs.Job(ctx, d.Job)
	if err != nil {
		return err
	}
	switch {
	case job.State == redaction.Held:
		d.Wait, d.Detail = ForReview, job.Detail
		// A job that has never had numbers is not the one that was served.
		if d.Earlier != nil && d.Earlier.Outcome == record.Redacted && len(job.Given) == 0 {
			d.Detail = "Its rules or attachments have changed, so any box drawn by hand on " + d.Earlier.BegBates + " must be drawn again."
		} else if begun := p.begun[d.Item]; len(begun) > 0 && !slices.Contains(begun, d.Job) {
			d.Detail = "Its rules or attachments have changed since it was reviewed, so the review starts afresh, " +
				"and any box drawn by hand must be drawn again."
		}
	case job.State == redaction.Failed:
		d.Wait, d.Detail = waitFor(job.Lacking, job.Dead), job.Detail
		d.Drawn = job.Pages
		d.fail("It could not be redacted. %s", job.Detail)
		return p.jobs.Vault.Withdraw(ctx, job)
	case !burned && job.Numberable(), job.State == redaction.Published && job.Bates == p.batesOf(d) && job.Legend == d.Legend:
		d.Drawn = job.Pages
	default:
		d.Wait, d.Detail = ForLane, laneStopped
	}
	return nil
}

func (p *producer) batesOf(d *document) redaction.Bates {
	bates := redaction.Bates{Prefix: p.Start.Prefix, First: d.First}
	if d.Pages > d.Numbers {
		bates.Room = d.Numbers
	}
	return bates
}

// number gives every page its Bates number: the next unused ones, in the order of the
// selection, or in a replacement those that the document has.
func (p *producer) number(ctx context.Context) error {
	shape := sha256.New()
	fmt.Fprintln(shape, p.Start.Prefix, p.Start.First, p.Replace)
	pages := 0
	for d, err := range p.documents.All() {
		if err != nil {
			return err
		}
		fmt.Fprintln(shape, d.ControlNumber, max(1, d.Drawn))
		pages += max(1, d.Drawn)
	}
	if err := p.reserve(ctx, evidence.DigestOf(shape), pages); err != nil {
		return err
	}
	next := p.production.First
	var index, pageIndex int64
	return p.documents.rewrite(func(add func(*document) error) error {
		for family, err := range groups(p.documents.All(), func(d *document) string { return d.Delivered.Begin }) {
			if err != nil {
				return err
			}
			for _, d := range family {
				d.First, d.Numbers = next, max(1, d.Drawn)
				if d.Earlier != nil {
					d.First, d.Numbers = d.Earlier.First, d.Earlier.Numbers
				}
				d.Pages = max(d.Numbers, d.Drawn)
				if d.Earlier != nil {
					// Pages with suffixes that were served must be replaced too.
					d.Pages = max(d.Pages, d.Earlier.Pages)
				}
				d.BegBates, d.EndBates = p.batesOf(d).Page(0), p.batesOf(d).Page(d.Pages-1)
				d.Index, d.PageIndex = index, pageIndex
				next += int64(d.Numbers)
				index++
				pageIndex += int64(d.Pages)
			}
			for _, d := range family {
				d.BegAttach, d.EndAttach = family[0].BegBates, family[len(family)-1].EndBates
				if d.Earlier != nil {
					d.BegAttach, d.EndAttach = d.Earlier.BegAttach, d.Earlier.EndAttach
				}
				if err := add(d); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// reserve finds the unfinished production with these pages, or begins one.
func (p *producer) reserve(ctx context.Context, shape evidence.Digest, pages int) error {
	if p.result.Repeated {
		if shape != p.production.Shape {
			return p.differs()
		}
		return nil
	}
	all, err := record.All(ctx, p.Matter.Table)
	if err != nil {
		return err
	}
	slices.Sort(p.replaces)
	p.production = &record.Production{
		Number: len(all) + 1, Tool: release.Version(), Request: p.request, Shape: shape,
		Prefix: p.Start.Prefix, Images: string(p.Images), Deliveries: len(p.deliveries), Replaces: slices.Compact(p.replaces),
	}
	if i := slices.IndexFunc(all, func(other *record.Production) bool { return other.Finished.IsZero() && other.Shape == shape }); i >= 0 {
		p.production.Number, p.production.First = all[i].Number, all[i].First
		return nil
	}
	if !p.Replace {
		first, err := p.jobs.Reserve(ctx, p.Start, pages, p.production.Volume()+" "+string(shape))
		if err != nil {
			return err
		}
		p.production.First = first.First
	}
	return record.Begin(ctx, p.WorkList.Ledger(), p.production)
}

func (p *producer) differs() error {
	return fmt.Errorf("this list was produced as %s, but %w", p.production.Volume(), ErrDiffers)
}

// burn has the redacted documents stamped, burned and checked.
func (p *producer) burn(ctx context.Context) error {
	redacted := 0
	for d, err := range p.documents.All() {
		if err != nil {
			return err
		}
		if d.Outcome == record.Redacted {
			redacted++
		}
	}
	if redacted == 0 {
		return nil
	}
	err := p.runLane(ctx, "Burning", redacted, func(ctx context.Context, list *pipeline.WorkList) error {
		jobs := redaction.NewJobs(p.Matter, list)
		return p.documents.update(ctx, func(ctx context.Context, d *document) error {
			if d.Outcome != record.Redacted {
				return nil
			}
			return jobs.Number(ctx, d.Job, redaction.Span{Bates: p.batesOf(d), Pages: d.Drawn}, d.Legend)
		}, nil)
	})
	if err != nil {
		return err
	}
	return p.documents.update(ctx, func(ctx context.Context, d *document) error {
		if d.Outcome != record.Redacted {
			return nil
		}
		return p.collectRedaction(ctx, d, true)
	}, p.result.noteWait)
}
