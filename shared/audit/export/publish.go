package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/release"
)

// Athena's tables are at these prefixes of Matter.Exports, with Hive's
// SymlinkTextInputFormat. Each holds one file that lists the Parquet files of the
// newest whole export, so one write moves a table from one export to the next.
const (
	AthenaItems  = "latest/items/"
	AthenaEvents = "latest/events/"
	symlinkFile  = "symlink.txt"
)

// exportPrefix is followed by the log's size, so that names sort by age.
const exportPrefix = "export-"

// ToMatter exports a matter to a prefix of its own in m.Exports, and points
// Athena at it. If nothing has changed since an earlier export, that one serves.
func ToMatter(ctx context.Context, m *matter.Matter, options Options) (*Result, error) {
	unlock, err := takeTurn(ctx, m)
	if err != nil {
		return nil, err
	}
	defer unlock()
	c, key, err := begin(ctx, m, options)
	if err != nil {
		return nil, err
	}
	defer c.close()
	name, err := c.name()
	if err != nil {
		return nil, err
	}
	t := target{blobs: m.Exports, prefix: name + "/"}
	result := &Result{Checkpoint: c.checkpoint, Location: m.ExportsURL + name}
	if result.Report, err = t.reuse(ctx, key); err != nil {
		return nil, err
	}
	result.Reused = result.Report != nil
	if !result.Reused {
		if err := t.clear(ctx, key); err != nil {
			return nil, err
		}
		if result.Report, err = t.write(ctx, c, key); err != nil {
			return nil, err
		}
	}
	if err := point(ctx, m, t.prefix, c.checkpoint.Size); err != nil {
		return nil, fmt.Errorf("pointing Athena at the export: %w", err)
	}
	return result, nil
}

// name depends on all that the export is derived from. Two exports with one name
// therefore write the same bytes, and in a bucket may race or resume without harm.
func (c *cut) name() (string, error) {
	inputs := []string{fmt.Sprint(evidence.Format), release.Version(), c.checkpoint.Root.String()}
	for _, s := range []*spool{c.notes, c.listing} {
		content, err := s.content()
		if err != nil {
			return "", err
		}
		digest, err := sum(content)
		if err != nil {
			return "", err
		}
		inputs = append(inputs, string(digest))
	}
	return fmt.Sprintf("%s%012d-%.12s", exportPrefix, c.checkpoint.Size, evidence.DeriveID(inputs...)), nil
}

// reuse returns the report of the export that is there, or nil unless that is
// whole and unchanged.
func (t *target) reuse(ctx context.Context, key seal.Key) (*reconcile.Report, error) {
	signed, err := store.ReadAll(ctx, t.blobs, t.prefix+SignatureFile)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var index []byte
	var indexDigest evidence.Digest
	for name, err := range t.blobs.Keys(ctx, t.prefix, "") {
		if err != nil {
			return nil, err
		}
		r, err := t.blobs.Open(ctx, name)
		if err != nil {
			return nil, err
		}
		digest, err := sum(r)
		r.Close()
		if err != nil {
			return nil, err
		}
		name = name[len(t.prefix):]
		if name == IndexFile {
			indexDigest = digest
		} else if name != SignatureFile {
			index = fmt.Appendf(index, "%s  %s\n", digest, name)
		}
	}
	statement, ok := ParseStatement(signed)
	if !ok || key.Check(signed) != nil || statement.Index != indexDigest || statement.Index != evidence.SumSHA256(index) {
		// A damaged export is written again, and what is no part of it goes.
		return nil, t.deleteAll(ctx)
	}
	data, err := store.ReadAll(ctx, t.blobs, t.prefix+ReportFile)
	if err != nil {
		return nil, err
	}
	report := new(reconcile.Report)
	return report, json.Unmarshal(data, report)
}

func (t *target) deleteAll(ctx context.Context) error {
	if err := t.blobs.Delete(ctx, t.prefix+SignatureFile); err != nil {
		return fmt.Errorf("replacing a damaged export: %w", err)
	}
	for key, err := range t.blobs.Keys(ctx, t.prefix, "") {
		if err == nil && key != t.prefix+FormatFile {
			err = t.blobs.Delete(ctx, key)
		}
		if err != nil {
			return fmt.Errorf("replacing a damaged export: %w", err)
		}
	}
	return nil
}

// clear removes the half-written files that a killed export leaves in a folder,
// which its store does not list and `verify` would name.
func (t *target) clear(ctx context.Context, key seal.Key) error {
	r, err := t.blobs.Open(ctx, t.prefix+FormatFile)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.Close()
	if file, ok := r.(store.LocalFile); ok {
		return clearFolder(filepath.Dir(file.LocalPath()), key.Origin())
	}
	return nil
}

// point directs Athena to the export at prefix, unless one of a longer log is
// whole. It looks again afterwards, since that one may have finished meanwhile.
func point(ctx context.Context, m *matter.Matter, prefix string, size int64) error {
	for pointed := ""; ; pointed = prefix {
		for key, err := range m.Exports.Keys(ctx, exportPrefix, fmt.Sprintf("%s%012d", exportPrefix, size+1)) {
			if err != nil {
				return err
			}
			if dir, name := path.Split(key); name == SignatureFile {
				prefix = dir
			}
		}
		if prefix == pointed {
			return nil
		}
		for _, table := range [...][2]string{{EventsFolder, AthenaEvents}, {ItemsFolder, AthenaItems}} {
			var urls strings.Builder
			for key, err := range m.Exports.Keys(ctx, prefix+table[0], "") {
				if err != nil {
					return err
				}
				urls.WriteString(m.ExportsURL + key + "\n")
			}
			if err := m.Exports.Put(ctx, table[1]+symlinkFile, strings.NewReader(urls.String())); err != nil {
				return err
			}
		}
	}
}
