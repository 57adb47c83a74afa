package packed

import (
	"context"
	"errors"
	"io"
	"iter"

	"custody/shared/backend/store"
	"custody/shared/internal/bufpool"
	"custody/shared/internal/sqlitedb"
)

// Blobs is a store.Blobs.
type Blobs struct{ objectStore }

// Put implements store.Blobs. What may be replaced stays out of the packs, from
// which nothing is ever removed.
func (b *Blobs) Put(ctx context.Context, key string, content store.Content) error {
	kept, err := b.keep(ctx, content, maxInline)
	if err != nil {
		return err
	}
	defer bufpool.Put(kept.data)
	return b.replace(ctx, key, func(tx *sqlitedb.Tx) error {
		_, err := b.insert(tx, kept, `INSERT OR REPLACE INTO blobs VALUES (?, ?, ?, ?, ?)`, key)
		return err
	})
}

// Delete implements store.Blobs.
func (b *Blobs) Delete(ctx context.Context, key string) error {
	return b.replace(ctx, key, func(tx *sqlitedb.Tx) error {
		_, err := tx.Exec(`DELETE FROM blobs WHERE key = ?`, key)
		return err
	})
}

// replace has apply end key's row, then drops the file that was that row's alone.
func (b *Blobs) replace(ctx context.Context, key string, apply func(*sqlitedb.Tx) error) error {
	var old []string
	err := b.db.Write(ctx, func(tx *sqlitedb.Tx) (err error) {
		if old, err = tx.Strings(`SELECT file FROM blobs WHERE key = ? AND at IS NULL`, key); err != nil {
			return err
		}
		return apply(tx)
	})
	if err == nil && len(old) > 0 {
		b.drop(old[0])
	}
	return err
}

// Create implements store.Blobs.
func (b *Blobs) Create(ctx context.Context, key string, content store.Content) error {
	if content.Size() > maxPacked {
		// Duplicates are common in a collection, and looking saves the copy.
		if found, _ := sqlitedb.Select(b.db, sqlitedb.One[int], `SELECT 1 FROM blobs WHERE key = ?`, key); len(found) > 0 {
			return store.ErrExists
		}
	}
	kept, err := b.keep(ctx, content, maxPacked)
	if err != nil {
		return err
	}
	defer bufpool.Put(kept.data)
	err = b.db.Write(ctx, func(tx *sqlitedb.Tx) error {
		added, err := b.insert(tx, kept, `INSERT INTO blobs VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`, key)
		if err == nil && !added {
			return store.ErrExists
		}
		return err
	})
	if errors.Is(err, store.ErrExists) {
		b.drop(kept.file)
	}
	return err
}

// Open implements store.Blobs.
func (b *Blobs) Open(_ context.Context, key string) (io.ReadCloser, error) {
	return b.open(`SELECT size, file, at, data FROM blobs WHERE key = ?`, key)
}

// Keys implements store.Blobs.
func (b *Blobs) Keys(ctx context.Context, prefix, after string) iter.Seq2[string, error] {
	return sqlitedb.Pages(ctx, func() ([]string, error) {
		from, before := bounds(prefix, after)
		return sqlitedb.Select(b.db, func(scan sqlitedb.Scanner) (string, error) {
			err := scan(&after)
			return after, err
		}, `SELECT key FROM blobs WHERE key >= ? AND key < ? ORDER BY key LIMIT 256`, from, before)
	})
}
