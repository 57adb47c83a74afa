package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/extract"
)

// root hashes an uploaded file, checks its custody, and extracts it if it may.
func (a *Attempt) root(ctx context.Context, extractor extract.Extractor) error {
	if err := a.takeReplacement(ctx); err != nil {
		return err
	}
	content, err := a.hashPinned(ctx)
	if errors.Is(err, store.ErrNotFound) {
		if err = a.pinIdenticalUpload(ctx, err); err == nil {
			content, err = a.hashPinned(ctx)
		}
	}
	if store.Full(err) && a.Lane == evidence.LongLane && a.Matter.Launcher != nil {
		return errors.Join(err, a.hashWithoutCopy(ctx))
	}
	if err != nil {
		return err
	}
	defer content.Close()
	digests := content.Digests
	a.taken = digests
	if err := a.compareUploads(ctx); err != nil {
		return err
	}

	item := a.Row.Item
	why := quarantineReason(item.Custody, digests)
	if changed := difference(digests, item.Record.Digests, expectedByFirstHash); changed != nil {
		why = changed
	} else if digests.SHA512 != item.Record.SHA512 && item.Record.SHA256 != "" {
		// A late list has asked for one more kind of digest.
		if err := a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
			row.Item.Record.Digests = digests
			return nil, nil
		}); err != nil {
			return err
		}
	}
	if err := a.tellReaders(ctx, digests.SHA256, why != nil); err != nil {
		return err
	}
	switch {
	case why != nil && item.Record.Status != evidence.Quarantined:
		return a.quarantine(ctx, why)
	case !item.Record.Status.Open():
		return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
			row.Work.Finish()
			return &ledger.Event{Type: ledger.Checked}, nil
		})
	case !cleared(item.Custody):
		return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
			row.Item.Record.Status = evidence.Hashed
			row.Work.Park(ledger.AwaitingList)
			return &ledger.Event{Type: ledger.Hashed}, nil
		})
	}
	if stopped, err := a.stopIfBlocked(ctx); stopped || err != nil {
		return err
	}
	return a.extract(ctx, extractor, content)
}

// algorithms returns the digests that a root's row and lists call for.
func algorithms(item *ledger.Item) spool.Algorithms {
	if item.Record.SHA512 != "" || slices.ContainsFunc(item.Custody.Listed, func(l ledger.Listed) bool { return l.SHA512 != "" }) {
		return spool.WithSHA512
	}
	return spool.Three
}

func (a *Attempt) hashPinned(ctx context.Context) (*spool.Spool, error) {
	defer a.Time("hash")()
	if a.uploaded != nil {
		return spool.Fill(ctx, a.Matter.Scratch, algorithms(a.Row.Item), io.NopCloser(store.Stream(a.uploaded)))
	}
	r, err := a.Matter.Content(ctx, &a.Row.Item.Record)
	if err != nil {
		return nil, err
	}
	return spool.Fill(ctx, a.Matter.Scratch, algorithms(a.Row.Item), r)
}

// hashWithoutCopy takes the digests of a root that is too large for a task's disk. It
// cannot be extracted, but its dead letter then says which bytes were received.
func (a *Attempt) hashWithoutCopy(ctx context.Context) error {
	item := a.Row.Item
	if item.Record.SHA256 != "" {
		return nil
	}
	defer a.Time("hash")()
	_, digests, err := a.worker.hashUpload(ctx, item, item.Record.Version)
	if err == nil {
		a.taken = digests
	}
	return err
}

// hashVersion returns the SHA-256 of one version of the root's object.
func (a *Attempt) hashVersion(ctx context.Context, version string) (evidence.Digest, error) {
	defer a.Time("hash")()
	object, err := a.Matter.Evidence.Stat(ctx, store.KeyOf(&a.Row.Item.Record), version)
	if err != nil {
		return "", err
	}
	r, err := a.Matter.Evidence.Open(ctx, object)
	if err != nil {
		return "", err
	}
	defer r.Close()
	digests, _, err := spool.Sum(ctx, spool.SHA256, r)
	return digests.SHA256, err
}

// errUnsteady is transient: it says nothing yet about the evidence.
var errUnsteady = errors.New("two reads of one object version gave different digests")

// confirm reads a version once more before its digest is held against it.
func (a *Attempt) confirm(ctx context.Context, version string, first evidence.Digest) error {
	second, err := a.hashVersion(ctx, version)
	if err == nil && second != first {
		return errUnsteady
	}
	return err
}

// compareUploads hashes each later upload of the root, with an event for each.
func (a *Attempt) compareUploads(ctx context.Context) error {
	for _, version := range uncompared(a.Row.Item) {
		sum, err := a.hashVersion(ctx, version)
		if announced := a.Row.Item.Custody.Replacement; err == nil && announced != nil && announced.SHA256 == sum {
			// It came during this attempt, and is no conflict. The next attempt takes it.
			continue
		}
		if err == nil && sum != a.taken.SHA256 {
			err = errors.Join(a.confirm(ctx, version, sum), a.confirmTaken(ctx))
		}
		if err != nil {
			return err
		}
		if err := a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
			uploads := row.Item.Custody.Uploads
			uploads[slices.IndexFunc(uploads, func(u ledger.Upload) bool { return u.Version == version })].SHA256 = sum
			return &ledger.Event{Type: ledger.Reuploaded, Detail: fmt.Sprintf("Version %s has SHA-256 %s.", version, sum)}, nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// confirmTaken confirms this attempt's digests, or else forgets them.
func (a *Attempt) confirmTaken(ctx context.Context) error {
	err := a.confirm(ctx, a.Row.Item.Record.Version, a.taken.SHA256)
	if err != nil {
		a.taken = evidence.Digests{}
	}
	return err
}

func (a *Attempt) quarantine(ctx context.Context, why *ledger.Mismatch) error {
	if err := a.confirmTaken(ctx); err != nil {
		return err
	}
	// The halt comes first: a crash between the two writes then repeats both,
	// whereas the other order would leave the collection running.
	record := &a.Row.Item.Record
	if _, err := a.worker.updateCollection(ctx, record.Collection, func(c *ledger.Collection, _ bool) (*ledger.Event, error) {
		if c.Halted != "" || c.Withdrawn != "" {
			return nil, ledger.ErrNoChange
		}
		c.Halted = fmt.Sprintf("%q was quarantined. %s", record.Path, explain(why))
		return &ledger.Event{Type: ledger.Halt, Detail: c.Halted}, nil
	}); err != nil {
		return err
	}
	return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		if why.ExpectedBy != expectedByFirstHash && quarantineReason(row.Item.Custody, a.taken) == nil {
			// The hash list was withdrawn during the second read.
			row.Work.Offer(a.Lane, 0)
			return nil, nil
		}
		setStatus(row, evidence.Quarantined, cleanDetail(explain(why)))
		// Whoever wrote it off as a dead letter did not know of this.
		row.Item.Record.WrittenOff = ""
		err := row.EditHistory(func(h *ledger.History) { h.Mismatches = append(h.Mismatches, *why) })
		return &ledger.Event{Type: ledger.Quarantined, Detail: "A second read gave the same digest."}, err
	})
}
