package derive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"custody/shared/audit/manifest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/meter"
)

// A Derivation turns a log into the rest of an export. Exporting writes what it
// gives and verifying compares it, so the two cannot disagree by mistake.
type Derivation struct {
	// Format is the export's, whose columns and facts are derived.
	Format  int
	Scratch string
	History *History
	// Ledger and Store are the files of observations: what the reconciliation needs
	// and no event says.
	Ledger, Store io.Reader

	// Event gets every event before Item gets any item.
	Event, Item func(manifest.Row) error
	DeadLetter  func(line []byte) error
	// Last, unless it is nil, gets each subject's last event, in order of subject.
	Last func(*ledger.Event) error
	// Flaw, unless it is nil, hears of each thing wrong with the log or the
	// observations themselves. The report has them among its imbalances.
	Flaw func(string)

	report *reconcile.Builder
	items  *manifest.Sorter
	// note is the next line of Ledger, or nil after the last.
	note     *Note
	nextNote func() ([]byte, error, bool)
}

// A Note is a line of ObservedLedgerFile. Its state counts only where the log
// has none for the subject.
type Note struct {
	reconcile.Subject
	// Behind says that the ledger lacks events that the log has.
	Behind bool `json:"behind,omitempty"`
}

// A Listed key is a line of ObservedStoreFile.
type Listed struct {
	Key      string   `json:"key"`
	Versions []string `json:"versions"`
}

// A subjectEvents is one subject's events so far.
type subjectEvents struct {
	id  evidence.ItemID
	seq int64
	// json is the entry that has this seq.
	json             []byte
	last, deadLetter *ledger.Event
}

// Run derives everything, uses up the History and returns the reconciliation.
func (d *Derivation) Run(ctx context.Context) (*reconcile.Report, error) {
	d.report = reconcile.NewBuilder(d.Scratch)
	defer d.report.Close()
	d.items = manifest.NewSorter(d.Scratch)
	defer d.items.Close()
	var stop func()
	d.nextNote, stop = iter.Pull2(seal.Lines(d.Ledger))
	defer stop()

	if err := d.readEvents(ctx); err != nil {
		return nil, err
	}
	if err := d.History.Close(); err != nil {
		return nil, err
	}
	if err := d.readStore(); err != nil {
		return nil, err
	}
	rows := d.items.Rows(ctx, d.Format, d.report.Count)
	for row, err := range meter.Count(ctx, "Going through the manifest", "items", d.items.Len(), rows) {
		if err == nil {
			err = d.Item(row)
		}
		if err != nil {
			return nil, err
		}
	}
	report, err := d.report.Finish(ctx)
	evidence.ClearNewer(report, d.Format)
	return report, err
}

func (d *Derivation) flaw(id evidence.ItemID, format string, args ...any) error {
	detail := fmt.Sprintf(format, args...)
	if d.Flaw != nil {
		d.Flaw(detail)
	}
	return d.report.Imbalance(reconcile.Entry{ID: id, Detail: detail})
}

func (d *Derivation) readEvents(ctx context.Context) error {
	if err := d.advanceNote(); err != nil {
		return err
	}
	var s subjectEvents
	rows := manifest.NewEventEncoder(d.Format)
	for entry, err := range meter.Count(ctx, "Following each item's history", "events", 0, d.History.Entries()) {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil && entry.Subject != "" && entry.Subject != s.id {
			err = d.finishSubject(&s)
			s = subjectEvents{id: entry.Subject}
		}
		if err == nil {
			err = d.readEvent(&s, entry, rows)
		}
		if err != nil {
			return err
		}
	}
	if err := d.finishSubject(&s); err != nil {
		return err
	}
	for d.note != nil {
		if err := d.unlogged(); err != nil {
			return err
		}
	}
	return nil
}

func (d *Derivation) readEvent(s *subjectEvents, entry Entry, rows *manifest.EventEncoder) error {
	switch {
	case entry.Subject == "":
		return d.flaw("", "Entry %d of the log is not an event.", entry.Index)
	case entry.Seq == s.seq && bytes.Equal(entry.JSON, s.json):
		return nil
	case entry.Seq == s.seq:
		return d.flaw(s.id, "Entry %d of the log conflicts with an earlier one: both are event %d of %s.", entry.Index, entry.Seq, s.id)
	case entry.Seq != s.seq+1:
		if err := d.flaw(s.id, "The log has a gap: event %d of %s is absent, and event %d is there.", s.seq+1, s.id, entry.Seq); err != nil {
			return err
		}
	}
	s.seq = entry.Seq
	s.json = entry.JSON
	event := entry.Event
	switch {
	case event == nil || event.Format > d.Format || event.Subject != s.id || event.Seq != s.seq:
		return d.flaw(s.id, "Entry %d of the log is not an event.", entry.Index)
	case event.Record != nil && (event.Class != ledger.ItemClass || event.Record.ItemID != s.id):
		return d.flaw(s.id, "Entry %d of the log holds a record that is not its subject's.", entry.Index)
	}
	s.last = event
	if event.Type == ledger.DeadLettered {
		s.deadLetter = event
	}
	return d.Event(rows.Row(event, entry.Index))
}

// finishSubject gives the state that a subject's last event left it in.
func (d *Derivation) finishSubject(s *subjectEvents) error {
	if s.last == nil {
		return nil
	}
	for d.note != nil && d.note.ID < s.id {
		if err := d.unlogged(); err != nil {
			return err
		}
	}
	var observed Note
	if d.note != nil && d.note.ID == s.id {
		observed = *d.note
		if err := d.advanceNote(); err != nil {
			return err
		}
	}
	e := s.last
	subject := &observed.Subject
	subject.ID = s.id
	subject.Class = e.Class
	subject.Record = e.Record
	subject.HashList = e.HashList
	subject.Collection = e.Collection
	subject.Matter = e.Matter
	subject.Data = e.Data
	subject.GivenUp = subject.GivenUp || e.Type == ledger.DeadLettered
	err := d.report.Add(subject)
	if err == nil && observed.Behind {
		entry := reconcile.Entry{ID: s.id, Detail: "The log has events of it that the ledger no longer has."}
		if r := e.Record; r != nil {
			entry.Collection = r.Collection
			entry.Path = r.Path
			entry.Child = !r.IsRoot()
		}
		err = d.report.Imbalance(entry)
	}
	if err == nil && e.Record != nil {
		err = d.items.Add(e.Record)
	}
	if err == nil && d.Last != nil {
		err = d.Last(e)
	}
	if dead, writtenOff := subject.Dead(); err == nil && dead {
		err = d.deadLetter(s, writtenOff)
	}
	return err
}

// unlogged takes the next note, which is about a subject with no event.
func (d *Derivation) unlogged() error {
	subject := &d.note.Subject
	if subject.Record != nil {
		subject.Ahead = true
		d.report.CountUnlogged(subject.Record)
	}
	if err := d.report.Add(subject); err != nil {
		return err
	}
	return d.advanceNote()
}

func (d *Derivation) advanceNote() error {
	var previous evidence.ItemID
	if d.note != nil {
		previous = d.note.ID
	}
	for {
		line, err, more := d.nextNote()
		d.note = nil
		if !more || err != nil && !errors.Is(err, seal.ErrLine) {
			return err
		}
		d.note = new(Note)
		if json.Unmarshal(line, d.note) == nil && d.note.ID > previous {
			return nil
		}
		if err := d.flaw("", "%s has a line that is unreadable or out of order.", ObservedLedgerFile); err != nil {
			return err
		}
	}
}

func (d *Derivation) readStore() error {
	for line, err := range seal.Lines(d.Store) {
		var key Listed
		switch {
		case err != nil && !errors.Is(err, seal.ErrLine):
		case json.Unmarshal(line, &key) != nil:
			err = d.flaw("", "%s has a line that is unreadable.", ObservedStoreFile)
		default:
			err = d.report.Stored(store.Listing(key))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A DeadLetter is a line of DeadLettersFile.
type DeadLetter struct {
	Subject    evidence.ItemID `json:"subject"`
	Class      ledger.Class    `json:"class"`
	Time       time.Time       `json:"time"`
	Collection string          `json:"collection,omitempty"`
	Path       string          `json:"path,omitempty"`
	Version    string          `json:"version,omitempty"`
	// SHA256 is the last digest known.
	SHA256     evidence.Digest `json:"sha256,omitempty"`
	Attempts   int             `json:"attempts"`
	LastError  string          `json:"last_error"`
	WrittenOff string          `json:"written_off,omitempty"`
	// Data is the last event's. For an unreadable message it is a ledger.Message.
	Data json.RawMessage `json:"data,omitempty"`
}

func (d *Derivation) deadLetter(s *subjectEvents, writtenOff string) error {
	deadLetter := s.deadLetter
	if deadLetter == nil {
		deadLetter = s.last
	}
	letter := DeadLetter{
		Subject: s.id, Class: s.last.Class, Time: deadLetter.Time, Attempts: deadLetter.Attempts, LastError: deadLetter.Detail,
		WrittenOff: writtenOff, Data: s.last.Data,
	}
	if r := s.last.Record; r != nil {
		letter.Collection = r.Collection
		letter.Path = r.Path
		letter.Version = r.Version
		letter.SHA256 = r.SHA256
		if letter.LastError == "" {
			letter.LastError = r.Detail
		}
	}
	if l := s.last.HashList; l != nil {
		letter.Collection = l.Collection
		letter.Path = l.Name
		letter.Version = l.Version
		letter.SHA256 = l.SHA256
	}
	line, err := json.Marshal(letter)
	if err != nil {
		return d.flaw(s.id, "The dead letter %s cannot be written as JSON.", s.id)
	}
	return d.DeadLetter(line)
}
