package pipeline

import (
	"testing"
	"testing/synctest"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/memledger"
)

func TestAReadingIsSharedOnlyWithThoseWhoBeganBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, id := &ledger.Ledger{Table: new(memledger.Table)}, ledger.CollectionID("c")
		var s rowCache
		write := func() {
			if _, err := l.Update(t.Context(), id, func(row *ledger.Row) (*ledger.Event, error) {
				row.Class = ledger.CollectionClass
				return nil, nil
			}); err != nil {
				t.Fatal(err)
			}
		}
		expect := func(who string, since readMark, revision int64) {
			if row, err := s.find(t.Context(), l, id, since); err != nil || row.Revision != revision {
				t.Fatalf("%s saw %+v (%v), and should see revision %d", who, row, err, revision)
			}
		}
		early := s.now()
		write()
		expect("the first", early, 1)
		write()
		expect("one that began with it", early, 1)
		expect("one that began after the write", s.now(), 2)
		write()
		time.Sleep(readMarkLife)
		expect("a slow one", early, 3)
	})
}
