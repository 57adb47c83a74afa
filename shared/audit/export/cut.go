package export

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"custody/shared/audit/derive"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/matter"
	"custody/shared/meter"
)

// A cut is the log at one size, with what the ledger and the store said just after.
//
// The order matters. All that an event in the cut refers to was written before the
// cut, so a later reading of the ledger and the store cannot miss any of it.
type cut struct {
	matter *matter.Matter
	reader *seal.Reader

	checkpoint seal.Checkpoint
	history    *derive.History
	// log holds the entries. Ends has the offset in it at which each file of the export ends.
	log  *spool
	ends []int64
	// rows holds each row of the ledger by id, as observedRow.encode gives it.
	rows           *disksort.Sorter
	notes, listing *spool
}

const logPartBytes = 256 << 20

func newCut(m *matter.Matter, key seal.Key) *cut {
	return &cut{
		matter: m, reader: seal.NewReader(m, key), history: derive.NewHistory(m.Scratch), rows: disksort.New(m.Scratch),
		log: &spool{dir: m.Scratch}, ends: []int64{0}, notes: &spool{dir: m.Scratch}, listing: &spool{dir: m.Scratch},
	}
}

func (c *cut) close() {
	_ = errors.Join(c.history.Close(), c.rows.Close())
	c.log.discard()
	c.notes.discard()
	c.listing.discard()
}

func (c *cut) take(ctx context.Context, options Options) error {
	if err := c.readLog(ctx); err != nil {
		return err
	}
	if err := c.readRows(ctx); err != nil {
		return err
	}
	absent, err := c.compare(nil)
	if err != nil {
		return err
	}
	if absent > 0 {
		if err := c.await(ctx, absent, options); err != nil {
			return err
		}
		// The log has grown, so the rows must be read again. Any that are ahead of it
		// by now belong to work that began after the export did.
		if err := c.readRows(ctx); err != nil {
			return err
		}
		if _, err := c.compare(nil); err != nil {
			return err
		}
	}
	if err := c.rows.Close(); err != nil {
		return err
	}
	for listing, err := range c.matter.Evidence.List(ctx, "", "") {
		if err != nil {
			return fmt.Errorf("listing the evidence: %w", err)
		}
		if err := c.listing.jsonLine(derive.Listed(listing)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cut) readLog(ctx context.Context) (err error) {
	if err := c.matter.Seal(ctx); err != nil {
		return fmt.Errorf("sealing the log: %w", err)
	}
	c.checkpoint, err = c.reader.Read(ctx, func(entry []byte) error {
		if c.log.size >= int64(len(c.ends))*logPartBytes {
			c.ends = append(c.ends, 0)
		}
		err := c.log.line(entry)
		c.ends[len(c.ends)-1] = c.log.size
		if err != nil {
			return err
		}
		return c.history.Add(entry)
	})
	return err
}

func (c *cut) readRows(ctx context.Context) error {
	if err := c.rows.Close(); err != nil {
		return err
	}
	for row, err := range meter.Count(ctx, "Listing the matter", "records", 0, c.matter.Table.Rows(ctx)) {
		if err != nil {
			return fmt.Errorf("reading the ledger: %w", err)
		}
		s := reconcile.SubjectOf(row)
		if row.Events == 0 && s.Lane == "" && reconcile.Auxiliary(s.Class) {
			continue
		}
		observed := observedRow{events: row.Events, needsNote: row.Events == 0 || s.Lane != "" || s.GivenUp || len(s.Versions) > 0}
		if s.Record != nil {
			s.Record = reconcile.Outline(s.Record)
		}
		if observed.subject, err = json.Marshal(s); err != nil {
			return err
		}
		if err := c.rows.Add([]byte(row.ID), observed.encode()); err != nil {
			return err
		}
	}
	return nil
}

// An observedRow is a row of the ledger while it is being sorted.
type observedRow struct {
	events int64
	// needsNote is set if the row says something that no event does.
	needsNote bool
	// subject is a reconcile.Subject in JSON. Most rows need no note, and are never decoded.
	subject []byte
}

func (r observedRow) encode() []byte {
	var flag byte
	if r.needsNote {
		flag = 1
	}
	return append(binary.AppendVarint([]byte{flag}, r.events), r.subject...)
}

func decodeObservedRow(data []byte) *observedRow {
	events, length := binary.Varint(data[1:])
	return &observedRow{events: events, needsNote: data[0] == 1, subject: data[1+length:]}
}

// compare sets the rows against the history and writes the notes afresh. It
// counts the events that the history lacks, and names each to lacking if that is set.
func (c *cut) compare(lacking func(evidence.ItemID, int64) error) (int64, error) {
	c.notes.discard()
	next, stop := iter.Pull2(c.history.Places())
	defer stop()
	j := join{notes: c.notes, next: next, lacking: lacking}
	j.entry, j.err, j.more = next()
	for row, err := range c.rows.Sorted() {
		if err != nil {
			return 0, err
		}
		id := evidence.ItemID(row.Key)
		for j.err == nil && j.more && j.entry.Subject < id {
			j.subject(j.entry.Subject, nil)
		}
		j.subject(id, decodeObservedRow(row.Value))
		if j.err != nil {
			return 0, j.err
		}
	}
	for j.err == nil && j.more {
		j.subject(j.entry.Subject, nil)
	}
	return j.absent, j.err
}

// A join walks the history beside the rows. It keeps its first error.
type join struct {
	notes   *spool
	lacking func(evidence.ItemID, int64) error
	next    func() (derive.Entry, error, bool)
	entry   derive.Entry
	more    bool
	err     error
	absent  int64
}

// subject passes over one subject's entries. Row is nil if the ledger has none.
func (j *join) subject(id evidence.ItemID, row *observedRow) {
	var events, logged int64
	if row != nil {
		events = row.events
	}
	for j.err == nil && j.more && j.entry.Subject == id {
		if row != nil {
			j.noteMissing(id, logged+1, j.entry.Seq-1)
		}
		logged = j.entry.Seq
		if j.err == nil {
			j.entry, j.err, j.more = j.next()
		}
	}
	j.noteMissing(id, logged+1, events)
	if j.err != nil || events == logged && (row == nil || !row.needsNote) {
		return
	}
	n := derive.Note{Behind: events < logged}
	n.ID = id
	if row != nil {
		j.err = json.Unmarshal(row.subject, &n.Subject)
	}
	n.Ahead = events > logged
	if logged > 0 {
		// The log has the subject's state, so the note keeps only what no event says.
		n.Record = nil
		n.HashList = nil
		n.Collection = nil
		n.Matter = nil
		n.Data = nil
	}
	if j.err == nil {
		j.err = j.notes.jsonLine(n)
	}
}

// noteMissing counts a run of events that the ledger has and the log does not.
func (j *join) noteMissing(id evidence.ItemID, from, through int64) {
	j.absent += max(0, through-from+1)
	for seq := from; seq <= through && j.lacking != nil && j.err == nil; seq++ {
		j.err = j.lacking(id, seq)
	}
}
