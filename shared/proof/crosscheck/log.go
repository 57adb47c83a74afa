package crosscheck

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"custody/shared/audit/derive"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/production/record"
	"custody/shared/proof/census"
	"custody/shared/proof/sealed"
)

// eachEntry gives use each entry of an export's log, in order.
func eachEntry(ctx context.Context, exportDir string, use func([]byte) error) error {
	parts, err := os.ReadDir(filepath.Join(exportDir, derive.LogFolder))
	if err != nil {
		return err
	}
	for _, part := range parts {
		if !derive.Numbered(derive.LogFolder + part.Name()) {
			continue
		}
		if err := eachEntryOf(ctx, filepath.Join(exportDir, derive.LogFolder, part.Name()), use); err != nil {
			return err
		}
	}
	return nil
}

func eachEntryOf(ctx context.Context, path string, use func([]byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for entry, err := range seal.Lines(file) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := use(entry); err != nil {
			return err
		}
	}
	return nil
}

// A beginning is the place and time of a listing's first event.
type beginning struct {
	index int64
	time  time.Time
}

// readLog fills the history, and returns the log's record of each proof in the chain.
func (c *checker) readLog(ctx context.Context, dir string, chain []evidence.Digest, history *derive.History) ([]*sealed.Proof, error) {
	recorded := map[evidence.ItemID]*sealed.Proof{}
	beginnings := map[evidence.ItemID]beginning{}
	// Only the entries whose class starts so are decoded: those of proofs, listings and productions.
	wanted := []byte(`"class":"pro`)
	var size int64
	err := eachEntry(ctx, dir, func(entry []byte) error {
		size++
		if err := history.Add(entry); err != nil || !bytes.Contains(entry, wanted) {
			return err
		}
		event, err := ledger.DecodeEvent(entry)
		if err != nil {
			return err
		}
		if event.Class == record.Class && event.Type == record.EventProduced {
			return c.noteProduction(event)
		}
		if _, repeated := beginnings[event.Subject]; event.Type == sealed.Begun && !repeated {
			beginnings[event.Subject] = beginning{index: size - 1, time: event.Time}
		}
		if event.Type == sealed.Proved {
			recorded[event.Subject], err = sealed.DecodeProof(event.Data)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var proofs []*sealed.Proof
	for i, digest := range chain {
		p := recorded[sealed.ProofID(i+1)]
		switch {
		case p == nil:
			c.problem("proof %d is not in the log: the export is older than the proof, or history was removed", i+1)
			return nil, nil
		case p.Digest() != digest:
			c.problem("proof %d is not the one that the log recorded under that number: it was altered and signed again, "+
				"or history was rewritten", i+1)
			return nil, nil
		}
		proofs = append(proofs, p)
	}
	return proofs, c.checkCommitments(ctx, dir, proofs, beginnings)
}

// noteProduction keeps the first record of the proof's production. A sound log has no other.
func (c *checker) noteProduction(event *ledger.Event) error {
	p, err := record.Decode(event.Data)
	if err == nil && c.produced == nil && p.Volume() == c.result.Header.Volume {
		c.produced = p
	}
	return err
}

// checkCommitments shows that the log still starts as it did at each proof. It also shows
// that no census was made from an early part of the log, in order to leave later items out.
func (c *checker) checkCommitments(ctx context.Context, dir string, proofs []*sealed.Proof, begun map[evidence.ItemID]beginning) error {
	roots := map[int64]tlog.Hash{}
	for _, p := range proofs {
		roots[p.LogSize] = tlog.Hash{}
	}
	var tree seal.Tree
	err := eachEntry(ctx, dir, func(entry []byte) error {
		tree.Add(entry)
		if _, wanted := roots[tree.Size()]; wanted {
			roots[tree.Size()] = tree.Root()
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, p := range proofs {
		var header census.Header
		unreadable := census.Decode([]byte(p.Header), &header) != nil
		start, found := begun[p.Listing]
		switch {
		case unreadable || header.Log != census.LogCommitment(p.LogSalt, p.LogSize, roots[p.LogSize].String()):
			c.problem("history was rewritten: the log's first %d entries are not those from which proof %d was made", p.LogSize, i+1)
		case !found || start.index >= p.LogSize || !start.time.Equal(header.Time):
			c.problem("proof %d was not made from the log as it stood at the time that it gives", i+1)
		}
	}
	return nil
}
