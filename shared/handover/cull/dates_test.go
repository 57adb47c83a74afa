package cull_test

import (
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/handovertest"
	"custody/shared/handover/options"
)

func TestAChatIsKeptIfAnyOfItsDaysIsInThePeriod(t *testing.T) {
	m := handovertest.New(t)
	m.Collect("c", file("ann/chat.rsmf", "hello").With(func(i *item) {
		i.Kind = evidence.Chat
		i.EmailSent = time.Date(2020, time.March, 1, 23, 0, 0, 0, time.UTC)
		i.Created = i.EmailSent
		i.Modified = time.Date(2020, time.May, 1, 1, 0, 0, 0, time.UTC)
	}))
	m.Edit(evidence.RootID("c", "ann/chat.rsmf"), func(row *ledger.Row) {
		row.Item.Record.FileModified = time.Date(2024, time.January, 1, 12, 0, 0, 0, time.UTC)
	})
	for _, test := range []struct {
		name, day string
		kept      bool
	}{
		{name: "before its first event", day: "2020-02-29"},
		{name: "between its first and last", day: "2020-04-01", kept: true},
		{name: "the day of its last", day: "2020-05-01", kept: true},
		{name: "after its last", day: "2020-05-02"},
		{name: "the day on which it was exported", day: "2024-01-01"},
	} {
		t.Run(test.name, func(t *testing.T) {
			request := cull.Request{Options: options.Default()}
			request.Options.From = test.day
			request.Options.To = test.day
			if got := fates(t, m, request); (len(got[cull.New]) == 1) != test.kept {
				t.Errorf("got %q", got)
			}
		})
	}
}
