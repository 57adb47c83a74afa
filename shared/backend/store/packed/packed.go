// Package packed holds the evidence and derived stores of an embedded matter.
// The smallest objects are kept in the database and the middling ones in packs,
// where many share one sync, and the others as files of their own. Files have
// random names, so no key ever becomes a path.
package packed

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"custody/shared/backend/store"
	"custody/shared/backend/store/folder"
	"custody/shared/internal/bufpool"
	"custody/shared/internal/fsync"
	"custody/shared/internal/sqlitedb"
)

const (
	// maxInline keeps rows small, since each listing of the store reads them all.
	maxInline = 512
	// maxPacked is what a parser is handed in memory. Past it, one needs a path.
	maxPacked = bufpool.Max
)

// An object is size bytes: its data if file is empty, else all of file if at is
// null, else those of file from at. In a compressed pack, at is as blocks.go says.
const schema = `
CREATE TABLE IF NOT EXISTS evidence (
	key TEXT NOT NULL, version INTEGER NOT NULL, notes TEXT NOT NULL,
	size INTEGER NOT NULL, file TEXT NOT NULL, at INTEGER, data BLOB, UNIQUE (key, version));
CREATE TABLE IF NOT EXISTS blobs (
	key TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, file TEXT NOT NULL, at INTEGER, data BLOB);`

type objectStore struct {
	db           *sqlitedb.DB
	dir, scratch string
	names        *names
	pack         *pack
}

// New returns the stores in db, whose files are in dir's subfolders. The largest
// are written in scratch first, which must be on the same file system.
func New(db *sqlitedb.DB, dir, scratch string) (*Evidence, *Blobs, error) {
	in := func(name string, compress *blocks) objectStore {
		s := objectStore{db: db, dir: filepath.Join(dir, name), scratch: scratch, names: new(names)}
		s.pack = &pack{dir: s.dir, names: s.names, blocks: compress}
		return s
	}
	return &Evidence{in("evidence", nil)}, &Blobs{in("derived", newBlocks())}, db.Define("blobs", schema)
}

// A body is an object on its way to a row: its bytes, or the file of its own.
type body struct {
	size int64
	file string
	data []byte
}

// names gives files random names. It fills one folder before it picks another,
// since making each costs a sync.
type names struct {
	mu     sync.Mutex
	folder string
	given  int
}

func (n *names) next() string {
	const perFolder = 256
	name := strings.ToLower(rand.Text())
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.given%perFolder == 0 {
		n.folder = name[:2]
	}
	n.given++
	return n.folder + "/" + name
}

// keep makes content ready for insert, in memory if it has at most held bytes.
// A file comes first: a crash before the row strands a harmless file, whereas
// the other order would lose an object. The caller gives data to bufpool.Put.
func (s objectStore) keep(ctx context.Context, content store.Content, held int64) (body, error) {
	kept := body{size: content.Size()}
	if kept.size > held {
		kept.file = s.names.next()
		return kept, folder.Write(ctx, s.scratch, s.path(kept.file), content, fsync.Rename)
	}
	kept.data = bufpool.Get(int(kept.size))
	if _, err := io.ReadFull(store.Stream(content), kept.data); err != nil {
		return body{}, fmt.Errorf("reading what is to be stored: %w", err)
	}
	return kept, nil
}

// insert runs a statement whose last four parameters are size, file, at and
// data, and reports whether it added a row.
func (s objectStore) insert(tx *sqlitedb.Tx, kept body, statement string, args ...any) (bool, error) {
	if len(kept.data) <= maxInline {
		added, err := tx.Exec(statement, append(args, kept.size, kept.file, nil, kept.data)...)
		return added > 0, err
	}
	file, at := s.pack.next(tx)
	added, err := tx.Exec(statement, append(args, kept.size, file, at, nil)...)
	if added > 0 {
		s.pack.add(kept.data)
	}
	return added > 0, err
}

func (s objectStore) path(file string) string { return filepath.Join(s.dir, filepath.FromSlash(file)) }

// drop removes a file that no row names. Failing to do so only wastes space.
func (s objectStore) drop(file string) {
	if file != "" {
		_ = os.Remove(s.path(file))
	}
}

// open runs a query of size, file, at and data.
func (s objectStore) open(query string, args ...any) (io.ReadCloser, error) {
	var at *int64
	bodies, err := sqlitedb.Select(s.db, func(scan sqlitedb.Scanner) (b body, err error) {
		err = scan(&b.size, &b.file, &at, &b.data)
		return b, err
	}, query, args...)
	switch {
	case err != nil:
		return nil, err
	case len(bodies) == 0:
		return nil, fmt.Errorf("%q: %w", args[0], store.ErrNotFound)
	case bodies[0].file == "":
		return io.NopCloser(bytes.NewReader(bodies[0].data)), nil
	case at != nil && s.pack.blocks != nil && isCompressed(bodies[0].file):
		data, err := s.pack.blocks.object(s.path(bodies[0].file), *at, bodies[0].size)
		if err != nil {
			return nil, err
		}
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	file, err := folder.OpenFile(s.path(bodies[0].file))
	switch {
	case err != nil:
		return nil, err
	case at == nil:
		return file, nil
	}
	return &part{file.File, *at, *at + bodies[0].size}, nil
}

// bounds returns the range of keys that start with prefix and sort after after.
// Keys are UTF-8, in which the byte 0xff never occurs.
func bounds(prefix, after string) (from, before string) {
	if after >= prefix && after != "" {
		return after + "\x01", prefix + "\xff"
	}
	return prefix, prefix + "\xff"
}
