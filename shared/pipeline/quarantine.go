package pipeline

import (
	"context"
	"errors"
	"fmt"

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
	versions, err := o.matter.Evidence.Versions(ctx, store.KeyOf(record))
	if err != nil {
		return err
	}
	object, digests, err := o.findUpload(ctx, row.Item, versions, sha256)
	if err != nil {
		return err
	}

	_, err = o.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		item, c := row.Item, row.Item.Custody
		if item.Record.Status != evidence.Quarantined {
			return nil, fmt.Errorf("%q is no longer quarantined", item.Record.Path)
		}
		known := map[string]evidence.Digest{}
		for _, upload := range c.Uploads {
			known[upload.Version] = upload.SHA256
		}
		known[item.Record.Version], known[object.Version] = item.Record.SHA256, digests.SHA256
		later := c.Uploads[min(len(versions), len(c.Uploads)):]
		c.Uploads = nil
		for _, version := range versions {
			c.Uploads = append(c.Uploads, ledger.Upload{Version: version, SHA256: known[version], Rejected: version != object.Version})
		}
		c.Uploads = append(c.Uploads, later...)

		pin(item, object)
		item.Record.Generation++
		item.Record.Digests, c.Closed, c.Accepted = digests, true, ""
		if differs, _ := mismatch(c, digests); differs != "" {
			if sha256 == "" {
				return nil, fmt.Errorf("the newest upload of %q is not right either (%s); upload a corrected file, or accept this one as it is with --sha256 %s",
					item.Record.Path, differs, digests.SHA256)
			}
			c.Accepted = sha256
		}
		row.Work.Finish()
		applyGate(row)
		return &ledger.Event{Type: ledger.Accepted, Detail: why}, nil
	})
	return err
}

// findUpload hashes a root's versions, newest first, until one has the SHA-256
// wanted, if one is.
func (o *Operator) findUpload(ctx context.Context, item *ledger.Item, versions []string, want evidence.Digest) (store.Object, evidence.Digests, error) {
	for i := len(versions) - 1; i >= 0; i-- {
		object, err := o.matter.Evidence.Stat(ctx, store.KeyOf(&item.Record), versions[i])
		if err != nil {
			return object, evidence.Digests{}, err
		}
		r, err := o.matter.Evidence.Open(ctx, object)
		if err != nil {
			return object, evidence.Digests{}, err
		}
		digests, _, err := spool.Sum(ctx, algorithms(item), r)
		if err = errors.Join(err, r.Close()); err != nil || want == "" || want == digests.SHA256 {
			return object, digests, err
		}
	}
	return store.Object{}, evidence.Digests{}, fmt.Errorf("no upload of %q has the SHA-256 %s", item.Record.Path, want)
}

// WriteOff records that the matter goes on without something: a missing or
// quarantined file, a dead letter, or the unusable lines of a hash list. It stays
// in every report, with the reason.
func (o *Operator) WriteOff(ctx context.Context, id evidence.ItemID, why string) error {
	why = cleanDetail(why)
	_, err := o.ledger.Update(ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
		switch row.Class {
		case ledger.ItemClass:
			record := &row.Item.Record
			if record.Status != evidence.Missing && record.Status != evidence.Quarantined && record.Status != evidence.DeadLetter {
				return nil, fmt.Errorf("%q is not missing, quarantined or a dead letter: its status is %s", record.Path, record.Status)
			}
		case ledger.HashListClass:
			if len(row.HashList.Problems) == 0 {
				return nil, fmt.Errorf("the hash list %q has no unusable line", row.HashList.Name)
			}
		default:
			if !row.Work.Dead() && row.Class != ledger.MessageClass {
				return nil, fmt.Errorf("nothing that can be written off has the id %q; custody status lists what can", id)
			}
		}
		return &ledger.Event{Type: ledger.WrittenOff, Detail: why}, row.WriteOff(why)
	})
	return err
}
