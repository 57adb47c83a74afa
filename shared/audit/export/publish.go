package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"custody/shared/audit/derive"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/sidecar"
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

var athenaTables = []struct{ folder, location string }{
	{folder: derive.EventsFolder, location: AthenaEvents},
	{folder: derive.ItemsFolder, location: AthenaItems},
}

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
	t := storedExport{blobs: m.Exports, prefix: name + "/"}
	if err := t.mark(ctx, options.Automatic); err != nil {
		return nil, err
	}
	result := &Result{Checkpoint: c.checkpoint, Location: m.ExportsURL + name}
	if result.Report, err = t.reuse(ctx, key); err != nil {
		return nil, err
	}
	result.Reused = result.Report != nil
	if !result.Reused {
		if err := t.clear(ctx, key); err != nil {
			return nil, err
		}
		writer := target{store: t.put}
		if result.Report, err = writer.write(ctx, c, key); err != nil {
			return nil, err
		}
	}
	if err := point(ctx, m, t.prefix, c.checkpoint.Size); err != nil {
		return nil, fmt.Errorf("pointing Athena at the export: %w", err)
	}
	if err := prune(ctx, m, c.checkpoint.Size); err != nil {
		return nil, fmt.Errorf("removing earlier automatic exports: %w", err)
	}
	return result, nil
}

// A storedExport is an export among the matter's own, or the place for one.
type storedExport struct {
	blobs  store.Blobs
	prefix string
}

func (t *storedExport) put(ctx context.Context, name string, content store.Content) error {
	return t.blobs.Put(ctx, t.prefix+name, content)
}

// name is a hash of everything that the export is derived from. Two exports with one name
// therefore write the same bytes, so in a bucket they can run at once, or resume, without harm.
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
func (t *storedExport) reuse(ctx context.Context, key seal.Key) (*reconcile.Report, error) {
	signed, err := store.ReadAll(ctx, t.blobs, t.prefix+derive.SignatureFile)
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
		if sidecar.Is(name) {
			continue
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
		if name == derive.IndexFile {
			indexDigest = digest
		} else if name != derive.SignatureFile {
			index = fmt.Appendf(index, "%s  %s\n", digest, name)
		}
	}
	statement, ok := derive.ParseStatement(signed)
	if !ok || key.Check(signed) != nil || statement.Index != indexDigest || statement.Index != evidence.SumSHA256(index) {
		// A damaged export is written again, and what is no part of it goes.
		return nil, t.deleteAll(ctx)
	}
	data, err := store.ReadAll(ctx, t.blobs, t.prefix+derive.ReportFile)
	if err != nil {
		return nil, err
	}
	report := new(reconcile.Report)
	return report, json.Unmarshal(data, report)
}

func (t *storedExport) deleteAll(ctx context.Context) error {
	if err := t.blobs.Delete(ctx, t.prefix+derive.SignatureFile); err != nil {
		return fmt.Errorf("replacing a damaged export: %w", err)
	}
	for key, err := range t.blobs.Keys(ctx, t.prefix, "") {
		if err == nil && key != t.prefix+derive.FormatFile {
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
func (t *storedExport) clear(ctx context.Context, key seal.Key) error {
	r, err := t.blobs.Open(ctx, t.prefix+derive.FormatFile)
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
			if dir, name := path.Split(key); name == derive.SignatureFile {
				prefix = dir
			}
		}
		if prefix == pointed {
			return nil
		}
		for _, table := range athenaTables {
			var urls strings.Builder
			for key, err := range m.Exports.Keys(ctx, prefix+table.folder, "") {
				if err != nil {
					return err
				}
				if !sidecar.Is(key) {
					urls.WriteString(m.ExportsURL + key + "\n")
				}
			}
			if err := m.Exports.Put(ctx, table.location+symlinkFile, strings.NewReader(urls.String())); err != nil {
				return err
			}
		}
	}
}
