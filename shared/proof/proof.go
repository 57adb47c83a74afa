// Package proof writes what counsel can serve on the other side: a signed census that
// accounts for every item of a matter and names none. Package check verifies it, and
// docs/expert/proof-format.md argues that it gives nothing away.
package proof

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/dustin/go-humanize/english"

	"custody/shared/audit/export"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/fsync"
	"custody/shared/matter"
	"custody/shared/proof/census"
	"custody/shared/proof/sealed"
)

// ErrUnfinished means that some items are not in the log yet, so a census would leave them out.
var ErrUnfinished = errors.New("the matter is still being processed")

// Options says who makes a proof, and how.
type Options struct {
	// Actor is named in the log, and in nothing that is served.
	Actor string
	// Sealer says how to wait for the log, as for an export.
	Sealer export.Options
	// Decisions, unless it is nil, stands in for the matter's deliveries and productions.
	Decisions *Decisions
}

// A Result describes a proof that is recorded and signed.
type Result struct {
	Header census.Header
	// Counts has the number of lines with each disposition, and Opened the number of those that were opened.
	Counts, Opened map[census.Disposition]int64
	// NotHeld lists the digests and Message-IDs that were asked for, and that no item has.
	NotHeld []string
	// Warnings has the opened lines that tell of a withheld or redacted document.
	Warnings Warnings
}

// WriteReceipt writes a census of the matter to dir, which must be new or empty.
func WriteReceipt(ctx context.Context, m *matter.Matter, dir string, options Options) (*Result, error) {
	w := &writer{matter: m, Options: options, dir: dir}
	w.Header.Type = census.ReceiptType
	return w.write(ctx)
}

// WriteOpening is WriteReceipt, but also reveals the record of each line that request names.
func WriteOpening(ctx context.Context, m *matter.Matter, dir string, request *census.Request, options Options) (*Result, error) {
	w := &writer{matter: m, Options: options, dir: dir, request: request}
	w.Header.Type = census.OpeningType
	return w.write(ctx)
}

// A writer makes one proof.
type writer struct {
	Options
	Result
	matter *matter.Matter
	dir    string
	// request is set for an opening, and served for a production.
	request *census.Request
	served  func(ctx context.Context, files *draft) error

	earlier  []*sealed.Proof
	secret   secret
	recorder recorder
	// drafts holds the files besides the header and its signature, by name.
	drafts map[string]*draft
}

func (w *writer) write(ctx context.Context) (_ *Result, err error) {
	stale, err := leftovers(w.dir, w.served != nil)
	if err != nil {
		return nil, err
	}
	if w.earlier, err = loadProofs(ctx, w.matter.Table); err != nil {
		return nil, err
	}
	if w.secret, err = loadSecret(ctx, w.matter.Derived, w.earlier); err != nil {
		return nil, err
	}
	w.recorder = recorder{matter: w.matter, ledger: &ledger.Ledger{Table: w.matter.Table, Actor: w.Actor}}
	if w.Header.Time, err = w.recorder.begin(ctx); err != nil {
		return nil, err
	}
	snapshot, err := export.TakeSnapshot(ctx, w.matter, w.Sealer)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	w.drafts = map[string]*draft{}
	defer func() {
		for _, d := range w.drafts {
			_ = d.file.Close()
		}
	}()
	if err := w.draftAll(ctx, snapshot); err != nil {
		return nil, err
	}
	// The record comes before the signature, so that no proof exists which the log does not know.
	header, err := w.record(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	if err := clearFolder(w.dir, stale); err != nil {
		return nil, err
	}
	return &w.Result, w.publish(ctx, header)
}

// draft has fill write one file, and returns its digest.
func (w *writer) draft(name string, fill func(*draft) error) (evidence.Digest, error) {
	d, err := newDraft(w.matter.Scratch)
	if err != nil {
		return "", err
	}
	w.drafts[name] = d
	if err := fill(d); err != nil {
		return "", err
	}
	return d.end()
}

func (w *writer) draftAll(ctx context.Context, snapshot *export.Snapshot) error {
	items, err := w.readItems(ctx, snapshot)
	if err != nil {
		return err
	}
	defer items.Close()
	report, err := snapshot.Reconcile(ctx)
	if err != nil {
		return err
	}
	if unlogged := report.Total.Unlogged; unlogged > 0 {
		return fmt.Errorf("%w, and a proof made now would leave out %s; see custody status, and run the command again when they are done",
			ErrUnfinished, english.Plural(int(unlogged), "item", ""))
	}
	w.Header.Reconciliation = string(report.State)
	if w.request != nil {
		if w.Header.Opened, err = w.draft(census.OpenedFile, func(d *draft) error { return w.open(items, d) }); err != nil {
			return err
		}
	}
	if w.served != nil {
		if w.Header.Files, err = w.draft(census.FilesFile, func(d *draft) error { return w.served(ctx, d) }); err != nil {
			return err
		}
	}
	w.Header.Census, err = w.draft(census.CensusFile, func(d *draft) error { return w.count(ctx, items, d) })
	return err
}

// record completes the header, puts it in the ledger and returns its bytes.
func (w *writer) record(ctx context.Context, snapshot *export.Snapshot) ([]byte, error) {
	if w.Header.Type == census.ProductionType {
		for _, d := range w.drafts {
			if err := w.matter.Derived.Put(ctx, storedKey(evidence.DigestOf(d.sum)), d.content); err != nil {
				return nil, fmt.Errorf("storing the proof: %w", err)
			}
		}
	}
	p := &sealed.Proof{
		Format: census.Format, LogSize: snapshot.Checkpoint.Size, LogSalt: census.HashOf(randomBytes()), SecretCheck: w.secret.check(),
	}
	w.Header.Format = census.Format
	w.Header.Origin = snapshot.Key.Origin()
	w.Header.Log = census.LogCommitment(p.LogSalt, p.LogSize, snapshot.Checkpoint.Root.String())
	w.Header.Earlier = make([]evidence.Digest, len(w.earlier))
	for i, earlier := range w.earlier {
		w.Header.Earlier[i] = earlier.Digest()
	}
	header, err := json.MarshalIndent(w.Header, "", "  ")
	if err != nil {
		return nil, err
	}
	header = append(header, '\n')
	p.Header = string(header)
	detail := fmt.Sprintf("Proof %d (%s) has %s.", w.Header.Number(), w.Header.Type, english.Plural(int(w.Header.Lines), "line", ""))
	return header, w.recorder.finish(ctx, w.Header.Number(), p, detail)
}

// publish writes the proof's folder.
func (w *writer) publish(ctx context.Context, header []byte) error {
	for name, d := range w.drafts {
		if err := fsync.Replace(filepath.Join(w.dir, name), store.Stream(d.content)); err != nil {
			return err
		}
	}
	return writeSigned(ctx, w.matter, w.dir, header)
}

// writeSigned writes a header and then its signature, which makes the proof whole.
func writeSigned(ctx context.Context, m *matter.Matter, dir string, header []byte) error {
	key, err := seal.PublicKey(ctx, m)
	if err != nil {
		return err
	}
	signed, err := key.Sign(ctx, m, census.Signed{Format: census.Format, Origin: key.Origin(), Header: evidence.SumSHA256(header)}.Text())
	if err != nil {
		return err
	}
	if err := fsync.Replace(filepath.Join(dir, census.HeaderFile), bytes.NewReader(header)); err != nil {
		return err
	}
	return fsync.Replace(filepath.Join(dir, census.SignatureFile), bytes.NewReader(signed))
}
