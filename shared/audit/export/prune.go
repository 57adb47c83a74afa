package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"custody/shared/audit/derive"
	"custody/shared/audit/seal"
	"custody/shared/backend/store"
	"custody/shared/matter"
)

// An empty file under automaticPrefix, with an export's name, says that nobody asked for
// that export. Only marked exports are ever removed, so an earlier release's are safe.
const automaticPrefix = "automatic/"

func (t *storedExport) markKey() string { return automaticPrefix + strings.TrimSuffix(t.prefix, "/") }

func (t *storedExport) has(ctx context.Context, name string) (bool, error) {
	r, err := t.blobs.Open(ctx, t.prefix+name)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, r.Close()
}

// mark records whether the export may be removed. It comes before the export is written,
// so that an automatic one that is interrupted is removed too.
func (t *storedExport) mark(ctx context.Context, automatic bool) error {
	if !automatic {
		return t.blobs.Delete(ctx, t.markKey())
	}
	// An export that is there already stays as it is marked: somebody may have asked for it.
	begun, err := t.has(ctx, derive.FormatFile)
	if err != nil || begun {
		return err
	}
	return t.blobs.Put(ctx, t.markKey(), store.Bytes(nil))
}

// prune cuts each automatic export of a log shorter than size down to its checkpoint.
// Nothing is lost by that, since a later export holds the whole of an earlier log.
func prune(ctx context.Context, m *matter.Matter, size int64) error {
	current := fmt.Sprintf("%s%012d", exportPrefix, size)
	for key, err := range m.Exports.Keys(ctx, automaticPrefix+exportPrefix, "") {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(key, automaticPrefix)
		if name >= current {
			break
		}
		earlier := storedExport{blobs: m.Exports, prefix: name + "/"}
		underWay, err := earlier.mayBeUnderWay(ctx, m)
		if err == nil && !underWay {
			err = earlier.cutToCheckpoint(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mayBeUnderWay reports whether another process could still be writing the export. In an
// embedded matter exports take turns, but in a bucket nothing tells a slow one from a killed one.
func (t *storedExport) mayBeUnderWay(ctx context.Context, m *matter.Matter) (bool, error) {
	if m.Scratch != "" {
		return false, nil
	}
	begun, err := t.has(ctx, derive.FormatFile)
	if err != nil || !begun {
		return false, err
	}
	signed, err := t.has(ctx, derive.SignatureFile)
	return !signed, err
}

// cutToCheckpoint removes the signature first, so that what is left never looks whole,
// and the mark last, so that the next export finishes the job after an interruption.
func (t *storedExport) cutToCheckpoint(ctx context.Context) error {
	for _, name := range []string{derive.SignatureFile, derive.FormatFile} {
		if err := t.blobs.Delete(ctx, t.prefix+name); err != nil {
			return err
		}
	}
	for key, err := range t.blobs.Keys(ctx, t.prefix, "") {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(key, t.prefix)
		if name == seal.CheckpointFile || !derive.IsExportFile(name) {
			continue
		}
		if err := t.blobs.Delete(ctx, key); err != nil {
			return err
		}
	}
	t.removeEmptyFolders(ctx)
	return t.blobs.Delete(ctx, t.markKey())
}

// removeEmptyFolders tidies an export on this machine, whose store deletes only files.
// It reports no failure, since an empty folder does no harm.
func (t *storedExport) removeEmptyFolders(ctx context.Context) {
	r, err := t.blobs.Open(ctx, t.prefix+seal.CheckpointFile)
	if err != nil {
		return
	}
	defer r.Close()
	if file, ok := r.(store.LocalFile); ok {
		for _, folder := range derive.Folders() {
			_ = os.Remove(filepath.Join(filepath.Dir(file.LocalPath()), folder))
		}
	}
}
