package reconcile

import (
	"context"
	"fmt"

	"custody/shared/audit/manifest"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/meter"
)

// Matter reconciles a matter as it stands, whether or not work is going on.
//
// A reading of the ledger is no snapshot: it can see a parent's commit and miss
// the child rows written just before. A second reading sees all that preceded
// the first, so an imbalance is reported only if both find it, on a row that did
// not change between them.
func Matter(ctx context.Context, m *matter.Matter) (*Report, error) {
	first := NewBuilder(m.Scratch)
	defer first.Close()
	report, err := first.read(ctx, m)
	if err != nil || report.Imbalances.Count == 0 {
		return report, err
	}
	second := NewBuilder(m.Scratch)
	defer second.Close()
	second.findings = first.findings
	second.earlier = true
	// The queue only tells a late upload from a lost one. An auditor may not be
	// allowed to ask it, and then the upload is named, which is the safe side.
	if m.Queue != nil {
		depth, err := m.Queue.Depth(ctx, evidence.IngestLane)
		second.queued = err == nil && depth.Waiting > 0
	}
	return second.read(ctx, m)
}

func (b *Builder) read(ctx context.Context, m *matter.Matter) (*Report, error) {
	items := manifest.NewSorter(m.Scratch)
	defer items.Close()
	for row, err := range meter.Count(ctx, "Reconciling the matter", "records", 0, m.Table.Rows(ctx)) {
		if err != nil {
			return nil, fmt.Errorf("reading the ledger: %w", err)
		}
		s := SubjectOf(row)
		if err := b.Add(s); err != nil {
			return nil, err
		}
		if s.Record != nil {
			if err := items.Add(Outline(s.Record)); err != nil {
				return nil, err
			}
		}
	}
	for listing, err := range meter.Count(ctx, "Listing what is stored", "files", 0, m.Evidence.List(ctx, "", "")) {
		if err != nil {
			return nil, fmt.Errorf("listing the evidence: %w", err)
		}
		if err := b.Stored(listing); err != nil {
			return nil, err
		}
	}
	if err := items.Each(ctx, b.Count); err != nil {
		return nil, err
	}
	return b.Finish(ctx)
}

// Outline returns the part of a record that a Report depends on.
func Outline(r *evidence.Record) *evidence.Record {
	outline := *r
	outline.Digests, outline.TextSHA256, outline.Metadata = evidence.Digests{}, "", evidence.Metadata{}
	return &outline
}
