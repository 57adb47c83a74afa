package pipeline

import (
	"context"
	"fmt"
	"sync/atomic"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/upload"
)

// Sent says what an upload did to files that the collection had.
type Sent struct {
	// Replaced and Restored count them.
	Replaced, Restored atomic.Int64
	// HaltLifted is set if that left nothing for the collection to be halted for.
	HaltLifted bool
}

// Send runs an upload, and tells the ledger what concerns it. With a reason for
// replacing, its files take the place of those at the same paths.
//
// An uploader may have no right to read the ledger. So an upload that replaces nothing
// asks it only about a collection that has been corrected, and goes on without the answers.
func (o *Operator) Send(ctx context.Context, u *upload.Upload, replaceReason string) (*Sent, error) {
	corrected, err := upload.Corrected(ctx, o.matter.Evidence, u.Collection)
	if err != nil {
		return nil, err
	}
	if corrected {
		collection, err := o.collection(ctx, u.Collection)
		switch {
		case err != nil && replaceReason != "":
			return nil, err
		case collection.Withdrawn != "":
			return nil, fmt.Errorf("collection %q has been withdrawn, and takes no more files; give --collection a new name", u.Collection)
		case err == nil:
			u.CustodianOnRecord = func(ctx context.Context, path string) (string, bool) {
				row, err := o.ledger.Find(ctx, evidence.RootID(u.Collection, path))
				if err != nil || !pinned(row) {
					return "", false
				}
				return row.Item.Record.Custodian, true
			}
		}
	}

	sent := new(Sent)
	u.Restored = func(ctx context.Context, key string, sha256 evidence.Digest) error {
		sent.Restored.Add(1)
		return o.Restored(ctx, key, sha256)
	}
	u.Again = func(ctx context.Context, newest store.Object, sha256 evidence.Digest) (bool, error) {
		collection, path, isList := store.SplitKey(newest.Key)
		switch {
		case isList && corrected && u.HashList != "":
			// A list that was withdrawn counts again only as a new version.
			row, err := o.ledger.Find(ctx, ledger.HashListID(collection, path, newest.Version))
			return err == nil && row.HashList != nil && row.HashList.Withdrawn != "", nil
		case isList || replaceReason == "":
			return false, nil
		}
		expected, err := o.ExpectReplacement(ctx, collection, path, sha256, replaceReason)
		if expected {
			sent.Replaced.Add(1)
		}
		return expected, err
	}
	if err := u.Run(ctx, o.matter.Evidence, o.matter.Scratch); err != nil {
		return nil, err
	}
	if sent.Restored.Load() > 0 {
		if err := o.FreeDescendants(ctx, u.Collection, "The file that it came out of was restored."); err != nil {
			return nil, err
		}
	}
	if replaceReason != "" || sent.Restored.Load() > 0 {
		sent.HaltLifted, err = o.LiftSettledHalt(ctx, u.Collection, "The quarantined files were replaced or restored.")
	}
	return sent, err
}
