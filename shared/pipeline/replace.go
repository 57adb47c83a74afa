package pipeline

import (
	"context"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// ExpectReplacement says that the next upload of a root with this SHA-256 is to
// take the place of the pinned one, and is no conflict. It reports false, and
// changes nothing, if the root has those bytes already or has none.
//
// It comes before the upload, so that no worker can meet the new bytes unannounced.
func (o *Operator) ExpectReplacement(ctx context.Context, collection, path string, sha256 evidence.Digest, why string) (bool, error) {
	key := store.EvidenceKey(collection, path)
	// On a stack, the earlier upload's own event may still be on its way.
	if _, err := o.Intake().receiveKey(ctx, key); err != nil {
		return false, err
	}
	expected := false
	_, err := o.ledger.Update(ctx, evidence.RootID(collection, path), func(row *ledger.Row) (*ledger.Event, error) {
		expected = pinned(row) && !hasOnly(row.Item, sha256)
		if !expected {
			return nil, ledger.ErrNoChange
		}
		row.Item.Custody.Replacement = &ledger.Replacement{SHA256: sha256, Decision: o.ledger.Decide(cleanDetail(why))}
		return nil, nil
	})
	return expected, err
}

// hasOnly reports whether a root's pinned upload has this SHA-256, and no other upload contradicts it.
func hasOnly(item *ledger.Item, sha256 evidence.Digest) bool {
	contradicts := func(u ledger.Upload) bool { return !u.Rejected && u.SHA256 != "" && u.SHA256 != sha256 }
	return pinnedDigests(item).SHA256 == sha256 && !slices.ContainsFunc(item.Custody.Uploads, contradicts)
}

// pinnedDigests returns what is known of the digests of a root that may not have been hashed yet.
func pinnedDigests(item *ledger.Item) evidence.Digests {
	if item.Record.SHA256 == "" {
		return evidence.Digests{SHA256: item.Custody.Source}
	}
	return item.Record.Digests
}

// takeReplacement pins the upload that ExpectReplacement announced, if it has come.
func (a *Attempt) takeReplacement(ctx context.Context) error {
	announced := a.Row.Item.Custody.Replacement
	if announced == nil {
		return nil
	}
	// The store is asked, since the replacement's hash list may have come before its event.
	key := store.KeyOf(&a.Row.Item.Record)
	versions, err := a.Matter.Evidence.Versions(ctx, key)
	if err != nil {
		return err
	}
	object, digests, err := a.worker.findUpload(ctx, a.Row.Item, versions, announced.SHA256)
	if err != nil || digests.SHA256 != announced.SHA256 {
		return err
	}
	return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		if err := keepEarlierMismatch(row); err != nil {
			return nil, err
		}
		item, c := row.Item, row.Item.Custody
		earlier := pinnedDigests(item)
		custodian, closed := item.Record.Custodian, c.Closed
		pinInstead(item, versions, object, digests)
		item.Record.Custodian = custodian
		c.Closed = closed
		if earlier.SHA256 != "" {
			c.Replaced = append(c.Replaced, earlier)
		}
		return &ledger.Event{Type: ledger.Replaced, Detail: announced.Reason}, row.EditHistory(func(h *ledger.History) {
			h.Settle(ledger.ByReplacement, announced.Decision)
			h.Corrections = append(h.Corrections, ledger.Correction{
				Kind: ledger.ReplaceFile, Subject: key, Decision: announced.Decision, Before: string(earlier.SHA256), After: string(digests.SHA256),
			})
		})
	})
}
