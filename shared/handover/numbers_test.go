package handover_test

import (
	"bytes"
	"errors"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
)

func TestADamagedRowNeverGivesANumberTwice(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", file("ann/a", "a"), file("ann/b", "b"), file("ann/c", "c"))
	f.deliver("v1")
	f.Collect("d", file("bob/d", "d"))
	f.Edit(evidence.DeriveID("delivery", "1"), func(row *ledger.Row) {
		row.Data = bytes.Replace(row.Data, []byte(`"count":3`), []byte(`"count":2`), 1)
	})
	if _, err := f.open().Deliver(t.Context(), f.order("v2")); !errors.Is(err, deliveries.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
