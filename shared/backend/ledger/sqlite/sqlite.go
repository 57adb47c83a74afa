// Package sqlite is the ledger.Table of an embedded matter.
package sqlite

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/internal/sqlitedb"
)

// Both tables are keyed by order of arrival, so that the rows being worked on
// share pages. Only the index of ids is written at random.
const schema = `
CREATE TABLE IF NOT EXISTS rows (
	n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL, class TEXT NOT NULL,
	lane TEXT NOT NULL, due INTEGER NOT NULL, held INTEGER NOT NULL, parked TEXT NOT NULL,
	size INTEGER NOT NULL, body BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS open_rows ON rows (n) WHERE lane != '';
CREATE TABLE IF NOT EXISTS events (
	n INTEGER PRIMARY KEY, row INTEGER NOT NULL, subject TEXT NOT NULL, seq INTEGER NOT NULL, body BLOB NOT NULL,
	UNIQUE (row, seq));`

// A Table keeps the ledger in a database.
type Table struct{ db *sqlitedb.DB }

// New returns the Table in db, creating it if need be.
func New(db *sqlitedb.DB) (*Table, error) { return &Table{db}, db.Define("events", schema) }

// A storedRow is a row's body and that of its last event, which may hold its record.
type storedRow struct{ body, lastEvent []byte }

const storedColumns = `n, body, (SELECT body FROM events WHERE row = rows.n ORDER BY seq DESC LIMIT 1)`

// selectRows runs a query of storedColumns, and sets last to the number of the last row found.
func (t *Table) selectRows(last *int64, query string, args ...any) ([]storedRow, error) {
	return sqlitedb.Select(t.db, func(scan sqlitedb.Scanner) (row storedRow, err error) {
		err = scan(last, &row.body, &row.lastEvent)
		return row, err
	}, query, args...)
}

// Load implements ledger.Table.
func (t *Table) Load(_ context.Context, id evidence.ItemID) (*ledger.Row, error) {
	found, err := t.selectRows(new(int64), `SELECT `+storedColumns+` FROM rows WHERE id = ?`, string(id))
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, ledger.ErrNotFound
	}
	return ledger.DecodeRowBeside(found[0].body, found[0].lastEvent)
}

// Advance implements ledger.Table.
func (t *Table) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	body, err := row.EncodeBeside(event)
	if err != nil {
		return err
	}
	var size int64
	if row.Item != nil {
		size = row.Item.Record.Bytes()
	}
	query := `UPDATE rows SET revision = ?2, class = ?3, lane = ?4, due = ?5, held = ?6, parked = ?7, size = ?8, body = ?9
		WHERE id = ?1 AND revision = ?2 - 1`
	if row.Revision == 1 {
		query = `INSERT INTO rows (id, revision, class, lane, due, held, parked, size, body)
			VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO NOTHING`
	}
	ticket := row.Ticket()
	args := []any{
		string(row.ID), row.Revision, string(row.Class),
		string(ticket.Lane), ticket.Due.UnixMilli(), ticket.Leased, string(ticket.Parked), size, body,
	}
	return t.db.Write(ctx, func(tx *sqlitedb.Tx) error {
		changed, err := tx.Exec(query, args...)
		if err == nil && changed == 0 {
			return ledger.ErrStale
		}
		if err == nil && event != nil {
			_, err = tx.Exec(`INSERT INTO events (row, subject, seq, body) VALUES ((SELECT n FROM rows WHERE id = ?1), ?1, ?2, ?3)`,
				string(event.Subject), event.Seq, event.JSON)
		}
		return err
	})
}

// Open implements ledger.Table. The oldest rows come first.
func (t *Table) Open(ctx context.Context) iter.Seq2[ledger.Ticket, error] {
	return t.openAfter(ctx, "")
}

func (t *Table) openAfter(ctx context.Context, after evidence.ItemID) iter.Seq2[ledger.Ticket, error] {
	var last int64
	return sqlitedb.Pages(ctx, func() ([]ledger.Ticket, error) {
		return sqlitedb.Select(t.db, func(scan sqlitedb.Scanner) (ticket ledger.Ticket, err error) {
			var due int64
			err = scan(&last, (*string)(&ticket.ID), (*string)(&ticket.Lane), &due, &ticket.Leased, (*string)(&ticket.Parked))
			ticket.Due = time.UnixMilli(due).UTC()
			return ticket, err
		}, `SELECT n, id, lane, due, held, parked FROM rows INDEXED BY open_rows WHERE lane != ''
			AND n > max(?, ifnull((SELECT n FROM rows WHERE id = ?), 0)) ORDER BY n LIMIT 256`, last, string(after))
	})
}

// Rows implements ledger.Table.
func (t *Table) Rows(ctx context.Context, classes ...ledger.Class) iter.Seq2[*ledger.Row, error] {
	return func(yield func(*ledger.Row, error) bool) {
		for stored, err := range t.storedRows(ctx, classes) {
			var row *ledger.Row
			if err == nil {
				row, err = ledger.DecodeRowBeside(stored.body, stored.lastEvent)
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

func (t *Table) storedRows(ctx context.Context, classes []ledger.Class) iter.Seq2[storedRow, error] {
	var last int64
	return sqlitedb.Pages(ctx, func() ([]storedRow, error) {
		wanted, err := json.Marshal(classes)
		if err != nil {
			return nil, err
		}
		return t.selectRows(&last, `SELECT `+storedColumns+` FROM rows
			WHERE n > ? AND (? OR class IN (SELECT value FROM json_each(?))) ORDER BY n LIMIT 128`, last, len(classes) == 0, string(wanted))
	})
}

// Tally implements ledger.Table.
func (t *Table) Tally(context.Context) (ledger.Tally, error) {
	tallies, err := sqlitedb.Select(t.db, func(scan sqlitedb.Scanner) (tally ledger.Tally, err error) {
		err = scan(&tally.Items, &tally.ItemsDone, &tally.Bytes, &tally.BytesDone)
		return tally, err
	}, `SELECT count(*), ifnull(sum(lane = ''), 0), ifnull(sum(size), 0), ifnull(sum(size * (lane = '')), 0) FROM rows WHERE class = ?`,
		string(ledger.ItemClass))
	if err != nil {
		return ledger.Tally{}, err
	}
	return tallies[0], nil
}

func readEntry(scan sqlitedb.Scanner) (entry ledger.Entry, err error) {
	err = scan((*string)(&entry.Subject), &entry.Seq, &entry.JSON)
	return entry, err
}

// Events implements ledger.Table.
func (t *Table) Events(ctx context.Context, subject evidence.ItemID) iter.Seq2[ledger.Entry, error] {
	var last int64
	return sqlitedb.Pages(ctx, func() ([]ledger.Entry, error) {
		entries, err := sqlitedb.Select(t.db, readEntry,
			`SELECT subject, seq, body FROM events WHERE row = (SELECT n FROM rows WHERE id = ?) AND seq > ? ORDER BY seq LIMIT 128`,
			string(subject), last)
		if len(entries) > 0 {
			last = entries[len(entries)-1].Seq
		}
		return entries, err
	})
}

// Reseal implements ledger.Table. Feed loses nothing, so there is nothing to repair.
func (t *Table) Reseal(context.Context, evidence.ItemID, int64) error { return nil }

// FeedSize is the most events that Feed returns.
const FeedSize = 2000

// Feed returns the events after the first skip, in the order of their commits.
// No event is ever deleted, so n counts them.
func (t *Table) Feed(_ context.Context, skip int64) ([]ledger.Entry, error) {
	return sqlitedb.Select(t.db, readEntry, `SELECT subject, seq, body FROM events WHERE n > ? ORDER BY n LIMIT ?`, skip, FeedSize)
}
