package ledger

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"custody/shared/evidence"
)

// A Decision says who decided something, when and why.
type Decision struct {
	Actor  string    `json:"actor"`
	Time   time.Time `json:"time"`
	Reason string    `json:"reason"`
}

// Decide returns a decision that the ledger's actor is taking now.
func (l *Ledger) Decide(reason string) Decision {
	return Decision{Actor: l.Actor, Time: Now(), Reason: reason}
}

// A CorrectionKind says what an operator did.
type CorrectionKind string

// The kinds of correction.
const (
	AssignCustodian    CorrectionKind = "assign"
	WithdrawList       CorrectionKind = "withdraw_hashlist"
	WithdrawCollection CorrectionKind = "withdraw_collection"
	ReplaceFile        CorrectionKind = "replace"
	RetryOutdated      CorrectionKind = "retry_outdated"
	AcceptUpload       CorrectionKind = "accept"
	WriteOffSubject    CorrectionKind = "write_off"
	RestoreFile        CorrectionKind = "restore_file"
	RestoreRow         CorrectionKind = "restore_row"
)

// A Correction is one change that an operator made to the record.
type Correction struct {
	Kind CorrectionKind `json:"kind"`
	// Subject is what was corrected, as an operator names it: COLLECTION, COLLECTION/PATH,
	// _hashlists/COLLECTION/NAME or an id. It is empty for the whole matter.
	Subject string `json:"subject,omitempty"`
	Decision
	// Before and After are what changed: custodians' names, or a file's SHA-256.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Count is how many files or items it reached, where that can be more than one.
	Count int64 `json:"count,omitempty"`
	// Lists are the versions of a hash list that were withdrawn.
	Lists []evidence.ItemID `json:"lists,omitempty"`
	// Unfinished is set until a correction of many rows has reached them all.
	Unfinished bool `json:"unfinished,omitempty"`
}

// RecordCorrection puts a correction that has been made on the record, in a row of its own.
func (l *Ledger) RecordCorrection(ctx context.Context, correction Correction) error {
	return l.WriteCorrection(ctx, evidence.DeriveID(string(CorrectionClass), rand.Text()), correction)
}

// WriteCorrection makes the row with this id hold correction, with an event.
func (l *Ledger) WriteCorrection(ctx context.Context, id evidence.ItemID, correction Correction) error {
	_, err := l.Update(ctx, id, func(row *Row) (_ *Event, err error) {
		row.Class = CorrectionClass
		row.Data, err = json.Marshal(correction)
		return &Event{Type: Corrected, Detail: correction.Reason}, err
	})
	return err
}

// A Settlement says how a mismatch was ended.
type Settlement string

// The settlements. A mismatch that still stands has none.
const (
	// ByCorrectedUpload means that an upload with the expected digest is now the one that counts.
	ByCorrectedUpload Settlement = "corrected_upload"
	// ByAcceptance means that an operator chose an upload, although it is not the one expected.
	ByAcceptance  Settlement = "accepted"
	ByReplacement Settlement = "replaced"
	ByWithdrawal  Settlement = "hashlist_withdrawn"
	ByRestoration Settlement = "restored"
	ByWriteOff    Settlement = "written_off"
)

// A Mismatch is one time that a root's bytes were not those expected.
type Mismatch struct {
	// Algorithm is that of both digests, as in "SHA-256".
	Algorithm string          `json:"algorithm"`
	Expected  evidence.Digest `json:"expected,omitempty"`
	Found     evidence.Digest `json:"found"`
	// ExpectedBy says where Expected comes from, as in `line 2 of the hash list "sums"`.
	ExpectedBy string `json:"expected_by,omitempty"`
	// Settled is empty while the mismatch stands. Decision is who settled it, if that is known.
	Settled  Settlement `json:"settled,omitempty"`
	Decision Decision   `json:"decision,omitzero"`
}

// A History is what has gone wrong with an item and what was done about it. It is
// the Data of the item's row, so every event carries it, and most items have none.
type History struct {
	Mismatches  []Mismatch   `json:"mismatches,omitempty"`
	Corrections []Correction `json:"corrections,omitempty"`
	// Listed is what a hash list expects of a file that is missing.
	Listed evidence.Digests `json:"listed,omitzero"`
	// LostVersions are the uploads of a root whose bytes have been written off.
	LostVersions []string `json:"lost_versions,omitempty"`
}

// HistoryIn returns the History in the Data of an item's row or event.
func HistoryIn(data json.RawMessage) (history History, err error) {
	if len(data) == 0 {
		return history, nil
	}
	if err := json.Unmarshal(data, &history); err != nil {
		return history, fmt.Errorf("%w: an item's history cannot be read: %w", ErrDamaged, err)
	}
	return history, nil
}

// EditHistory changes the History of an item's row.
func (r *Row) EditHistory(edit func(*History)) error {
	history, err := HistoryIn(r.Data)
	if err != nil {
		return err
	}
	edit(&history)
	r.Data, err = json.Marshal(history)
	if string(r.Data) == "{}" {
		r.Data = nil
	}
	return err
}

// Settle ends each mismatch that still stands, or that was only written off.
func (h *History) Settle(how Settlement, decision Decision) {
	for i := range h.Mismatches {
		mismatch := &h.Mismatches[i]
		if mismatch.Settled == "" || mismatch.Settled == ByWriteOff {
			mismatch.Settled = how
			mismatch.Decision = decision
		}
	}
}
