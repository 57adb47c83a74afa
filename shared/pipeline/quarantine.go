package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
)

// Accept takes a root out of quarantine by pinning one of its uploads: the newest,
// or the newest with the SHA-256 given. The others stay stored, as rejected, and
// what came out of them stays quarantined. An upload that differs from the hash
// list is accepted only by its digest, and keeps the integrity "mismatch".
func (o *Operator) Accept(ctx context.Context, id evidence.ItemID, sha256 evidence.Digest, why string) error {
	row, err := o.item(ctx, id)
	if err != nil {
		return err
	}
	record := &row.Item.Record
	if !record.IsRoot() || record.Status != evidence.Quarantined {
		return fmt.Errorf("%q is not a quarantined upload: its status is %s", record.Path, record.Status)
	}
	key := store.KeyOf(record)
	versions, err := o.matter.Evidence.Versions(ctx, key)
	if err != nil {
		return err
	}
	object, digests, err := o.findUpload(ctx, row.Item, versions, sha256)
	if err != nil {
		return err
	}
	if object.Version == "" {
		return fmt.Errorf("no stored upload of %q has the SHA-256 %q; upload the file again", record.Path, sha256)
	}

	decision := o.ledger.Decide(cleanDetail(why))
	_, err = o.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		item, c := row.Item, row.Item.Custody
		if item.Record.Status != evidence.Quarantined {
			return nil, fmt.Errorf("%q is no longer quarantined", item.Record.Path)
		}
		accepted := ledger.Correction{
			Kind: ledger.AcceptUpload, Subject: key, Decision: decision, Before: string(item.Record.SHA256), After: string(digests.SHA256),
		}
		if err := keepEarlierMismatch(row); err != nil {
			return nil, err
		}
		pinInstead(item, versions, object, digests)
		c.Closed = true
		differs, _ := mismatch(c, digests)
		if differs != nil && sha256 == "" {
			return nil, fmt.Errorf("the newest upload of %q has the %s %s, and %s has %s; upload a corrected file, "+
				"withdraw the list if that is what is wrong, or accept this upload as it is with --sha256 %s",
				item.Record.Path, differs.Algorithm, differs.Found, differs.ExpectedBy, differs.Expected, digests.SHA256)
		}
		if differs != nil {
			c.Accepted = sha256
		}
		row.Work.Finish()
		applyGate(row)
		return &ledger.Event{Type: ledger.Accepted, Detail: why}, row.EditHistory(func(h *ledger.History) {
			how := ledger.ByCorrectedUpload
			if differs != nil || len(h.Mismatches) > 0 && h.Mismatches[len(h.Mismatches)-1].ExpectedBy == expectedByUpload {
				how = ledger.ByAcceptance
			}
			h.Settle(how, decision)
			h.Corrections = append(h.Corrections, accepted)
		})
	})
	return err
}

// keepEarlierMismatch gives a root that was quarantined in format 1, which kept no history,
// the entry that it lacks. It comes before a change that would erase the cause.
func keepEarlierMismatch(row *ledger.Row) error {
	item := row.Item
	why := quarantineReason(item.Custody, item.Record.Digests)
	if why == nil || item.Record.Status != evidence.Quarantined {
		return nil
	}
	return row.EditHistory(func(h *ledger.History) {
		if len(h.Mismatches) == 0 {
			h.Mismatches = append(h.Mismatches, *why)
		}
	})
}

// pinInstead makes object, which has these digests, the upload of a root that counts.
// It begins a new generation, and rejects the other versions.
func pinInstead(item *ledger.Item, versions []string, object store.Object, digests evidence.Digests) {
	c := item.Custody
	for _, version := range versions {
		at := slices.IndexFunc(c.Uploads, func(u ledger.Upload) bool { return u.Version == version })
		if at < 0 {
			at = len(c.Uploads)
			c.Uploads = append(c.Uploads, ledger.Upload{Version: version})
		}
		c.Uploads[at].Rejected = true
	}
	for i := range c.Uploads {
		switch upload := &c.Uploads[i]; upload.Version {
		case object.Version:
			upload.SHA256 = digests.SHA256
			upload.Rejected = false
		case item.Record.Version:
			upload.SHA256 = item.Record.SHA256
			upload.Rejected = true
		}
	}
	pin(item, object)
	item.Extraction++
	item.Record.Generation++
	item.Record.Digests = digests
	c.Accepted = ""
	c.Replacement = nil
}

// findUpload hashes a root's versions, newest first, until one has the SHA-256
// wanted, if one is. The object has no version if none has.
func (l *WorkList) findUpload(
	ctx context.Context, item *ledger.Item, versions []string, want evidence.Digest,
) (store.Object, evidence.Digests, error) {
	for _, version := range slices.Backward(versions) {
		object, digests, err := l.hashUpload(ctx, item, version)
		if store.Lost(err) && want != "" {
			continue
		}
		if err != nil || want == "" || want == digests.SHA256 {
			return object, digests, err
		}
	}
	return store.Object{}, evidence.Digests{}, nil
}

func (l *WorkList) hashUpload(ctx context.Context, item *ledger.Item, version string) (store.Object, evidence.Digests, error) {
	object, err := l.matter.Evidence.Stat(ctx, store.KeyOf(&item.Record), version)
	if err != nil {
		return object, evidence.Digests{}, err
	}
	r, err := l.matter.Evidence.Open(ctx, object)
	if err != nil {
		return object, evidence.Digests{}, err
	}
	digests, _, err := spool.Sum(ctx, algorithms(item), r)
	return object, digests, errors.Join(err, r.Close())
}

// LiftSettledHalt lifts a collection's halt if none of its files is still in quarantine
// with nothing decided about it, and reports whether it did.
func (o *Operator) LiftSettledHalt(ctx context.Context, name, why string) (bool, error) {
	collection, err := o.collection(ctx, name)
	if err != nil || collection.Halted == "" {
		return false, err
	}
	for row, err := range o.roots(ctx, name) {
		if err != nil {
			return false, err
		}
		record := &row.Item.Record
		if record.Status == evidence.Quarantined && record.WrittenOff == "" && row.Item.Custody.Replacement == nil {
			// A worker may have settled it since the listing began.
			latest, err := o.ledger.Load(ctx, row.ID)
			if err != nil || latest.Item.Record.Status == evidence.Quarantined {
				return false, err
			}
		}
	}
	lifted, err := o.Resume(ctx, nil, []string{name}, why)
	return len(lifted) > 0, err
}

// FreeDescendants has each descendant in a collection extracted that a worker stopped
// because its root was quarantined, if that root no longer is.
func (o *Operator) FreeDescendants(ctx context.Context, collection, why string) error {
	return each(ctx, o.ledger.Rows(ctx, ledger.ItemClass), func(ctx context.Context, row *ledger.Row) error {
		stopped := func(r *evidence.Record) bool { return !r.IsRoot() && r.Status == evidence.Quarantined && !r.Retired }
		if row.Item.Record.Collection != collection || !stopped(&row.Item.Record) {
			return nil
		}
		if refusal, err := o.whyNotRetried(ctx, row); refusal != "" {
			return err
		}
		_, err := o.updateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
			if !stopped(&row.Item.Record) {
				return nil, ledger.ErrNoChange
			}
			extractAgain(row)
			return &ledger.Event{Type: ledger.Retried, Detail: why}, nil
		})
		return err
	})
}
