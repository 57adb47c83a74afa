package export_test

import (
	"errors"
	"strings"
	"testing"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

func TestARowThatDiffersFromTheLogIsNoticedAndPutBack(t *testing.T) {
	child := evidence.ChildID(evidence.RootID(exporttest.Collection, "x.zip"), "a")
	for _, test := range []struct {
		name   string
		id     evidence.ItemID
		damage func(*ledger.Row)
	}{
		{name: "a column", id: child, damage: func(row *ledger.Row) { row.Item.Record.Title = "another" }},
		{name: "a mark of retirement", id: child, damage: func(row *ledger.Row) { row.Item.Record.Retired = true }},
		{name: "too many events", id: child, damage: func(row *ledger.Row) { row.Events += 2 }},
		{name: "too few events", id: child, damage: func(row *ledger.Row) { row.Events-- }},
		{name: "a collection", id: ledger.CollectionID(exporttest.Collection), damage: func(row *ledger.Row) { row.Collection.Closed = false }},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := exporttest.New(t)
			c.Archive("x.zip", "a", "b")
			c.Must(export.CheckLedger(t.Context(), c.Matter))

			c.Edit(test.id, "", test.damage)
			err := export.CheckLedger(t.Context(), c.Matter)
			if !errors.Is(err, ledger.ErrDamaged) || !strings.Contains(err.Error(), "custody retry --damaged") {
				t.Fatalf("got %v", err)
			}
			restored, err := export.RestoreLedger(t.Context(), c.Matter, "test", "A bad bit.")
			c.Must(errors.Join(err, export.CheckLedger(t.Context(), c.Matter)))
			result, err := export.ToMatter(t.Context(), c.Matter, export.Options{})
			c.Must(err)
			if report := result.Report; restored != 1 || report.Corrections.Count != 1 || len(report.Problems) > 0 {
				t.Errorf("%d rows were restored, with %+v and the problems %q", restored, report.Corrections, report.Problems)
			}
		})
	}
}

func TestWhatTheLaterStepsRecordIsComparedToo(t *testing.T) {
	const recorded = `{"first":100}`
	for _, test := range []struct {
		name  string
		class ledger.Class
		event ledger.EventType
		// again is the Data of a further event, which the row does not take.
		again string
	}{
		{name: "a delivery", class: "delivery", event: "numbered"},
		{name: "a delivery that was written again", class: "delivery", event: "delivered", again: `{"first":100,"bytes":7}`},
		{name: "a production", class: "production", event: "produced"},
		{name: "the Bates register", class: "bates", event: "bates_reserved"},
		{name: "a proof", class: "proof", event: "proved"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := exporttest.New(t)
			id := evidence.DeriveID("later")
			c.Edit(id, test.event, func(row *ledger.Row) {
				row.Class = test.class
				row.Data = []byte(recorded)
			})
			if test.again != "" {
				l := ledger.Ledger{Table: c.Table, Actor: "test"}
				_, err := l.Update(t.Context(), id, func(*ledger.Row) (*ledger.Event, error) {
					return &ledger.Event{Type: test.event, Data: []byte(test.again)}, nil
				})
				c.Must(err)
			}
			c.Must(export.CheckLedger(t.Context(), c.Matter))

			c.Edit(id, "", func(row *ledger.Row) { row.Data = []byte(`{"first":10}`) })
			if err := export.CheckLedger(t.Context(), c.Matter); !errors.Is(err, ledger.ErrDamaged) {
				t.Fatalf("got %v", err)
			}
			_, err := export.RestoreLedger(t.Context(), c.Matter, "test", "A bad bit.")
			c.Must(errors.Join(err, export.CheckLedger(t.Context(), c.Matter)))
			row, err := c.Table.Load(t.Context(), id)
			if err != nil || string(row.Data) != recorded {
				t.Errorf("got %+v, %v", row, err)
			}
		})
	}
}
