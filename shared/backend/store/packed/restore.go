package packed

import (
	"context"
	"fmt"
	"io"
	"os"

	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/internal/bufpool"
	"custody/shared/internal/sqlitedb"
)

// Restore implements store.Restorer. The damaged bytes are left where they are, for
// whoever wants to know what happened to them.
func (e *Evidence) Restore(ctx context.Context, key string, sha256 evidence.Digest, content store.Content) (restored bool, err error) {
	versions, err := sqlitedb.Select(e.db, sqlitedb.One[string],
		`SELECT version FROM evidence WHERE key = ? AND size = ? AND notes ->> 'sha256' = ?`, key, content.Size(), string(sha256))
	if err != nil {
		return false, err
	}
	for _, version := range versions {
		found, err := e.sum(ctx, key, version)
		if err != nil && !store.Lost(err) {
			return restored, err
		}
		if found == sha256 {
			continue
		}
		if err := e.rewrite(ctx, key, version, sha256, content); err != nil {
			return restored, err
		}
		restored = true
	}
	return restored, nil
}

func (e *Evidence) sum(ctx context.Context, key, version string) (evidence.Digest, error) {
	r, err := e.Open(ctx, store.Object{Key: key, Version: version})
	if err != nil {
		return "", err
	}
	defer r.Close()
	digests, _, err := spool.Sum(ctx, spool.SHA256, r)
	return digests.SHA256, err
}

func (e *Evidence) rewrite(ctx context.Context, key, version string, sha256 evidence.Digest, content store.Content) error {
	// The copy is hashed as it is made, since the source may have changed since it was read.
	copied, err := spool.Fill(ctx, e.scratch, spool.SHA256, io.NopCloser(store.Stream(content)))
	if err != nil {
		return err
	}
	defer copied.Close()
	if copied.Digests.SHA256 != sha256 {
		return fmt.Errorf("%q cannot be restored, since its source changed while it was being read", key)
	}
	kept, err := e.keep(ctx, copied, maxPacked)
	if err != nil {
		return err
	}
	defer bufpool.Put(kept.data)
	if kept.file != "" {
		_ = os.Chmod(e.path(kept.file), 0o444)
	}
	return e.db.Write(ctx, func(tx *sqlitedb.Tx) error {
		_, err := e.insert(tx, kept, `UPDATE evidence SET size = ?3, file = ?4, at = ?5, data = ?6 WHERE key = ?1 AND version = ?2`, key, version)
		return err
	})
}
