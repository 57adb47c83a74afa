package report

import (
	"io"
	"time"

	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
)

// FirstMismatches returns the mismatches that the page names.
func (p *page) FirstMismatches() []reconcile.Mismatch { return first(p.Reconciliation.Mismatches) }

// FirstPairs returns the likely pairs that the page names.
func (p *page) FirstPairs() []reconcile.Pair { return first(p.Reconciliation.Pairs) }

// FirstCorrections returns the corrections that the page names.
func (p *page) FirstCorrections() []reconcile.Correction { return first(p.Reconciliation.Corrections) }

func first[T any](list reconcile.Bounded[T]) []T { return list.First[:min(len(list.First), listed)] }

// Differences reports whether any file is not as its collector listed it, whatever has been decided about that.
func (p *page) Differences() bool {
	v := p.Verification
	for _, r := range p.Receipts {
		for _, list := range r.Lists {
			if list.ProblemLines > 0 && list.Withdrawn == "" {
				return true
			}
		}
	}
	return v.Mismatch+v.Unlisted+v.Unchecked()+p.WrittenOff.Count > 0 || p.Losses() > 0
}

// Losses counts the write-offs of what is no exception: stored bytes that were lost, or an upload that stopped.
func (p *page) Losses() (count int64) {
	for _, c := range p.Reconciliation.Corrections.First {
		if c.Kind == ledger.WriteOffSubject {
			count++
		}
	}
	return max(0, count-p.WrittenOff.Count)
}

func (t *tables) writeCorrections(r *reconcile.Report) {
	w := t.create("mismatches.csv", io.Discard,
		"Collection", "Path", "Algorithm", "Expected", "Found", "ExpectedBy", "Outcome", "By", "Time", "Reason", "ItemID")
	for _, m := range r.Mismatches.First {
		t.write(w, m.Collection, m.Path, m.Algorithm, string(m.Expected), string(m.Found), m.ExpectedBy, m.Outcome,
			m.Decision.Actor, timestamp(m.Decision.Time), m.Decision.Reason, string(m.ID))
	}
	w = t.create("likely-pairs.csv", io.Discard, "Collection", "Missing", "Unlisted", "Digest")
	for _, pair := range r.Pairs.First {
		t.write(w, pair.Collection, pair.Missing, pair.Unlisted, string(pair.Digest))
	}
	w = t.create("corrections.csv", io.Discard, "Time", "By", "Kind", "Subject", "What", "Reason")
	for _, c := range r.Corrections.First {
		t.write(w, timestamp(c.Time), c.Actor, string(c.Kind), c.Subject, c.What, c.Reason)
	}
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
