package export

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
	"custody/shared/internal/prefetch"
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
	// Record, unless it is nil, gets each item's own last record.
	Record func(*evidence.Record) error
	// Flaw, unless it is nil, hears of each thing wrong with the log or the
	// observations themselves. The report has them among its imbalances.
	Flaw func(string)

	report *reconcile.Builder
	items  *manifest.Sorter
	// note is the next line of Ledger, or nil after the last.
	note     *note
	nextNote func() ([]byte, error, bool)
}

// A note is a line of ObservedLedgerFile. Its state counts only where the log
// has none for the subject.
type note struct {
	reconcile.Subject
	// Behind says that the ledger lacks events that the log has.
	Behind bool `json:"behind,omitempty"`
}

// A listed key is a line of ObservedStoreFile.
type listed struct {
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
	d.report, d.items = reconcile.NewBuilder(d.Scratch), manifest.NewSorter(d.Scratch)
	defer d.report.Close()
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
	rows := func(yield func(manifest.Row, error) bool) {
		for row, err := range d.items.Rows(ctx, d.Format, d.report.Count) {
			if !yield(bytes.Clone(row), err) {
				return
			}
		}
	}
	for row, err := range prefetch.Of(rows) {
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
	for entry, err := range d.History.entries() {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil && entry.subject != "" && entry.subject != s.id {
			err = d.finishSubject(&s)
			s = subjectEvents{id: entry.subject}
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

func (d *Derivation) readEvent(s *subjectEvents, entry logEntry, rows *manifest.EventEncoder) error {
	switch {
	case entry.subject == "":
		return d.flaw("", "Entry %d of the log is not an event.", entry.index)
	case entry.seq == s.seq && bytes.Equal(entry.json, s.json):
		return nil
	case entry.seq == s.seq:
		return d.flaw(s.id, "Entry %d of the log conflicts with an earlier one: both are event %d of %s.", entry.index, entry.seq, s.id)
	case entry.seq != s.seq+1:
		if err := d.flaw(s.id, "The log has a gap: event %d of %s is absent, and event %d is there.", s.seq+1, s.id, entry.seq); err != nil {
			return err
		}
	}
	s.seq, s.json = entry.seq, entry.json
	event := entry.event
	switch {
	case event == nil || event.Format > d.Format || event.Subject != s.id || event.Seq != s.seq:
		return d.flaw(s.id, "Entry %d of the log is not an event.", entry.index)
	case event.Record != nil && (event.Class != ledger.ItemClass || event.Record.ItemID != s.id):
		return d.flaw(s.id, "Entry %d of the log holds a record that is not its subject's.", entry.index)
	}
	s.last = event
	if event.Type == ledger.DeadLettered {
		s.deadLetter = event
	}
	return d.Event(rows.Row(event, entry.index))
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
	var observed note
	if d.note != nil && d.note.ID == s.id {
		observed = *d.note
		if err := d.advanceNote(); err != nil {
			return err
		}
	}
	subject, e := &observed.Subject, s.last
	subject.ID, subject.Class, subject.Record, subject.Data = s.id, e.Class, e.Record, e.Data
	subject.HashList, subject.Collection, subject.Matter = e.HashList, e.Collection, e.Matter
	subject.GivenUp = subject.GivenUp || e.Type == ledger.DeadLettered
	err := d.report.Add(subject)
	if err == nil && observed.Behind {
		entry := reconcile.Entry{ID: s.id, Detail: "The log has events of it that the ledger no longer has."}
		if r := e.Record; r != nil {
			entry.Collection, entry.Path, entry.Child = r.Collection, r.Path, !r.IsRoot()
		}
		err = d.report.Imbalance(entry)
	}
	if err == nil && e.Record != nil {
		err = d.items.Add(e.Record)
	}
	if err == nil && e.Record != nil && d.Record != nil {
		err = d.Record(e.Record)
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
		d.note = new(note)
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
		var key listed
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
		letter.Collection, letter.Path, letter.Version, letter.SHA256 = r.Collection, r.Path, r.Version, r.SHA256
		if letter.LastError == "" {
			letter.LastError = r.Detail
		}
	}
	if l := s.last.HashList; l != nil {
		letter.Collection, letter.Path, letter.Version, letter.SHA256 = l.Collection, l.Name, l.Version, l.SHA256
	}
	line, err := json.Marshal(letter)
	if err != nil {
		return d.flaw(s.id, "The dead letter %s cannot be written as JSON.", s.id)
	}
	return d.DeadLetter(line)
}
