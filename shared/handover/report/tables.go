package report

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"

	"custody/shared/handover/loadfile"
)

// tables are a report's CSV files.
type tables struct {
	csvFiles
	files, exceptions, duplicates, culled, superseded *loadfile.Writer
	// filesSum lets the data sheet name the list of digests that goes with it.
	filesSum hash.Hash
}

func newTables(dir string) (*tables, error) {
	t := &tables{csvFiles: csvFiles{dir: dir}, filesSum: sha256.New()}
	t.files = t.create("files.csv", t.filesSum,
		"Collection", "Path", "Custodian", "Bytes", "SHA256", "SHA1", "MD5", "Integrity", "Status", "ItemID", "Withdrawn")
	t.exceptions = t.create("exceptions.csv", io.Discard,
		"Exception", "ControlNumber", "Outcome", "Custodian", "Collection", "Path", "MailSubject", "Detail", "WrittenOff", "WhatToDo", "ItemID")
	t.duplicates = t.create("duplicates.csv", io.Discard, "MasterControlNumber", "Custodian", "Collection", "Path", "SHA256", "ItemID",
		"MasterCustodian", "MasterCollection", "MasterPath", "MasterItemID", "MasterOutcome")
	t.culled = t.create("culled.csv", io.Discard, "Reason", "Custodian", "Collection", "Path", "SHA256", "ItemID", "CoveredBy")
	t.superseded = t.create("superseded.csv", io.Discard, "BegAttach", "EndAttach", "Path", "Since", "ReplacedBy")
	if t.err != nil {
		return nil, errors.Join(t.err, t.close())
	}
	return t, nil
}

// complete adds the tables that the page sums up, and returns the digest of files.csv.
func (t *tables) complete(p *page, inventory []holdingRow) (string, error) {
	w := t.create("waterfall.csv", io.Discard, "Step", "Effect", "Items", "Bytes")
	for _, s := range p.Steps {
		t.write(w, s.Label, s.Effect, itoa(s.Items), itoa(s.Bytes))
	}
	w = t.create("inventory.csv", io.Discard, "Custodian", "Kind", "MediaType", "FilesReceived", "Items", "Bytes", "Exceptions", "ForReview")
	for _, h := range inventory {
		t.write(w, h.custodian, string(h.kind), h.mediaType,
			itoa(h.received.Items), itoa(h.Items), itoa(h.Bytes), itoa(h.exceptions), itoa(h.review))
	}
	w = t.create("mail-by-month.csv", io.Discard, "Custodian", "Month", "Messages")
	for _, box := range p.Mail {
		for month, n := range box.months() {
			t.write(w, box.Custodian, month, itoa(n))
		}
	}
	w = t.create("collections.csv", io.Discard, "Collection", "Files", "Bytes", "Matched", "Mismatch", "Unlisted", "Unverified", "Missing")
	for _, c := range p.Receipts {
		t.write(w, c.Name, itoa(c.Received), itoa(c.RootBytes),
			itoa(c.Matched), itoa(c.Mismatch), itoa(c.Unlisted), itoa(c.Unverified), itoa(c.Missing))
	}
	w = t.create("volumes.csv", io.Discard, "Volume", "Date", "ControlNumbers", "Documents", "Families", "Bytes", "Overlaid",
		"LoadFileSHA256", "Settings")
	for _, d := range p.Deliveries {
		t.write(w, d.Volume(), p.Stamp(d.Time), d.Range.String(),
			itoa(d.Range.Count), itoa(d.Families), itoa(d.Bytes), itoa(d.Overlaid), string(d.LoadFile), d.Options.Summary())
	}
	t.writeCorrections(p.Reconciliation)
	err := t.finish()
	return hex.EncodeToString(t.filesSum.Sum(nil)), err
}
