// Package search is the analysis that runs search terms over the documents' text. It
// scans, and keeps no index: one pass answers all the terms, and nothing can go stale.
package search

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"custody/shared/analysis"
	"custody/shared/analysis/search/query"
	"custody/shared/evidence"
)

// An Analysis fills in analysis.Hits.
type Analysis struct {
	source analysis.Source
	terms  []*query.Term
	// scanners holds one for each core. More texts than that are opened at once.
	scanners chan *query.Scanner
}

// New returns the analysis for some terms.
func New(source analysis.Source, terms []*query.Term) *Analysis {
	a := &Analysis{source: source, terms: terms, scanners: make(chan *query.Scanner, runtime.GOMAXPROCS(0))}
	set := query.NewSet(terms)
	for range cap(a.scanners) {
		a.scanners <- set.NewScanner()
	}
	return a
}

// Apply implements analysis.Analysis. A text that is lost or altered is an error, never a miss.
func (a *Analysis) Apply(ctx context.Context, families analysis.Families) analysis.Families {
	return analysis.Sequence(func(emit func(*analysis.Family) error) error {
		return analysis.Each(ctx, families, a.search, func(f *analysis.Family, hits []analysis.Hits) error {
			for i, d := range f.Documents {
				d.Hits = hits[i]
			}
			return emit(f)
		})
	})
}

func (a *Analysis) search(ctx context.Context, _ *analysis.Family, d *analysis.Document) (analysis.Hits, error) {
	hits := analysis.Hits{Unsearchable: unsearchable(d.Record)}
	err := analysis.ReadText(ctx, a.source, d.Record, func(text io.Reader) error {
		scanner := <-a.scanners
		defer func() { a.scanners <- scanner }()
		result, err := scanner.Scan(text)
		hits.TermHits = slices.Grow(hits.TermHits, len(result.Terms))
		for _, i := range result.Terms {
			hits.TermHits = append(hits.TermHits, a.terms[i].Text)
		}
		hits.Expansions = slices.Grow(hits.Expansions, len(result.Expansions))
		for _, e := range result.Expansions {
			hits.Expansions = append(hits.Expansions, analysis.Expansion(e))
		}
		return err
	})
	if d.Record.WrittenOff != "" && errors.Is(err, analysis.ErrDamaged) {
		// The operator has accepted the loss.
		return analysis.Hits{Unsearchable: true}, nil
	}
	return hits, err
}

// unsearchable reports whether r may hold words that are not in its text. An empty file holds none.
func unsearchable(r *evidence.Record) bool {
	return r.Status != evidence.Extracted && r.Exception != evidence.Empty
}
