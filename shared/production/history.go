package production

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/production/record"
	"custody/shared/production/redaction"
)

// A Disposition is what the other side was last given of one item.
type Disposition struct {
	Item               evidence.ItemID
	Outcome            record.Outcome
	BegBates, EndBates string
	// Production is the production's number, or 0 for a run of `custody redact`.
	Production int
}

// Dispositions yields the latest outcome of each item that has one, in the order of
// item ids. An error ends the sequence.
//
// A placeholder for an unnamed or failed document takes back nothing that went out
// under other numbers, so it counts only if it replaces them or there are none.
func Dispositions(ctx context.Context, m *matter.Matter) iter.Seq2[Disposition, error] {
	return func(yield func(Disposition, error) bool) {
		sorted := newSorter[Disposition](m.Scratch)
		defer sorted.Close()
		add := func(d Disposition, at time.Time) error {
			return sorted.add(fmt.Sprintf("%s %020d", d.Item, at.UnixNano()), &d)
		}
		if err := errors.Join(eachRedacted(ctx, m, add), eachProduced(ctx, m, add)); err != nil {
			yield(Disposition{}, err)
			return
		}
		for outcomes, err := range groups(sorted.all(), func(d *Disposition) evidence.ItemID { return d.Item }) {
			if err != nil {
				yield(Disposition{}, err)
				return
			}
			latest := outcomes[0]
			for _, next := range outcomes[1:] {
				if !next.Outcome.StandsIn() || next.BegBates == latest.BegBates {
					latest = next
				}
			}
			if !yield(*latest, nil) {
				return
			}
		}
	}
}

func eachProduced(ctx context.Context, m *matter.Matter, visit func(Disposition, time.Time) error) error {
	history, err := record.History(ctx, m)
	if err != nil {
		return err
	}
	for _, p := range history {
		for d, err := range p.ListDocuments(ctx, m.Derived) {
			if err != nil {
				return err
			}
			found := Disposition{Item: d.Item, Outcome: d.Outcome, BegBates: d.BegBates, EndBates: d.EndBates, Production: p.Number}
			if err := visit(found, p.Finished); err != nil {
				return err
			}
		}
	}
	return nil
}

// eachRedacted visits every publication by `custody redact`. It reads them from
// the events, since a job that was reopened no longer shows one.
func eachRedacted(ctx context.Context, m *matter.Matter, visit func(Disposition, time.Time) error) error {
	for row, err := range m.Table.Rows(ctx, redaction.Class) {
		if err != nil {
			return err
		}
		job, err := redaction.JobOf(row)
		if err != nil {
			return err
		}
		if job.ForProduction || len(job.Given) == 0 {
			continue
		}
		for entry, err := range m.Table.Events(ctx, row.ID) {
			if err != nil {
				return err
			}
			event, err := ledger.DecodeEvent(entry.JSON)
			if err != nil {
				return err
			}
			if event.Type != redaction.EventPublished {
				continue
			}
			var then redaction.Job
			if err := json.Unmarshal(event.Data, &then); err != nil {
				return err
			}
			found := Disposition{Item: job.Item, Outcome: record.Redacted, BegBates: then.Bates.Page(0), EndBates: then.Bates.Page(then.Pages - 1)}
			if err := visit(found, event.Time); err != nil {
				return err
			}
		}
	}
	return nil
}

// ErrNoSuchBates means that no page has the number.
var ErrNoSuchBates = errors.New("no page of this matter has that Bates number")

// FindBates returns the item that has a Bates number on any of its pages, from a
// finished production or from `custody redact`. Otherwise it returns ErrNoSuchBates.
func FindBates(ctx context.Context, m *matter.Matter, number string) (evidence.ItemID, error) {
	stem, _, _ := strings.Cut(strings.TrimSpace(number), ".")
	prefix := strings.TrimRight(stem, "0123456789")
	page, err := strconv.ParseInt(stem[len(prefix):], 10, 64)
	// A control number may have the same prefix, with more zeros.
	if err != nil || (redaction.Bates{Prefix: prefix, First: page}).Page(0) != stem {
		return "", ErrNoSuchBates
	}
	within := func(first int64, count int) bool { return page >= first && page < first+int64(count) }

	history, err := record.History(ctx, m)
	if err != nil {
		return "", err
	}
	for _, p := range history {
		if !strings.EqualFold(p.Prefix, prefix) {
			continue
		}
		for d, err := range p.ListDocuments(ctx, m.Derived) {
			if err != nil {
				return "", err
			}
			if within(d.First, d.Numbers) {
				return d.Item, nil
			}
		}
	}
	for row, err := range m.Table.Rows(ctx, redaction.Class) {
		if err != nil {
			return "", err
		}
		job, err := redaction.JobOf(row)
		if err != nil {
			return "", err
		}
		for _, span := range job.Given {
			if !job.ForProduction && strings.EqualFold(span.Prefix, prefix) && within(span.First, span.Pages) {
				return job.Item, nil
			}
		}
	}
	return "", ErrNoSuchBates
}
