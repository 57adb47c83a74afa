package export

import (
	"context"
	"errors"
	"fmt"

	"custody/shared/audit/derive"
	"custody/shared/audit/manifest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/evidence"
	"custody/shared/matter"
)

// A Snapshot is what an export would be made from, for a caller that writes something else.
type Snapshot struct {
	// History holds the entries under Checkpoint. They include every event that the
	// ledger had when the snapshot was asked for.
	History    *derive.History
	Checkpoint seal.Checkpoint
	Key        seal.Key

	cut *cut
}

// TakeSnapshot waits for the sealer as an export does. The caller closes the result.
func TakeSnapshot(ctx context.Context, m *matter.Matter, options Options) (*Snapshot, error) {
	c, key, err := begin(ctx, m, options)
	if err != nil {
		return nil, err
	}
	c.log.discard()
	return &Snapshot{History: c.history, Checkpoint: c.checkpoint, Key: key, cut: c}, nil
}

// Close removes the temporary files.
func (s *Snapshot) Close() { s.cut.close() }

// Reconcile returns the report that an export would have, and uses up the History.
// A log that contradicts itself gives seal.ErrDamaged.
func (s *Snapshot) Reconcile(ctx context.Context) (*reconcile.Report, error) {
	notes, notesErr := s.cut.notes.content()
	listing, listingErr := s.cut.listing.content()
	if err := errors.Join(notesErr, listingErr); err != nil {
		return nil, err
	}
	var flaw error
	ignore := func(manifest.Row) error { return nil }
	derivation := derive.Derivation{
		Format: evidence.Format, Scratch: s.cut.matter.Scratch, History: s.History, Ledger: notes, Store: listing,
		Event: ignore, Item: ignore, DeadLetter: func([]byte) error { return nil },
		Flaw: func(detail string) { flaw = fmt.Errorf("%w: %s", seal.ErrDamaged, detail) },
	}
	report, err := derivation.Run(ctx)
	return report, errors.Join(err, flaw)
}
