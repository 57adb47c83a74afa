package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"custody/shared/audit/derive"
	"custody/shared/audit/manifest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/release"
)

// A target is where one export goes.
type target struct {
	// store writes one file of the export, whole or not at all.
	store func(ctx context.Context, name string, content store.Content) error
	// index holds the digest of each file written.
	index map[string]evidence.Digest
}

func sum(r io.Reader) (evidence.Digest, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return evidence.DigestOf(hash), err
}

func (t *target) put(ctx context.Context, name string, content store.Content) (err error) {
	if t.index[name], err = sum(store.Stream(content)); err == nil {
		err = t.store(ctx, name, content)
	}
	if err != nil {
		return fmt.Errorf("writing the export's %s: %w", name, err)
	}
	return nil
}

func (t *target) putSpool(ctx context.Context, name string, s *spool) error {
	content, err := s.content()
	if err != nil {
		return err
	}
	return t.put(ctx, name, content)
}

// write stores every file of the export, and the signature last.
func (t *target) write(ctx context.Context, c *cut, key seal.Key) (*reconcile.Report, error) {
	t.index = map[string]evidence.Digest{}
	header, err := json.Marshal(derive.Header{Format: evidence.Format, Origin: key.Origin(), Release: release.Version()})
	if err != nil {
		return nil, err
	}
	// The header goes first, and tells a later export that the folder is this matter's to replace.
	if err := t.put(ctx, derive.FormatFile, store.Bytes(append(header, '\n'))); err != nil {
		return nil, err
	}
	if err := t.writeCut(ctx, c); err != nil {
		return nil, err
	}
	report, err := t.writeDerived(ctx, c)
	if err != nil {
		return nil, err
	}
	var index []byte
	for _, name := range slices.Sorted(maps.Keys(t.index)) {
		index = fmt.Appendf(index, "%s  %s\n", t.index[name], name)
	}
	statement := derive.Statement{Format: evidence.Format, Origin: key.Origin(), Size: c.checkpoint.Size, Index: evidence.SumSHA256(index)}
	signed, err := key.Sign(ctx, c.matter, statement.Text())
	if err != nil {
		return nil, err
	}
	if err := t.put(ctx, derive.IndexFile, store.Bytes(index)); err != nil {
		return nil, err
	}
	return report, t.put(ctx, derive.SignatureFile, store.Bytes(signed))
}

func (t *target) writeCut(ctx context.Context, c *cut) error {
	log, err := c.log.content()
	if err != nil {
		return err
	}
	var start int64
	for part, end := range c.ends {
		if err := t.put(ctx, fmt.Sprintf("%s%06d.jsonl", derive.LogFolder, part), io.NewSectionReader(log, start, end-start)); err != nil {
			return err
		}
		start = end
	}
	c.log.discard()
	if err := t.put(ctx, seal.CheckpointFile, store.Bytes(c.checkpoint.Signed)); err != nil {
		return err
	}
	if err := t.putSpool(ctx, derive.ObservedLedgerFile, c.notes); err != nil {
		return err
	}
	return t.putSpool(ctx, derive.ObservedStoreFile, c.listing)
}

func (t *target) writeDerived(ctx context.Context, c *cut) (*reconcile.Report, error) {
	scratch := c.matter.Scratch
	events := &table{target: t, folder: derive.EventsFolder, columns: manifest.EventColumns(evidence.Format), file: spool{dir: scratch}}
	items := &table{target: t, folder: derive.ItemsFolder, columns: manifest.ItemColumns(evidence.Format), file: spool{dir: scratch}}
	letters := &spool{dir: scratch}
	defer events.file.discard()
	defer items.file.discard()
	defer letters.discard()
	notes, notesErr := c.notes.content()
	listing, listingErr := c.listing.content()
	if err := errors.Join(notesErr, listingErr); err != nil {
		return nil, err
	}
	derivation := derive.Derivation{
		Format:  evidence.Format,
		Scratch: scratch, History: c.history, Ledger: notes, Store: listing, DeadLetter: letters.line,
		Event: func(row manifest.Row) error { return events.add(ctx, row) },
		Item: func(row manifest.Row) error {
			// Ending the events now keeps one writer in memory at a time.
			if err := events.end(ctx); err != nil {
				return err
			}
			return items.add(ctx, row)
		},
	}
	report, err := derivation.Run(ctx)
	if err != nil {
		return nil, err
	}
	for _, table := range []*table{events, items} {
		if err := table.end(ctx); err != nil {
			return nil, err
		}
	}
	if err := t.putSpool(ctx, derive.DeadLettersFile, letters); err != nil {
		return nil, err
	}
	var asJSON, asText bytes.Buffer
	if err := errors.Join(report.WriteJSON(&asJSON), report.WriteText(&asText)); err != nil {
		return nil, err
	}
	if err := t.put(ctx, derive.ReportFile, store.Bytes(asJSON.Bytes())); err != nil {
		return nil, err
	}
	return report, t.put(ctx, derive.ReportTextFile, store.Bytes(asText.Bytes()))
}

// partRows bounds a Parquet file, whose footer grows in memory until it ends.
const partRows = 1 << 17

// A table writes rows as numbered Parquet files: at least one, so that a query
// of an empty table still finds its columns.
type table struct {
	target      *target
	folder      string
	columns     []manifest.Column
	file        spool
	writer      *manifest.ParquetWriter
	parts, rows int
}

func (t *table) add(ctx context.Context, row manifest.Row) error {
	if t.writer == nil {
		t.writer = manifest.NewParquetWriter(&t.file, t.columns)
		t.rows = 0
	}
	t.rows++
	if err := t.writer.Write(row); err != nil || t.rows < partRows {
		return err
	}
	return t.end(ctx)
}

// end stores the file that is being written, if there is one.
func (t *table) end(ctx context.Context) error {
	if t.writer == nil && t.parts > 0 {
		return nil
	}
	if t.writer == nil {
		t.writer = manifest.NewParquetWriter(&t.file, t.columns)
	}
	defer t.file.discard()
	if err := t.writer.Close(); err != nil {
		return err
	}
	t.writer = nil
	t.parts++
	return t.target.putSpool(ctx, fmt.Sprintf("%s%06d.parquet", t.folder, t.parts-1), &t.file)
}
