package proof

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"custody/shared/audit/seal"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/fsync"
	"custody/shared/matter"
	"custody/shared/production/record"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
)

// WriteForProduction writes proof/ in dir, which holds a production that has been recorded,
// and replaces any that is there. It then verifies the whole folder as the other side will.
//
// A production that has had a proof gets that very proof again, since a new census would
// show later decisions and no longer fit its files. The Result then has only its Header.
func WriteForProduction(ctx context.Context, m *matter.Matter, dir string, options Options) (*Result, error) {
	p, err := productionIn(ctx, m, dir)
	if err != nil {
		return nil, err
	}
	own := filepath.Join(dir, census.Folder)
	header, err := writeCopy(ctx, m, own, p.Volume())
	if err != nil {
		return nil, err
	}
	if header != nil && verifyOwn(ctx, m, dir) == nil {
		return &Result{Header: *header}, nil
	}
	w := &writer{matter: m, Options: options, dir: own}
	w.Header.Type = census.ProductionType
	w.Header.Volume = p.Volume()
	w.served = func(ctx context.Context, out *draft) error { return w.listFiles(ctx, p, out) }
	result, err := w.write(ctx)
	if err == nil {
		err = verifyOwn(ctx, m, dir)
	}
	if err != nil {
		return nil, errors.Join(err, clearFolder(own, nil))
	}
	return result, nil
}

// storedKey is where the derived store keeps a file of a production's proof: beside the
// production's own lists, where an auditor may read it.
func storedKey(sha256 evidence.Digest) string { return "productions/" + string(sha256) + ".proof" }

// writeCopy writes the last proof of a production again, and returns its header. It
// returns nil if there is none, or its files have been lost.
func writeCopy(ctx context.Context, m *matter.Matter, dir, volume string) (*census.Header, error) {
	proofs, err := loadProofs(ctx, m.Table)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(proofs) {
		header := new(census.Header)
		if census.Decode([]byte(p.Header), header) != nil || header.Volume != volume {
			continue
		}
		for name, digest := range map[string]evidence.Digest{census.CensusFile: header.Census, census.FilesFile: header.Files} {
			r, err := m.Derived.Open(ctx, storedKey(digest))
			if errors.Is(err, store.ErrNotFound) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			if err := errors.Join(fsync.Replace(filepath.Join(dir, name), r), r.Close()); err != nil {
				return nil, err
			}
		}
		return header, writeSigned(ctx, m, dir, []byte(p.Header))
	}
	return nil, nil
}

// productionIn finds a production by the name of its load file.
func productionIn(ctx context.Context, m *matter.Matter, dir string) (*record.Production, error) {
	history, err := record.History(ctx, m)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(history) {
		if _, err := os.Stat(filepath.Join(dir, p.LoadFile())); err == nil {
			return p, nil
		}
	}
	return nil, fmt.Errorf("%s does not hold the load file of any finished production of this matter", dir)
}

// listFiles writes the production's own list of its files, with a token in place of each item's id.
func (w *writer) listFiles(ctx context.Context, p *record.Production, out *draft) error {
	for file, err := range p.ListFiles(ctx, w.matter.Derived) {
		if err != nil {
			return err
		}
		served := census.File{
			Path: file.Path, SHA256: file.SHA256, Role: string(file.Role), BegBates: file.BegBates, EndBates: file.EndBates,
			Token: w.secret.token(file.Item), Disposition: ofOutcome(file.Outcome),
		}
		if file.Role == record.NativeFile {
			row, err := w.matter.Table.Load(ctx, file.Item)
			if err != nil {
				return fmt.Errorf("reading the item behind %s: %w", file.BegBates, err)
			}
			// The salt would let a guess at the item's bytes be confirmed, so it goes out only with those very bytes.
			if row.Item == nil || row.Item.Record.SHA256 != file.SHA256 {
				return fmt.Errorf("the native %s is not what the matter now holds for that item; replace it with custody produce --replace", file.Path)
			}
			served.Native = new(w.secret.opening(census.RecordOf(&row.Item.Record)).Content(served.Token))
		}
		if err := encodeLine(out.out, served); err != nil {
			return err
		}
	}
	return nil
}

func verifyOwn(ctx context.Context, m *matter.Matter, dir string) error {
	key, err := seal.PublicKey(ctx, m)
	if err != nil {
		return err
	}
	result, err := check.Folder(ctx, dir, check.Options{Key: key, Scratch: m.Scratch})
	if err != nil || result.Problems == 0 {
		return err
	}
	return fmt.Errorf("the production would not verify, so its proof is left unsigned: %s", result.FirstProblems[0])
}
