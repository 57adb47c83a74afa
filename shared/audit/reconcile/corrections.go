package reconcile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// mostKept is how many entries a Bounded keeps. A wrong hash list can make a mismatch
// of every file, and memory must not depend on that. The log has them all.
const mostKept = 10_000

// A Bounded counts things exactly, and keeps the first mostKept of them in order.
type Bounded[T any] struct {
	Count int64 `json:"count"`
	First []T   `json:"first,omitempty"`
}

// Omitted returns how many entries are counted and not kept.
func (b Bounded[T]) Omitted() int64 { return b.Count - int64(len(b.First)) }

func (b *Bounded[T]) add(entry T, compare func(a, b T) int) {
	b.Count++
	at, _ := slices.BinarySearchFunc(b.First, entry, compare)
	if at < mostKept {
		b.First = slices.Insert(b.First[:min(len(b.First), mostKept-1)], at, entry)
	}
}

// A Correction is one change that an operator made: who, when and why, and What in a sentence.
type Correction struct {
	ledger.Correction
	What string `json:"what,omitempty"`
}

func (b *Builder) addCorrection(correction ledger.Correction) {
	entry := Correction{Correction: correction, What: describeCorrection(correction)}
	b.report.Corrections.add(entry, func(a, b Correction) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.What, b.What), cmp.Compare(a.Actor, b.Actor), cmp.Compare(a.Reason, b.Reason))
	})
	if correction.Unfinished {
		b.unfinished = append(b.unfinished, entry)
	}
}

func (b *Builder) addCorrectionRow(s *Subject) error {
	var correction ledger.Correction
	if json.Unmarshal(s.Data, &correction) != nil {
		return b.find(Entry{ID: s.ID, Detail: "This correction cannot be read."}, s.revision)
	}
	b.addCorrection(correction)
	return nil
}

func describeCorrection(c ledger.Correction) string {
	files := plural(c.Count, "file", "files")
	switch c.Kind {
	case ledger.AssignCustodian:
		return fmt.Sprintf("Changed the custodian of %s (%s) from %s to %s.", c.Subject, files, c.Before, c.After)
	case ledger.WithdrawList:
		if c.Count > 0 {
			return fmt.Sprintf("Withdrew the hash list %s, which took %s out of quarantine.", c.Subject, files)
		}
		return fmt.Sprintf("Withdrew the hash list %s.", c.Subject)
	case ledger.WithdrawCollection:
		return fmt.Sprintf("Withdrew the collection %s (%s).", c.Subject, files)
	case ledger.ReplaceFile:
		return fmt.Sprintf("Replaced %s, of SHA-256 %s, with an upload of SHA-256 %s.", c.Subject, cmp.Or(c.Before, "unknown"), c.After)
	case ledger.RetryOutdated:
		return fmt.Sprintf("Had %s of %s extracted again by newer readers.", plural(c.Count, "item", "items"), cmp.Or(c.Subject, "the matter"))
	case ledger.AcceptUpload:
		return fmt.Sprintf("Accepted the upload of %s that has SHA-256 %s.", c.Subject, c.After)
	case ledger.WriteOffSubject:
		return fmt.Sprintf("Wrote off %s.", c.Subject)
	case ledger.RestoreFile:
		return fmt.Sprintf("Restored %s from an upload of the same SHA-256, %s.", c.Subject, c.After)
	case ledger.RestoreRow:
		return fmt.Sprintf("Put the ledger's row for %s back as the sealed log has it.", c.Subject)
	}
	return fmt.Sprintf("%s: %s.", c.Kind, c.Subject)
}

// A Mismatch is one time that an uploaded file's bytes were not those expected.
type Mismatch struct {
	ID         evidence.ItemID `json:"id"`
	Collection string          `json:"collection"`
	Path       string          `json:"path"`
	// Number counts the file's mismatches, from 1.
	Number int `json:"number"`
	ledger.Mismatch
	// FileSHA256 is that of the upload that now counts.
	FileSHA256 evidence.Digest `json:"file_sha256,omitempty"`
	// Withdrawn is set if the file's whole collection has been withdrawn.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Outcome says in a sentence how it was settled, or that it is not.
	Outcome string `json:"outcome,omitempty"`
}

// addHistory takes what has gone wrong with an item, and what was done about it.
func (b *Builder) addHistory(s *Subject) (ledger.History, error) {
	history, err := ledger.HistoryIn(s.Data)
	if err != nil {
		return history, b.find(Entry{ID: s.ID, Detail: "Its history cannot be read."}, s.revision)
	}
	for _, correction := range history.Corrections {
		b.addCorrection(correction)
	}
	r := s.Record
	if r == nil || !r.IsRoot() {
		return history, nil
	}
	mismatches := history.Mismatches
	if len(mismatches) == 0 && r.Integrity == evidence.Mismatch && !r.Status.Open() && r.Status != evidence.DeadLetter && s.Lane == "" {
		mismatches = []ledger.Mismatch{earlierMismatch(s)}
	}
	for i, mismatch := range mismatches {
		entry := Mismatch{
			ID: s.ID, Collection: r.Collection, Path: r.Path, Number: i + 1, Mismatch: mismatch,
			FileSHA256: r.SHA256, Withdrawn: r.Withdrawn != "",
		}
		entry.Outcome = describeOutcome(entry)
		b.report.Mismatches.add(entry, func(a, b Mismatch) int {
			return cmp.Or(cmp.Compare(a.Collection, b.Collection), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Number, b.Number))
		})
	}
	return history, nil
}

// earlierMismatch describes a mismatch that was found in format 1, which kept no history.
// A row of the ledger still has the list's entry. An event has not.
func earlierMismatch(s *Subject) ledger.Mismatch {
	r := s.Record
	mismatch := ledger.Mismatch{Algorithm: "SHA-256", Found: r.SHA256}
	for _, listed := range s.listed {
		if algorithm, found, expected := r.FirstDifference(listed.Digests); algorithm != "" {
			mismatch = ledger.Mismatch{Algorithm: algorithm, Found: found, Expected: expected, ExpectedBy: listed.Place()}
			break
		}
	}
	switch {
	case r.Status != evidence.Quarantined:
		mismatch.Settled = ledger.ByAcceptance
	case r.WrittenOff != "":
		mismatch.Settled = ledger.ByWriteOff
		mismatch.Decision.Reason = r.WrittenOff
	}
	return mismatch
}

func describeOutcome(m Mismatch) string {
	switch m.Settled {
	case ledger.ByCorrectedUpload:
		return "A corrected upload, with the expected digest, was accepted."
	case ledger.ByAcceptance:
		return "An operator chose the upload that counts, in spite of the difference."
	case ledger.ByReplacement:
		return "The file was replaced."
	case ledger.ByWithdrawal:
		return "The hash list was withdrawn, and no other disagrees with the file."
	case ledger.ByRestoration:
		return "The stored copy was restored from an upload with the expected digest."
	case ledger.ByWriteOff:
		return "The file was written off, and is not used."
	}
	if m.Withdrawn {
		return "Its collection was withdrawn, and the file is not used."
	}
	return "Not settled: the file is in quarantine."
}

// An Upload is one that began and has not finished.
type Upload struct {
	// ID is the row by which it is written off.
	ID evidence.ItemID `json:"id"`
	evidence.UploadMark
	WrittenOff string `json:"written_off,omitempty"`
}

// sourceMarks is what one source's marks come to.
type sourceMarks struct {
	lastBegun Upload
	finished  int64
}

func (c *Collection) addMark(id evidence.ItemID, list *ledger.HashList) {
	mark := list.Mark
	source := c.marks[mark.Source]
	if source == nil {
		source = new(sourceMarks)
		c.marks[mark.Source] = source
	}
	switch {
	case mark.Finished:
		source.finished = max(source.finished, mark.Number)
	case cmp.Or(cmp.Compare(mark.Number, source.lastBegun.Number), cmp.Compare(id, source.lastBegun.ID)) > 0:
		source.lastBegun = Upload{ID: id, UploadMark: *mark, WrittenOff: list.WrittenOff}
	}
}

func (c *Collection) findUnfinishedUploads() {
	for _, path := range sortedKeys(c.marks) {
		if source := c.marks[path]; source.lastBegun.Number > source.finished {
			c.Uploads = append(c.Uploads, source.lastBegun)
		}
	}
	c.marks = nil
}

// fileName returns how an operator names an uploaded file.
func fileName(collection, path string) string {
	return store.KeyOf(&evidence.Record{Collection: collection, Path: path})
}
