package pipeline

import (
	"fmt"
	"slices"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// The gate is a function of a root's row alone. Lists, uploads and `close` each
// write what they know to that row, so their order cannot change the result.

// mismatch says how digests differ from what was promised for them, or is nil.
// Known is false when that cannot be told without another kind of digest.
func mismatch(c *ledger.Custody, digests evidence.Digests) (found *ledger.Mismatch, known bool) {
	known = true
	for _, listed := range c.Listed {
		if describesAnotherFile(c, listed, digests) {
			continue
		}
		same, complete := digests.Compare(listed.Digests)
		if !same {
			return difference(digests, listed.Digests, listed.Place()), true
		}
		known = known && complete
	}
	if found := difference(digests, evidence.Digests{SHA256: c.Source}, expectedAtSource); found != nil {
		return found, true
	}
	return nil, known
}

// What a digest is expected by, if not by a hash list.
const (
	expectedAtSource    = "the digest taken at the source"
	expectedByUpload    = "the earlier upload"
	expectedByFirstHash = "the digest taken on receipt"
)

// difference returns the mismatch between two sets of digests, or nil.
func difference(found, expected evidence.Digests, expectedBy string) *ledger.Mismatch {
	m := &ledger.Mismatch{ExpectedBy: expectedBy}
	m.Algorithm, m.Found, m.Expected = found.FirstDifference(expected)
	if m.Algorithm == "" {
		return nil
	}
	return m
}

// explain returns the detail of a root that is quarantined for a mismatch.
func explain(m *ledger.Mismatch) string {
	switch m.ExpectedBy {
	case expectedAtSource:
		return "Its digest differs from the one taken at the source, so it changed during the upload."
	case expectedByUpload:
		return fmt.Sprintf("It was uploaded again with other content, of SHA-256 %s.", m.Found)
	case expectedByFirstHash:
		return fmt.Sprintf("The stored file has changed since it was first hashed, and now has SHA-256 %s.", m.Found)
	}
	return fmt.Sprintf("Its digest differs from %s.", m.ExpectedBy)
}

// describesAnotherFile reports whether an entry with a file's path is about
// something other than the bytes with these digests.
func describesAnotherFile(c *ledger.Custody, listed ledger.Listed, digests evidence.Digests) bool {
	// A list written into the folder that it describes has a line for its own
	// unfinished self, which no file could match.
	if listed.Self != "" && listed.Self == digests.SHA256 {
		return true
	}
	if same, _ := digests.Compare(listed.Digests); same {
		return false
	}
	return slices.ContainsFunc(c.Replaced, func(replaced evidence.Digests) bool {
		same, known := replaced.Compare(listed.Digests)
		return same && known
	})
}

// quarantineReason says why a root with these digests must be quarantined, or is nil.
func quarantineReason(c *ledger.Custody, digests evidence.Digests) *ledger.Mismatch {
	if found, _ := mismatch(c, digests); found != nil && c.Accepted != digests.SHA256 {
		return found
	}
	for _, upload := range c.Uploads {
		if !upload.Rejected && upload.SHA256 != "" && upload.SHA256 != digests.SHA256 {
			return &ledger.Mismatch{Algorithm: "SHA-256", Expected: digests.SHA256, Found: upload.SHA256, ExpectedBy: expectedByUpload}
		}
	}
	return nil
}

// uncompared returns the uploads that have yet to be compared with the pinned one.
func uncompared(item *ledger.Item) []string {
	var versions []string
	for _, upload := range item.Custody.Uploads {
		if upload.SHA256 == "" && !upload.Rejected && upload.Version != item.Record.Version {
			versions = append(versions, upload.Version)
		}
	}
	return versions
}

// needsHashing reports whether a root must be hashed before anything else is done.
func needsHashing(item *ledger.Item) bool {
	record := &item.Record
	switch {
	case record.Version == "":
		return false
	case record.Status == evidence.DeadLetter:
		// It may have children already, which only a quarantine takes out of use.
		mismatched := record.SHA256 != "" && quarantineReason(item.Custody, record.Digests) != nil
		return mismatched || item.Custody.Replacement != nil && len(uncompared(item)) > 0
	case record.Status == evidence.Pending || len(uncompared(item)) > 0:
		return true
	}
	_, known := mismatch(item.Custody, record.Digests)
	return record.Status != evidence.Quarantined && (!known || quarantineReason(item.Custody, record.Digests) != nil)
}

func collectorListed(c *ledger.Custody) bool {
	return slices.ContainsFunc(c.Listed, func(listed ledger.Listed) bool { return !listed.Own })
}

// cleared reports whether a root has no more to wait for.
func cleared(c *ledger.Custody) bool {
	return collectorListed(c) || c.Closed || c.Accepted != "" || c.NotSent != nil || c.Source != "" && !c.AwaitList
}

// integrity returns a root's result, or "" while that is not known.
func integrity(item *ledger.Item) evidence.Integrity {
	c := item.Custody
	found, known := mismatch(c, item.Record.Digests)
	switch {
	case found != nil:
		return evidence.Mismatch
	case collectorListed(c):
		describesIt := func(l ledger.Listed) bool { return !l.Own && !describesAnotherFile(c, l, item.Record.Digests) }
		if !slices.ContainsFunc(c.Listed, describesIt) {
			return evidence.Unlisted
		}
		if known {
			return evidence.Matched
		}
		return ""
	case !cleared(c):
		return ""
	case c.HasList:
		return evidence.Unlisted
	}
	return evidence.Unverified
}

// applyGate brings a root's integrity, outcome as a part and work in line with its custody.
// It leaves a leased row's work alone, because the holder's commit applies the gate to it again.
func applyGate(row *ledger.Row) {
	item, work := row.Item, &row.Work
	item.Record.Integrity = integrity(item)
	applyJoin(item)
	switch {
	case work.Leased():
	case needsHashing(item):
		if !work.Lane.Extracts() || work.Parked == ledger.AwaitingList || work.Parked == ledger.AwaitingClose || work.Parked == ledger.Halted {
			work.Offer(evidence.IngestLane, 0)
		}
	case work.Parked == ledger.AwaitingList && cleared(item.Custody):
		work.Offer(work.Lane, 0)
	case setNeedsWorker(row):
		work.Offer(evidence.IngestLane, 0)
	}
}
