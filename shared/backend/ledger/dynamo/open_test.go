package dynamo

import (
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// A cursor finds its shard from an id, so that must stay the one that format 1 chose.
func TestTheQueuedGroupHasFormatOnesShards(t *testing.T) {
	for id, want := range map[evidence.ItemID]string{
		"00000000000000000000000000000000": "0",
		"00000000000000000000000000000007": "7",
		"0000000000000000000000000000009f": "f",
	} {
		if got := shardOf(ledger.QueuedGroup, id); got != want {
			t.Errorf("%s is in shard %q, want %q", id, got, want)
		}
	}
}

func TestTheParkedAttribute(t *testing.T) {
	for _, test := range []struct {
		name, stored string
		parked       ledger.ParkReason
		collection   string
	}{
		{name: "not parked"},
		{name: "a halt of format 1", stored: "halt", parked: ledger.Halted},
		{name: "a halt with its collection", stored: "halt:laptop", parked: ledger.Halted, collection: "laptop"},
		{name: "a collection with a colon", stored: "halt:C: drive", parked: ledger.Halted, collection: "C: drive"},
	} {
		t.Run(test.name, func(t *testing.T) {
			want := ledger.Ticket{ID: "a", Lane: evidence.IngestLane, Due: time.UnixMilli(5).UTC(), Parked: test.parked, Collection: test.collection}
			stored := rowKey(want.ID)
			setTicket(stored, want)
			if got := ticketOf(stored); textOf(stored[attrParked]) != test.stored || got != want {
				t.Errorf("it is stored as %q, and read as %+v", textOf(stored[attrParked]), got)
			}
		})
	}
}
