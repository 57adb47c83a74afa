package pipeline

import (
	"context"
	"fmt"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// WriteOff records that the matter goes on without something: a missing or
// quarantined file, a dead letter, stored bytes that are lost, the unusable lines of
// a hash list, or the rest of an upload. It stays in every report, with the reason.
func (o *Operator) WriteOff(ctx context.Context, id evidence.ItemID, why string) error {
	decision := o.ledger.Decide(cleanDetail(why))
	row, err := o.ledger.Find(ctx, id)
	if err != nil {
		return err
	}
	subject := string(id)
	switch row.Class {
	case ledger.ItemClass:
		return o.writeOffItem(ctx, row, decision)
	case ledger.HashListClass:
		subject = store.HashListKey(row.HashList.Collection, row.HashList.Name)
		if mark := row.HashList.Mark; mark != nil {
			subject = fmt.Sprintf("the rest of the upload of %s to %s", mark.Source, row.HashList.Collection)
		}
		err = o.writeOffList(ctx, row, decision.Reason)
	default:
		_, err = o.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
			if !row.Work.Dead() && row.Class != ledger.MessageClass {
				return nil, fmt.Errorf("nothing that can be written off has the id %q; custody status lists what can", id)
			}
			return &ledger.Event{Type: ledger.WrittenOff, Detail: decision.Reason}, row.WriteOff(decision.Reason)
		})
	}
	if err != nil {
		return err
	}
	return o.ledger.RecordCorrection(ctx, ledger.Correction{Kind: ledger.WriteOffSubject, Subject: subject, Decision: decision})
}

func (o *Operator) writeOffItem(ctx context.Context, row *ledger.Row, decision ledger.Decision) (err error) {
	before := row.Item.Record
	var lost []string
	var usable bool
	if before.IsRoot() {
		lost, err = o.lostVersions(ctx, row.Item)
		usable = !slices.Contains(lost, before.Version)
	} else {
		usable, err = o.contentIntact(ctx, &before)
	}
	if err != nil {
		return err
	}
	_, err = o.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		record := &row.Item.Record
		switch {
		case record.Version != before.Version || record.SHA256 != before.SHA256:
			return nil, fmt.Errorf("%q has just changed; see custody status", record.Path)
		case record.Status == evidence.Missing || record.Status == evidence.Quarantined || record.Status == evidence.DeadLetter:
			record.WrittenOff = decision.Reason
		case !usable:
			setStatus(row, evidence.DeadLetter, "Its stored bytes were lost or altered.")
			record.WrittenOff = decision.Reason
		case len(lost) == 0:
			return nil, fmt.Errorf("%q is not missing, quarantined, lost or a dead letter: its status is %s; "+
				"if only its text is lost, custody retry --damaged makes that again", record.Path, record.Status)
		}
		return &ledger.Event{Type: ledger.WrittenOff, Detail: decision.Reason}, row.EditHistory(func(h *ledger.History) {
			h.LostVersions = lost
			h.Settle(ledger.ByWriteOff, decision)
			subject := store.EvidenceKey(record.Collection, record.Path)
			h.Corrections = append(h.Corrections, ledger.Correction{Kind: ledger.WriteOffSubject, Subject: subject, Decision: decision})
		})
	})
	return err
}

func (o *Operator) writeOffList(ctx context.Context, row *ledger.Row, why string) error {
	list := row.HashList
	stored, err := o.versionIntact(ctx, store.HashListKey(list.Collection, list.Name), list.Version, list.SHA256)
	if err != nil {
		return err
	}
	_, err = o.ledger.UpdateFrom(ctx, row, func(row *ledger.Row) (*ledger.Event, error) {
		list := row.HashList
		beginsUpload := list.Mark != nil && !list.Mark.Finished
		if stored && len(list.Problems) == 0 && !beginsUpload {
			return nil, fmt.Errorf("the hash list %q has no unusable line; custody withdraw takes back a whole list", list.Name)
		}
		list.Lost = !stored
		return &ledger.Event{Type: ledger.WrittenOff, Detail: why}, row.WriteOff(why)
	})
	return err
}
