package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/release"
)

// A Selection says what to process again: whatever any one field names, within
// Collection if that is set.
type Selection struct {
	DeadLetters bool
	Exceptions  []evidence.Exception
	// Items also selects those of their descendants whose stored bytes or text are damaged.
	Items []evidence.ItemID
	// Damaged selects every item whose stored bytes or text are lost or altered.
	Damaged bool
	// OutdatedBy, if set, selects every item that these readers might read differently.
	OutdatedBy []extract.Format
	Collection string
	// OCR, if set, replaces the items' ledger.Item.WantOCR.
	OCR *evidence.OCRChoice
}

// Retried is the result of a Retry.
type Retried struct {
	// Items counts the items and hash lists that are being processed again.
	Items int64
	// Unrestorable names, as COLLECTION/PATH, the first few uploaded files whose stored
	// bytes are lost or altered. Only another upload can mend those.
	Unrestorable []string
}

// inScope reports whether a selection may take an item that it does not name.
func (s *Selection) inScope(row *ledger.Row) bool {
	record := &row.Item.Record
	inCollection := s.Collection == "" || s.Collection == record.Collection
	inUse := record.WrittenOff == "" && record.Withdrawn == "" && !record.Retired
	return inCollection && inUse && !row.Work.Open()
}

// coversOutcome reports whether a selection takes an item for the outcome that it had.
func (s *Selection) coversOutcome(row *ledger.Row) bool {
	record := &row.Item.Record
	dead := row.Work.Dead() || record.Status == evidence.DeadLetter
	return s.DeadLetters && dead || slices.Contains(s.Exceptions, record.Exception)
}

func (s *Selection) coversList(row *ledger.Row) bool {
	return s.DeadLetters && row.Work.Dead() && (s.Collection == "" || s.Collection == row.HashList.Collection)
}

// outdated reports whether readers, named as the extractor column names them,
// might give an item another result.
func outdated(item *ledger.Item, readers map[string]bool) bool {
	record := &item.Record
	wasRead := record.Children != nil && (record.Status == evidence.Extracted || record.Status == evidence.Excepted)
	switch {
	case !wasRead || record.Exception == evidence.Empty:
		return false
	case item.ReadInFormat < evidence.Format:
		return true
	case record.Exception == evidence.Unsupported && item.UnsupportedBy != release.Version():
		return true
	}
	return record.Extractor != "" && !readers[record.Extractor]
}

// Retry supersedes the outcomes of a selection and offers it to the workers
// again, and returns how many rows that was. Every other row is left alone.
func (o *Operator) Retry(ctx context.Context, s Selection, why string) (int64, error) {
	retried, err := o.RetryAndReport(ctx, s, why)
	return retried.Items, err
}

// RetryAndReport is Retry, and also says what a retry cannot mend.
func (o *Operator) RetryAndReport(ctx context.Context, s Selection, why string) (Retried, error) {
	if s.Collection != "" {
		if _, err := o.existingCollection(ctx, s.Collection); err != nil {
			return Retried{}, err
		}
	}
	var named []*ledger.Row
	for _, id := range s.Items {
		row, err := o.item(ctx, id)
		if err != nil {
			return Retried{}, err
		}
		if refusal, err := o.whyNotRetried(ctx, row); refusal != "" || err != nil {
			return Retried{}, errors.Join(fmt.Errorf("%q cannot be retried: %s", row.Item.Record.Path, refusal), err)
		}
		named = append(named, row)
	}

	// The selection is taken whole before any of it is retried, or a parent that
	// finishes quickly would be retried again for each of its members.
	plan := o.newRetryPlan(why)
	defer plan.close()
	plan.ocr = s.OCR
	result := &selector{Selection: &s, plan: plan, named: named}
	if err := result.run(ctx); err != nil {
		return Retried{}, err
	}
	count, err := plan.carryOut(ctx)
	result.Retried.Items += count
	if err == nil && s.OutdatedBy != nil && count > 0 {
		correction := ledger.Correction{Kind: ledger.RetryOutdated, Subject: s.Collection, Decision: o.ledger.Decide(why), Count: count}
		err = o.ledger.RecordCorrection(ctx, correction)
	}
	return result.Retried, err
}

// whyNotRetried says why an item that was named cannot be retried, or "".
func (o *Operator) whyNotRetried(ctx context.Context, row *ledger.Row) (string, error) {
	record := row.Item.Record
	switch {
	case record.IsRoot() && record.Status == evidence.Quarantined && !row.Work.Dead():
		return "it is quarantined; see custody accept and custody write-off", nil
	case record.IsRoot() && !pinned(row):
		return "it was never uploaded; upload it first", nil
	case record.Retired:
		return "its parent no longer lists it; retry the parent", nil
	case record.IsRoot():
		return "", nil
	}
	root, err := o.ledger.Load(ctx, record.RootID)
	if err != nil {
		return "the row of the file that it came out of cannot be read", err
	}
	if root.Item.Record.Status == evidence.Quarantined || root.Item.Record.Generation != record.Generation {
		return "it came out of an upload that is quarantined, or was replaced", nil
	}
	return "", nil
}

// isBelow reports whether record may be a descendant of ancestor. A parent can
// give two children one name, so it is also true of a namesake's descendants.
func isBelow(record, ancestor *evidence.Record) bool {
	return record.RootID == ancestor.RootID && strings.HasPrefix(record.Path, ancestor.Path+"/")
}
