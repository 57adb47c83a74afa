package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"path/filepath"

	"custody/shared/handover/loadfile"
)

// tables are a report's CSV files. They keep their first error.
type tables struct {
	dir  string
	open []*os.File
	all  []*loadfile.Writer
	err  error

	files, exceptions, duplicates, culled, superseded *loadfile.Writer
	// filesSum lets the data sheet name the list of digests that goes with it.
	filesSum hash.Hash
}

func newTables(dir string) (*tables, error) {
	t := &tables{dir: dir, filesSum: sha256.New()}
	t.files = t.create("files.csv", t.filesSum, "Collection", "Path", "Custodian", "Bytes", "SHA256", "SHA1", "MD5", "Integrity", "Status", "ItemID")
	t.exceptions = t.create("exceptions.csv", io.Discard,
		"Exception", "ControlNumber", "Outcome", "Custodian", "Collection", "Path", "MailSubject", "Detail", "WrittenOff", "WhatToDo", "ItemID")
	t.duplicates = t.create("duplicates.csv", io.Discard, "MasterControlNumber", "Custodian", "Collection", "Path", "SHA256", "ItemID")
	t.culled = t.create("culled.csv", io.Discard, "Reason", "Custodian", "Collection", "Path", "SHA256", "ItemID")
	t.superseded = t.create("superseded.csv", io.Discard, "BegAttach", "EndAttach", "Path", "Since")
	if t.err != nil {
		return nil, errors.Join(t.err, t.close())
	}
	return t, nil
}

func (t *tables) create(name string, to io.Writer, headings ...string) *loadfile.Writer {
	if t.dir != "" && t.err == nil {
		var file *os.File
		file, t.err = os.Create(filepath.Join(t.dir, name))
		if t.err == nil {
			t.open, to = append(t.open, file), io.MultiWriter(file, to)
		}
	}
	w := loadfile.NewWriter(to, loadfile.CSV, true)
	t.all = append(t.all, w)
	t.write(w, headings...)
	return w
}

func (t *tables) write(w *loadfile.Writer, values ...string) {
	t.err = cmp.Or(t.err, w.Write(values...))
}

// finish adds the tables that the page sums up, and returns the digest of files.csv.
func (t *tables) finish(p *page, inventory []holdingRow) (string, error) {
	w := t.create("waterfall.csv", io.Discard, "Step", "Effect", "Items", "Bytes")
	for _, s := range p.Steps {
		t.write(w, s.Label, s.Effect, itoa(s.Items), itoa(s.Bytes))
	}
	w = t.create("inventory.csv", io.Discard, "Custodian", "Kind", "MediaType", "FilesReceived", "Items", "Bytes", "Exceptions", "ForReview")
	for _, h := range inventory {
		t.write(w, h.custodian, string(h.kind), h.mediaType, itoa(h.received.Items), itoa(h.Items), itoa(h.Bytes), itoa(h.exceptions), itoa(h.review))
	}
	w = t.create("mail-by-month.csv", io.Discard, "Custodian", "Month", "Messages")
	for _, box := range p.Mail {
		for month, n := range box.months() {
			t.write(w, box.Custodian, month, itoa(n))
		}
	}
	w = t.create("collections.csv", io.Discard, "Collection", "Files", "Bytes", "Matched", "Mismatch", "Unlisted", "Unverified", "Missing")
	for _, c := range p.Receipts {
		t.write(w, c.Name, itoa(c.Roots), itoa(c.RootBytes), itoa(c.Matched), itoa(c.Mismatch), itoa(c.Unlisted), itoa(c.Unverified), itoa(c.Missing))
	}
	w = t.create("volumes.csv", io.Discard, "Volume", "Date", "ControlNumbers", "Documents", "Families", "Bytes", "Overlaid", "LoadFileSHA256")
	for _, d := range p.Deliveries {
		t.write(w, d.Volume(), p.Stamp(d.Time), d.Range.String(), itoa(d.Range.Count), itoa(d.Families), itoa(d.Bytes), itoa(d.Overlaid), string(d.LoadFile))
	}
	for _, w := range t.all {
		t.err = cmp.Or(t.err, w.Flush())
	}
	return hex.EncodeToString(t.filesSum.Sum(nil)), errors.Join(t.err, t.close())
}

func (t *tables) close() (err error) {
	for _, file := range t.open {
		err = errors.Join(err, file.Close())
	}
	t.open = nil
	return err
}
