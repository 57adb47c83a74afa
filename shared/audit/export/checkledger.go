package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"custody/shared/audit/derive"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/matter"
	"custody/shared/meter"
)

// CheckLedger compares every row of the ledger with its last event in the sealed log.
// An export is made from the log, but a delivery is made from the rows, which nothing
// signs. If any differs, the error is ledger.ErrDamaged, and says what to do.
//
// It reads the whole log and the whole ledger, in memory that depends on neither.
// Work may go on meanwhile. A row that is still open is not compared.
func CheckLedger(ctx context.Context, m *matter.Matter) error {
	var count, unrestorable int64
	var first difference
	err := compareLedger(ctx, m, func(d difference) error {
		count++
		if d.sealed == nil || d.row == nil {
			unrestorable++
		}
		if count == 1 {
			first = d
		}
		return nil
	})
	if err != nil || count == 0 {
		return err
	}
	what := fmt.Sprintf("the row for %s %s", first.subject, first.how)
	if count > 1 {
		what += fmt.Sprintf(", and %d more differ", count-1)
	}
	if unrestorable > 0 {
		return fmt.Errorf("%w: %s; restore the ledger from a copy (in a folder, it is matter.db)", ledger.ErrDamaged, what)
	}
	return fmt.Errorf("%w: %s; custody retry --damaged puts the rows back as the log has them", ledger.ErrDamaged, what)
}

// RestoreLedger puts each row that CheckLedger would name back as the sealed log has it,
// as a correction by actor, and returns how many that was.
func RestoreLedger(ctx context.Context, m *matter.Matter, actor, why string) (restored int64, err error) {
	l := &ledger.Ledger{Table: m.Table, Actor: actor}
	err = compareLedger(ctx, m, func(d difference) error {
		if d.sealed == nil || d.row == nil {
			return fmt.Errorf("%w: the row for %s %s, and cannot be made again; restore the ledger from a copy (in a folder, it is matter.db)",
				ledger.ErrDamaged, d.subject, d.how)
		}
		// The correction comes first, so that no row is ever mended in silence.
		correction := ledger.Correction{Kind: ledger.RestoreRow, Subject: d.subject, Decision: l.Decide(why)}
		if err := l.RecordCorrection(ctx, correction); err != nil {
			return err
		}
		_, err := l.Update(ctx, d.row.ID, func(row *ledger.Row) (*ledger.Event, error) {
			if row.Revision != d.row.Revision {
				return nil, errors.New("the ledger changed while it was being restored; let the work finish and run the command again")
			}
			d.sealed.restore(row)
			return &ledger.Event{Type: ledger.Restored, Detail: "It " + d.how + "."}, nil
		})
		restored++
		return err
	})
	return restored, err
}

// A difference is a row that is not what the log says. Row is nil if the ledger lacks
// the row, and sealed is nil if nothing says what the row should be.
type difference struct {
	subject, how string
	row          *rowState
	sealed       *rowState
}

// A rowState is the part of a row that its events carry.
type rowState struct {
	ID               evidence.ItemID
	Revision, Events int64
	Open             bool

	Class      ledger.Class
	Record     *evidence.Record
	HashList   *ledger.HashList
	Collection *ledger.Collection
	Matter     *ledger.Matter
	Data       json.RawMessage `json:",omitempty"`

	// delivered is set once a delivery's first volume is whole.
	delivered bool
}

// dataIsLogged reports whether each change to a class's Data is an event that carries it.
func dataIsLogged(class ledger.Class) bool {
	// The names are those of packages that come after this one. The lanes' jobs are not among
	// them, since a checkpoint changes their Data with no event.
	return slices.Contains([]ledger.Class{ledger.ItemClass, ledger.CorrectionClass, "delivery", "production", "bates", "proof"}, class)
}

func stateOfRow(row *ledger.Row) *rowState {
	s := &rowState{
		ID: row.ID, Revision: row.Revision, Events: row.Events, Open: row.Work.Open(),
		Class: row.Class, HashList: row.HashList, Collection: row.Collection, Matter: row.Matter,
	}
	if row.Class == ledger.ItemClass && row.Item != nil {
		s.Record = &row.Item.Record
	}
	if dataIsLogged(row.Class) {
		s.Data = row.Data
	}
	return s
}

// stateAfter returns the state that an event leaves. Before is nil for a subject's first.
func stateAfter(before *rowState, event *ledger.Event) *rowState {
	s := &rowState{
		ID: event.Subject, Events: event.Seq,
		Class: event.Class, Record: event.Record, HashList: event.HashList, Collection: event.Collection, Matter: event.Matter,
	}
	if dataIsLogged(event.Class) {
		s.Data = event.Data
	}
	s.delivered = event.Class == "delivery" && event.Type == "delivered"
	// Each copy of a volume has an event that describes it, and the row keeps to the first.
	if before != nil && before.delivered {
		s.delivered = true
		s.Data = before.Data
	}
	return s
}

func (s *rowState) restore(row *ledger.Row) {
	row.Class = s.Class
	row.Events = s.Events
	row.HashList, row.Collection, row.Matter = s.HashList, s.Collection, s.Matter
	if s.Record != nil {
		if row.Item == nil {
			row.Item = new(ledger.Item)
		}
		row.Item.Record = *s.Record
	}
	if dataIsLogged(s.Class) {
		row.Data = s.Data
	}
}

func (s *rowState) name() string {
	switch {
	case s.Record != nil:
		return fmt.Sprintf("%q", store.EvidenceKey(s.Record.Collection, s.Record.Path))
	case s.HashList != nil:
		return fmt.Sprintf("%q", store.HashListKey(s.HashList.Collection, s.HashList.Name))
	}
	return fmt.Sprintf("%s %s", s.Class, s.ID)
}

// equal compares two states as they are encoded, which is how the log has them.
func (s *rowState) equal(other *rowState) bool {
	encode := func(s rowState) []byte {
		s.Revision = 0
		// A state that came out of JSON can be put back into it.
		data, _ := json.Marshal(s)
		return data
	}
	return bytes.Equal(encode(*s), encode(*other))
}

// compareLedger calls found with each difference. The log is read first, so a row can
// be ahead of it and never behind.
func compareLedger(ctx context.Context, m *matter.Matter, found func(difference) error) error {
	history := derive.NewHistory(m.Scratch)
	defer history.Close()
	if err := readSealed(ctx, m, history); err != nil {
		return err
	}
	rows := disksort.New(m.Scratch)
	defer rows.Close()
	for row, err := range meter.Count(ctx, "Checking the matter against its log", "records", 0, m.Table.Rows(ctx)) {
		var data []byte
		if err == nil {
			data, err = json.Marshal(stateOfRow(row))
		}
		if err == nil {
			err = rows.Add([]byte(row.ID), data)
		}
		if err != nil {
			return fmt.Errorf("reading the ledger: %w", err)
		}
	}

	next, stop := iter.Pull2(lastEvents(history))
	defer stop()
	sealed, err, more := next()
	// skipTo reports the logged subjects before id, which have no row.
	skipTo := func(id evidence.ItemID) error {
		for ; more && err == nil && sealed.ID < id; sealed, err, more = next() {
			if err := found(difference{subject: sealed.name(), how: "has gone", sealed: sealed}); err != nil {
				return err
			}
		}
		return err
	}
	for pair, sortErr := range rows.Sorted() {
		row := new(rowState)
		if err := errors.Join(sortErr, ctx.Err()); err != nil {
			return err
		}
		if err := errors.Join(json.Unmarshal(pair.Value, row), skipTo(evidence.ItemID(pair.Key))); err != nil {
			return err
		}
		var own *rowState
		if more && sealed.ID == row.ID {
			own = sealed
			sealed, err, more = next()
		}
		if err := compareRow(ctx, m, row, own, found); err != nil {
			return err
		}
	}
	const afterEveryID = "~"
	return skipTo(afterEveryID)
}

func readSealed(ctx context.Context, m *matter.Matter, history *derive.History) error {
	key, err := seal.PublicKey(ctx, m)
	if err != nil {
		return err
	}
	if err := m.Seal(ctx); err != nil {
		return fmt.Errorf("sealing the log: %w", err)
	}
	_, err = seal.NewReader(m, key).Read(ctx, history.Add)
	return err
}

// lastEvents yields the state that each subject's last event gives it, by id.
func lastEvents(history *derive.History) iter.Seq2[*rowState, error] {
	return func(yield func(*rowState, error) bool) {
		var last *rowState
		for entry, err := range history.Entries() {
			if err != nil {
				yield(nil, err)
				return
			}
			if entry.Event == nil || entry.Subject == "" {
				// An export names an entry that is no event. It says nothing about any row.
				continue
			}
			if last != nil && last.ID != entry.Event.Subject {
				if !yield(last, nil) {
					return
				}
				last = nil
			}
			last = stateAfter(last, entry.Event)
		}
		if last != nil {
			yield(last, nil)
		}
	}
}

func compareRow(ctx context.Context, m *matter.Matter, row, sealed *rowState, found func(difference) error) error {
	var logged int64
	if sealed != nil {
		logged = sealed.Events
	}
	if row.Events > logged {
		// The sealer has yet to take the row's last event, so the ledger's own copy must serve.
		for entry, err := range m.Table.Events(ctx, row.ID) {
			var event *ledger.Event
			if err == nil && entry.Seq <= row.Events {
				event, err = ledger.DecodeEvent(entry.JSON)
			}
			if err != nil {
				return err
			}
			if event != nil && entry.Seq > logged {
				sealed = stateAfter(sealed, event)
			}
		}
	}
	switch {
	case sealed == nil && row.Events == 0 && (row.Open || row.Class != ledger.ItemClass):
		return nil
	case sealed == nil:
		return found(difference{subject: row.name(), how: "has no event behind it", row: row})
	case row.Events == sealed.Events && (row.Open || row.Class == ledger.ExpectedClass && sealed.Class == row.Class), row.equal(sealed):
		return nil
	}
	return found(difference{subject: sealed.name(), how: "differs from the sealed log", row: row, sealed: sealed})
}
