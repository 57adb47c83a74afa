package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
)

// intact reports whether what open gives has this SHA-256. An error says nothing about the bytes.
func intact(ctx context.Context, want evidence.Digest, open func() (io.ReadCloser, error)) (bool, error) {
	r, err := open()
	var digests evidence.Digests
	if err == nil {
		defer r.Close()
		digests, _, err = spool.Sum(ctx, spool.SHA256, r)
	}
	if store.Lost(err) {
		return false, nil
	}
	return err == nil && (want == "" || digests.SHA256 == want), err
}

func (l *WorkList) blobIntact(ctx context.Context, sha256 evidence.Digest) (bool, error) {
	return intact(ctx, sha256, func() (io.ReadCloser, error) { return l.matter.Derived.Open(ctx, store.BlobKey(sha256)) })
}

// contentIntact reports whether the store has an item's own bytes, if it ever had any.
func (l *WorkList) contentIntact(ctx context.Context, record *evidence.Record) (bool, error) {
	if record.Size == nil {
		return true, nil
	}
	return intact(ctx, record.SHA256, func() (io.ReadCloser, error) { return l.matter.Content(ctx, record) })
}

// itemIntact is contentIntact for an item's text as well.
func (l *WorkList) itemIntact(ctx context.Context, record *evidence.Record) (bool, error) {
	ok, err := l.contentIntact(ctx, record)
	if !ok || record.TextSHA256 == "" {
		return ok, err
	}
	return l.blobIntact(ctx, record.TextSHA256)
}

// lostVersions returns the uploads of a root that the store no longer has whole.
func (l *WorkList) lostVersions(ctx context.Context, item *ledger.Item) (lost []string, err error) {
	for _, upload := range item.Custody.Uploads {
		want := upload.SHA256
		if upload.Version == item.Record.Version {
			want = item.Record.SHA256
		}
		ok, err := l.versionIntact(ctx, store.KeyOf(&item.Record), upload.Version, want)
		if err != nil {
			return nil, err
		}
		if !ok {
			lost = append(lost, upload.Version)
		}
	}
	return lost, nil
}

func (l *WorkList) versionIntact(ctx context.Context, key, version string, want evidence.Digest) (bool, error) {
	return intact(ctx, want, func() (io.ReadCloser, error) {
		object, err := l.matter.Evidence.Stat(ctx, key, version)
		if err != nil {
			return nil, err
		}
		return l.matter.Evidence.Open(ctx, object)
	})
}

// Restored records that an upload has put the right bytes back under a key of the
// evidence store. A root that was out of use because of the damage is extracted again.
func (o *Operator) Restored(ctx context.Context, key string, sha256 evidence.Digest) error {
	decision := o.ledger.Decide("The stored copy was lost or altered, and the same bytes were uploaded again.")
	correction := ledger.Correction{Kind: ledger.RestoreFile, Subject: key, Decision: decision, After: string(sha256)}
	collection, path, isList := store.SplitKey(key)
	if isList {
		return o.ledger.RecordCorrection(ctx, correction)
	}
	_, err := o.Update(ctx, evidence.RootID(collection, path), func(row *ledger.Row) (*ledger.Event, error) {
		if !pinned(row) {
			return nil, ledger.ErrNoChange
		}
		record, c := &row.Item.Record, row.Item.Custody
		outOfUse := record.Status == evidence.DeadLetter || record.Status == evidence.Quarantined
		mended := outOfUse && c.Source == sha256 && quarantineReason(c, evidence.Digests{SHA256: sha256}) == nil
		if mended {
			if record.SHA256 != sha256 {
				// The damage came before the file was first hashed, so nothing came out of it.
				record.Digests = evidence.Digests{}
			}
			extractAgain(row)
			applyGate(row)
		}
		return &ledger.Event{Type: ledger.Restored, Detail: decision.Reason}, row.EditHistory(func(h *ledger.History) {
			h.Corrections = append(h.Corrections, correction)
			if mended {
				h.Settle(ledger.ByRestoration, decision)
			}
		})
	})
	return err
}

// pinIdenticalUpload mends a root whose pinned version has gone from a store that
// cannot put a version back. It returns loss if no other upload has the same bytes.
func (a *Attempt) pinIdenticalUpload(ctx context.Context, loss error) error {
	record := a.Row.Item.Record
	want := record.SHA256
	if want == "" {
		want = a.Row.Item.Custody.Source
	}
	for _, upload := range a.Row.Item.Custody.Uploads {
		if want == "" || upload.Version == record.Version {
			continue
		}
		same, err := a.worker.versionIntact(ctx, store.KeyOf(&record), upload.Version, want)
		if err != nil {
			return errors.Join(loss, err)
		}
		if !same {
			continue
		}
		decision := a.worker.ledger.Decide(fmt.Sprintf("Version %s was lost, and version %s has the same bytes.", record.Version, upload.Version))
		return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
			uploads := row.Item.Custody.Uploads
			for i := range uploads {
				switch uploads[i].Version {
				case record.Version:
					uploads[i].Rejected = true
				case upload.Version:
					uploads[i].Rejected = false
				}
			}
			row.Item.Record.Version = upload.Version
			return &ledger.Event{Type: ledger.Restored, Detail: decision.Reason}, row.EditHistory(func(h *ledger.History) {
				restored := ledger.Correction{Kind: ledger.RestoreFile, Subject: store.KeyOf(&record), Decision: decision, After: string(want)}
				h.Corrections = append(h.Corrections, restored)
				h.LostVersions = append(h.LostVersions, record.Version)
			})
		})
	}
	return loss
}
