// Package sqlitedb is the SQLite file of an embedded matter. It gathers the
// writes of many goroutines into one transaction, so that they share a sync.
package sqlitedb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
)

// A DB is safe for concurrent use, also by several processes.
type DB struct {
	reader, writer *pool
	writes         chan *write
	stopped        chan struct{}
	options        Options
	// prepared is set once Options.BeforeWrite has succeeded. Only commitGroups uses it.
	prepared bool
}

// A pool prepares each statement once.
type pool struct {
	*sql.DB
	statements sync.Map
}

func (p *pool) statement(query string) (*sql.Stmt, error) {
	if stmt, ok := p.statements.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := p.Prepare(query)
	if err == nil {
		p.statements.Store(query, stmt)
	}
	return stmt, err
}

// Options adjusts how a database is opened.
type Options struct {
	// ReadOnly writes nothing beside the file, not even a lock, and fails every Write
	// with store.ErrReadOnly. It takes no notice of a write-ahead log.
	ReadOnly bool
	// BeforeWrite, if set, must succeed once before anything is written.
	BeforeWrite func() error
}

// Open opens the file at path, creating it if need be.
func Open(path string) (*DB, error) { return OpenWith(path, Options{}) }

// OpenWith is Open with options. A damaged file can be opened, and each use of it
// then fails with ledger.ErrDamaged.
func OpenWith(path string, options Options) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db := &DB{writes: make(chan *write, maxGroup), stopped: make(chan struct{}), options: options}
	readers := url.Values{"_pragma": {"busy_timeout(600000)", "query_only(1)", "cache_size(-512)"}}
	// The writer waits for another process a little at a time, so that it can be interrupted.
	writer := url.Values{"_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyWait.Milliseconds()),
		"journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "cache_size(-8192)", "wal_autocheckpoint(8192)",
	}}
	if options.ReadOnly {
		readers.Set("mode", "ro")
		readers.Set("immutable", "1")
		writer = readers
	}
	// With one connection, BEGIN and COMMIT can be ordinary prepared statements.
	if db.writer, err = openPool(path, 1, writer); err != nil {
		return nil, err
	}
	if db.reader, err = openPool(path, min(runtime.GOMAXPROCS(0), 8), readers); err != nil {
		return nil, errors.Join(err, db.writer.Close())
	}
	go db.commitGroups()
	return db, nil
}

func openPool(path string, connections int, query url.Values) (*pool, error) {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	err = db.Ping()
	for start := time.Now(); isBusy(err) && time.Since(start) < longestWait; {
		time.Sleep(patience)
		err = db.Ping()
	}
	if err = explain(err); err != nil && !errors.Is(err, ledger.ErrDamaged) {
		return nil, errors.Join(err, db.Close())
	}
	return &pool{DB: db}, nil
}

// Close waits for the writes under way. No call may follow it.
func (db *DB) Close() error {
	close(db.writes)
	<-db.stopped
	return errors.Join(db.reader.Close(), db.writer.Close())
}

// Define runs schema, unless the table that it creates last is there already.
func (db *DB) Define(last, schema string) error {
	found, err := Select(db, One[string], `SELECT name FROM sqlite_schema WHERE name = ?`, last)
	if err != nil || len(found) > 0 {
		return err
	}
	return db.Write(context.Background(), func(tx *Tx) error {
		_, tx.failure = db.writer.Exec(schema)
		return tx.failure
	})
}

// A Scanner copies the columns of the present result row.
type Scanner func(dest ...any) error

// One reads a result row of one column.
func One[T any](scan Scanner) (value T, err error) {
	err = scan(&value)
	return value, err
}

// Select returns every result row of a query, as read gives them.
func Select[T any](db *DB, read func(Scanner) (T, error), query string, args ...any) ([]T, error) {
	return selectFrom(db.reader, read, query, args)
}

func selectFrom[T any](p *pool, read func(Scanner) (T, error), query string, args []any) ([]T, error) {
	stmt, err := p.statement(query)
	if err != nil {
		return nil, explain(err)
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return nil, explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		value, err := read(rows.Scan)
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, explain(rows.Err())
}

// Pages yields the results of page until it gives none. Reading a page at a time
// holds no transaction open, which would keep the write-ahead log from reuse.
func Pages[T any](ctx context.Context, page func() ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			values, err := page()
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			if len(values) == 0 {
				return
			}
			for _, value := range values {
				if !yield(value, nil) {
					return
				}
			}
		}
	}
}

// explain marks the errors that no retry can mend.
func explain(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() {
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_FSYNC, sqlite3.SQLITE_IOERR_TRUNCATE,
			sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE:
			return fmt.Errorf("%w (%w)", store.ErrFull, err)
		}
		switch failure.Code() & 0xff {
		case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
			return fmt.Errorf("%w (%w)", store.ErrDisk, err)
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			return fmt.Errorf("%w: %w; restore matter.db, or the whole matter, from a copy", ledger.ErrDamaged, err)
		}
	}
	return err
}

// isBusy reports whether err says that another process holds the database's lock.
func isBusy(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY
}
