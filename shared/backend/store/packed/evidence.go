package packed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/internal/bufpool"
	"custody/shared/internal/sqlitedb"
)

// Evidence is a store.Evidence. A key's versions are numbered from 1.
type Evidence struct{ objectStore }

// Put implements store.Evidence.
func (e *Evidence) Put(ctx context.Context, key string, content store.Content, notes store.Notes) (string, error) {
	encoded, err := json.Marshal(notes)
	if err != nil {
		return "", err
	}
	kept, err := e.keep(ctx, content, maxPacked)
	if err != nil {
		return "", err
	}
	defer bufpool.Put(kept.data)
	if kept.file != "" {
		// A guard against accidents, which some file systems do not offer.
		_ = os.Chmod(e.path(kept.file), 0o444)
	}
	var version int
	err = e.db.Write(ctx, func(tx *sqlitedb.Tx) error {
		for version = 1; ; version++ {
			added, err := e.insert(tx, kept, `INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
				key, version, string(encoded))
			if added || err != nil {
				return err
			}
		}
	})
	return strconv.Itoa(version), err
}

// Versions implements store.Evidence.
func (e *Evidence) Versions(_ context.Context, key string) ([]string, error) {
	return sqlitedb.Select(e.db, sqlitedb.One[string], `SELECT version FROM evidence WHERE key = ? ORDER BY version`, key)
}

// List implements store.Evidence.
func (e *Evidence) List(ctx context.Context, prefix, after string) iter.Seq2[store.Listing, error] {
	return sqlitedb.Pages(ctx, func() ([]store.Listing, error) {
		from, before := bounds(prefix, after)
		sizes := map[string]int64{}
		return sqlitedb.Select(e.db, func(scan sqlitedb.Scanner) (store.Listing, error) {
			var newest int
			var files string
			err := scan(&after, &newest, &files)
			listing := store.Listing{Key: after}
			for version := range newest {
				listing.Versions = append(listing.Versions, strconv.Itoa(version+1))
			}
			// A version whose bytes have gone is not in the store, whatever its row says.
			for place := range strings.FieldsSeq(files) {
				fields := strings.SplitN(place, ":", 3)
				if end, _ := strconv.ParseInt(fields[1], 10, 64); !e.holds(fields[2], end, sizes) {
					listing.Versions = slices.DeleteFunc(listing.Versions, func(v string) bool { return v == fields[0] })
				}
			}
			return listing, err
		}, `SELECT key, max(version), coalesce(group_concat(version || ':' || (ifnull(at, 0) + size) || ':' || nullif(file, ''), ' '), '')
			FROM evidence WHERE key >= ? AND key < ? GROUP BY key ORDER BY key LIMIT 256`, from, before)
	})
}

// holds reports false if file is known to lack a byte before end. Sizes keeps
// what has been learnt, since many objects share a pack.
func (e *Evidence) holds(file string, end int64, sizes map[string]int64) bool {
	if sizes[file] < end {
		info, err := os.Stat(e.path(file))
		if err != nil {
			return !errors.Is(err, fs.ErrNotExist)
		}
		sizes[file] = info.Size()
	}
	return sizes[file] >= end
}

// Stat implements store.Evidence.
func (e *Evidence) Stat(_ context.Context, key, version string) (store.Object, error) {
	objects, err := sqlitedb.Select(e.db, func(scan sqlitedb.Scanner) (store.Object, error) {
		object := store.Object{Key: key}
		var notes []byte
		if err := scan(&object.Version, &object.Size, &notes); err != nil {
			return object, err
		}
		return object, json.Unmarshal(notes, &object.Notes)
	}, `SELECT version, size, notes FROM evidence WHERE key = ?1 AND (?2 = '' OR version = ?2) ORDER BY version DESC LIMIT 1`, key, version)
	if err != nil {
		return store.Object{}, err
	}
	if len(objects) == 0 {
		return store.Object{}, fmt.Errorf("%q: %w", key, store.ErrNotFound)
	}
	return objects[0], nil
}

// Open implements store.Evidence.
func (e *Evidence) Open(_ context.Context, object store.Object) (io.ReadCloser, error) {
	return e.open(`SELECT size, file, at, data FROM evidence WHERE key = ? AND version = ?`, object.Key, object.Version)
}
