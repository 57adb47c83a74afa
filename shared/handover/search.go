package handover

import (
	"context"
	"errors"
	"fmt"

	"custody/shared/analysis/search"
	"custody/shared/analysis/search/query"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/options"
	"custody/shared/handover/report"
	"custody/shared/handover/volume"
)

// forSearch returns options that search for a list's terms, and do nothing after that.
func forSearch(o options.Options, list *search.List) options.Options {
	o.Terms = list.Texts()
	o.InclusiveOnly = false
	o.Fields = nil
	return o
}

// search runs the terms, and counts the hits. Tables and visit may be empty.
func (s *Snapshot) search(ctx context.Context, o options.Options, list *search.List, tables string, visit func(*cull.Family) error) (
	*report.Hits, error,
) {
	hits, err := report.NewHits(list, tables)
	if err != nil {
		return nil, err
	}
	d, err := s.cull(ctx, culling{options: forSearch(o, list), visit: func(f *cull.Family) error {
		if err := hits.Add(f); err != nil || visit == nil {
			return err
		}
		return visit(f)
	}})
	if err != nil {
		return nil, errors.Join(err, hits.Close())
	}
	return hits, errors.Join(hits.Finish(d.Builder, d.facts), d.Close())
}

// SaveHitReport searches what the options leave for review, and writes the hit report
// in a folder. It works on a matter in any state, and changes nothing.
func (s *Snapshot) SaveHitReport(ctx context.Context, o options.Options, list *search.List, folder string) (hits *report.Hits, err error) {
	if volume.Finished(folder) {
		return nil, fmt.Errorf("%q is a delivered volume, which must stay as it is; choose another folder", folder)
	}
	err = replaceFiles(folder, func(staging string) (err error) {
		hits, err = s.search(ctx, o, list, staging, nil)
		return err
	})
	return hits, err
}

// A Hit is a document that matches a term.
type Hit struct {
	Record *evidence.Record
	// Number is its control number, if it has been delivered.
	Number string
	// Excerpts show its first hits, and More counts the others.
	Excerpts []string
	More     int64
}

// Find calls visit for each document that matches a term, among those that the options leave for review.
func (s *Snapshot) Find(ctx context.Context, o options.Options, term *query.Term, visit func(Hit) error) (*report.Hits, error) {
	locator := query.NewLocator(term)
	return s.search(ctx, o, &search.List{Terms: []*query.Term{term}}, "", func(f *cull.Family) (err error) {
		for m := range f.Rows() {
			if !f.Searched || len(m.TermHits) == 0 {
				continue
			}
			hit := Hit{Record: m.Record}
			if m.Fate == cull.Earlier {
				hit.Number = m.Number
			}
			if hit.Excerpts, hit.More, err = search.Excerpts(ctx, s.matter, m.Record, locator); err != nil {
				return err
			}
			if err := visit(hit); err != nil {
				return err
			}
		}
		return nil
	})
}
