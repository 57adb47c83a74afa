package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/intake/hashlist"
	"custody/shared/intake/upload"
)

// maxProblems bounds the runs of bad lines that a list's row names one by one.
const maxProblems = 1000

// A load applies one hash list to the rows of the files that it names.
type load struct {
	intake *Intake
	id     evidence.ItemID
	state  ledger.HashList
	// collection is as it was when the load began. If it was closed, every file
	// that is coming has come, and an entry without one is missing.
	collection ledger.Collection
	// progress is told of a line up to which every entry has been applied.
	progress func(line int64) error
}

// loadList is the work for a hash list's row. A list too long for one invocation
// is offered again, and carries on from its cursor.
func (a *Attempt) loadList(ctx context.Context) error {
	defer a.Time("hashlist")()
	l := &load{intake: a.worker.Intake(), id: a.Row.ID, state: *a.Row.HashList, progress: func(line int64) error {
		return a.Commit(a.cleanupCtx, func(row *ledger.Row) (*ledger.Event, error) {
			row.HashList.Cursor, row.Work.Attempts = line, 0
			return nil, nil
		})
	}}
	start := l.state.Cursor
	err := l.run(ctx)
	if err == nil && l.collection.Closed && !l.state.Own {
		err = l.intake.release(ctx, l.collection, true, false)
	}
	if errors.Is(context.Cause(ctx), errOutOfTime) && a.Row.HashList.Cursor > start {
		return a.Commit(a.cleanupCtx, func(row *ledger.Row) (*ledger.Event, error) {
			row.Work.Offer(evidence.IngestLane, 0)
			return nil, nil
		})
	}
	if err != nil {
		return err
	}
	return a.Commit(ctx, l.record)
}

// record is the change that ends a load.
func (l *load) record(row *ledger.Row) (*ledger.Event, error) {
	state := l.state
	state.Loaded = true
	state.Cursor = 0
	state.Withdrawn = row.HashList.Withdrawn
	if slices.Equal(state.Problems, row.HashList.Problems) {
		state.WrittenOff = row.HashList.WrittenOff
	}
	row.HashList = &state
	row.Work.Finish()
	return &ledger.Event{Type: ledger.Loaded}, nil
}

func (l *load) run(ctx context.Context) (err error) {
	if l.collection, err = l.intake.collection(ctx, l.state.Collection); err != nil {
		return err
	}
	object := store.Object{Key: store.HashListKey(l.state.Collection, l.state.Name), Version: l.state.Version, Size: l.state.Size}
	r, err := l.intake.matter.Evidence.Open(ctx, object)
	if err != nil {
		return err
	}
	content, err := spool.Fill(ctx, l.intake.matter.Scratch, spool.SHA256, r)
	if err != nil {
		return err
	}
	defer content.Close()
	s := &l.state
	if s.SHA256 != "" && s.SHA256 != content.Digests.SHA256 {
		return errors.New("the stored list is not the one that was received; upload it again, or withdraw it")
	}
	s.SHA256 = content.Digests.SHA256
	s.Entries, s.Applied, s.Absent = 0, 0, 0
	s.Problems, s.WrittenOff = nil, ""
	if s.Own {
		return l.runOwn(ctx, content)
	}

	alignment, err := hashlist.Align(l.intake.matter.Scratch, hashlist.Read(s.Name, store.Stream(content)), l.files(ctx))
	if err != nil {
		return err
	}
	defer alignment.Close()
	// While the collection is open, an inexact path match is used only if every entry
	// of the list finds a file.
	s.Entries = alignment.Entries
	s.Streams = alignment.Streams
	s.Settled = l.collection.Closed || alignment.Absent == 0
	work := newBatch(ctx, s.Cursor, l.progress)
	for match, err := range alignment.Matches() {
		switch {
		case err != nil:
		case match.Problem != "":
			if s.Settled || match.Path == "" {
				l.problem(match.Line, match.Problem)
			}
		case s.Settled || match.File == match.Path && hashlist.Relative(match.Path):
			s.Applied++
			if match.Absent {
				s.Absent++
			}
			err = work.add(match.Line, func(ctx context.Context) error { return l.apply(ctx, match) })
		}
		if err != nil {
			return errors.Join(err, work.wait())
		}
	}
	if s.Entries == 0 {
		s.Problems = []ledger.Problem{{Reason: "No line of it holds a digest and a file name, so it is not a hash list that Custody can read."}}
	}
	return work.wait()
}

// files yields the path of everything uploaded to the collection.
func (l *load) files(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		prefix := store.EvidenceKey(l.state.Collection, "")
		for listing, err := range l.intake.matter.Evidence.List(ctx, prefix, "") {
			if err == nil && strings.HasSuffix(listing.Key, "/") {
				continue
			}
			if !yield(strings.TrimPrefix(listing.Key, prefix), err) {
				return
			}
		}
	}
}

// problem names a line that cannot be used. Neighbours with one reason share a run.
func (l *load) problem(line int64, reason string) {
	problems := l.state.Problems
	if n := len(problems); n > 0 {
		last := &problems[n-1]
		if n == maxProblems {
			last.Through, last.Reason = line, "Too many of these lines are unusable to name each."
			return
		}
		if last.Reason == reason && max(last.Line, last.Through) == line-1 {
			last.Through = line
			return
		}
	}
	l.state.Problems = append(problems, ledger.Problem{Line: line, Reason: cleanDetail(reason)})
}

// apply writes one of the collector's entries to the row of the file it names.
func (l *load) apply(ctx context.Context, match hashlist.Match) error {
	listed := ledger.Listed{List: l.id, Name: l.state.Name, Line: match.Line, Digests: match.Digests}
	if baseName(match.File) == baseName(l.state.Name) {
		listed.Self = l.state.SHA256
	}
	return l.intake.updateRoot(ctx, l.state.Collection, match.File, func(row *ledger.Row) (changed bool) {
		c := row.Item.Custody
		// Each list has its own entry, so that withdrawing one leaves the others'.
		if !slices.ContainsFunc(c.Listed, func(have ledger.Listed) bool { return have.List == l.id && have.Digests == listed.Digests }) {
			c.Listed = append(c.Listed, listed)
			changed = true
		}
		if !pinned(row) {
			row.Item.Record.Withdrawn = l.collection.Withdrawn
		}
		if match.Absent && l.collection.Closed && !pinned(row) && c.AbsentAt < l.collection.Closes {
			c.AbsentAt, changed = l.collection.Closes, true
		}
		return changed
	})
}

// runOwn applies the list that `custody upload` sends after its files. Each file
// carries its own digest, so the list only matters for what has no object.
func (l *load) runOwn(ctx context.Context, content store.Content) error {
	s := &l.state
	s.Settled = true
	s.Mark = upload.ReadMark(s.Name, store.Stream(content))
	if s.Mark != nil {
		return nil
	}
	work := newBatch(ctx, s.Cursor, l.progress)
	nextFile, stop := iter.Pull2(l.files(ctx))
	defer stop()
	file, listErr, more := nextFile()
	for entry, err := range hashlist.ReadOwn(store.Stream(content)) {
		if err != nil {
			l.problem(entry.Line, err.Error())
			break
		}
		s.Entries++
		s.Applied++
		for more && listErr == nil && file < entry.Path {
			file, listErr, more = nextFile()
		}
		if err = listErr; err == nil && file != entry.Path {
			err = work.add(entry.Line, func(ctx context.Context) error { return l.applyOwn(ctx, entry) })
		}
		if err != nil {
			return errors.Join(err, work.wait())
		}
	}
	return work.wait()
}

func (l *load) applyOwn(ctx context.Context, entry hashlist.OwnEntry) error {
	if key := store.EvidenceKey(l.state.Collection, entry.Path); len(key) <= store.MaxKey {
		versions, err := l.intake.matter.Evidence.Versions(ctx, key)
		if err != nil || len(versions) > 0 {
			return err
		}
	}
	listed := ledger.Listed{List: l.id, Name: l.state.Name, Line: entry.Line, Own: true, Digests: evidence.Digests{SHA256: entry.SHA256}}
	return l.intake.updateRoot(ctx, l.state.Collection, entry.Path, func(row *ledger.Row) bool {
		c := row.Item.Custody
		if pinned(row) || entry.Fault != nil && c.NotSent != nil || slices.Contains(c.Listed, listed) {
			return false
		}
		c.NotSent = entry.Fault
		if entry.Fault == nil {
			c.Listed = append(c.Listed, listed)
		}
		row.Item.Record.Withdrawn = l.collection.Withdrawn
		if entry.Custodian != "" && !c.Assigned {
			row.Item.Record.Custodian = entry.Custodian
		}
		return true
	})
}

// updateRoot lets edit add to what is known of a root, which need not have
// arrived, and then draws the consequences.
func (in *Intake) updateRoot(ctx context.Context, collection, path string, edit func(*ledger.Row) (changed bool)) error {
	var before evidence.Record
	var event *ledger.Event
	row, err := in.Update(ctx, evidence.RootID(collection, path), func(row *ledger.Row) (*ledger.Event, error) {
		asRoot(row, collection, path)
		before = row.Item.Record
		history := row.Data
		event = nil
		if !edit(row) {
			return nil, ledger.ErrNoChange
		}
		if !pinned(row) {
			if err := concludeAbsent(row); err != nil {
				return nil, err
			}
		}
		applyGate(row)
		switch now := &row.Item.Record; {
		case row.Class != ledger.ItemClass:
			if row.Events > 0 && before.Status == evidence.Missing {
				event = &ledger.Event{Type: ledger.Withdrawn, Detail: fmt.Sprintf("The entry for %q was found to name a file with another path.", path)}
			}
		case now.Status == evidence.Missing && *now != before:
			event = &ledger.Event{Type: ledger.Missed}
		case before.Status != now.Status:
			event = &ledger.Event{Type: ledger.Committed}
		case row.Events > 0 && (*now != before || !bytes.Equal(history, row.Data)):
			event = &ledger.Event{Type: ledger.Checked}
		}
		return event, nil
	})
	if err == nil && event != nil {
		in.observe(evidence.IngestLane, event.Type, &before, row)
	}
	return err
}

// concludeAbsent gives a root that has no object the outcome that is due to it.
func concludeAbsent(row *ledger.Row) error {
	c := row.Item.Custody
	row.Class = ledger.ItemClass
	switch {
	case c.AbsentAt > 0 && c.NotSent != nil:
		setStatus(row, evidence.Missing, "The hash list names it, but it could not be uploaded. "+c.NotSent.Detail)
	case c.AbsentAt > 0:
		setStatus(row, evidence.Missing, "The hash list names it, but it was not uploaded.")
	case c.NotSent != nil:
		Conclude(row, c.NotSent)
	case slices.ContainsFunc(c.Listed, func(l ledger.Listed) bool { return l.Own }):
		setStatus(row, evidence.Missing, "The upload says that it sent the file, but the store does not have it.")
	default:
		row.Class = ledger.ExpectedClass
		reopen(row.Item)
	}
	// With this in the log, a report can find the file under another name.
	return row.EditHistory(func(h *ledger.History) {
		h.Listed = evidence.Digests{}
		if row.Item.Record.Status == evidence.Missing && len(c.Listed) > 0 {
			h.Listed = c.Listed[0].Digests
		}
	})
}
