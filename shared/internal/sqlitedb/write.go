package sqlitedb

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/store"
)

const (
	// maxGroup bounds the writes in one transaction, and so how long each waits.
	maxGroup = 512
	// A commit costs about as much as fifty writes. So while more keep coming, each within
	// patience of the last, it waits for a group of goodGroup, but for no more than longestGather.
	goodGroup     = 256
	patience      = 2 * time.Millisecond
	longestGather = 30 * time.Millisecond
	// Another process's lock is waited for busyWait at a time, and for longestWait in all.
	busyWait    = 250 * time.Millisecond
	longestWait = 10 * time.Minute
)

type write struct {
	apply func(*Tx) error
	done  chan error
	// taken is set by whoever is first: the transaction that applies the write, or
	// its caller giving up.
	taken atomic.Bool
}

// A Tx is the transaction that a group of writes share.
type Tx struct {
	pool *pool
	// failure is the first error from SQLite, which undoes the whole group.
	failure error
	// prerequisites run before the commit.
	prerequisites []func() error
}

// BeforeCommit has prepare run, beside any others, once every write of the group
// has been applied. An error from it undoes them all.
func (tx *Tx) BeforeCommit(prepare func() error) {
	tx.prerequisites = append(tx.prerequisites, prepare)
}

// Exec runs a statement and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	if tx.failure != nil {
		return 0, tx.failure
	}
	stmt, err := tx.pool.statement(query)
	if err != nil {
		tx.failure = err
		return 0, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		tx.failure = err
		return 0, err
	}
	return result.RowsAffected()
}

// Strings runs a query of one column.
func (tx *Tx) Strings(query string, args ...any) ([]string, error) {
	if tx.failure != nil {
		return nil, tx.failure
	}
	values, err := selectFrom(tx.pool, One[string], query, args)
	tx.failure = err
	return values, err
}

// Write runs apply in a transaction and returns once that is on disk. Apply may
// return an error of its own only before it has changed anything, since the
// transaction goes on for the others in it.
//
// If ctx ends while the write is still waiting for its turn or for another process,
// apply is never called. Once it has been, Write waits for the commit.
func (db *DB) Write(ctx context.Context, apply func(*Tx) error) error {
	if db.options.ReadOnly {
		return store.ErrReadOnly
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{apply: apply, done: make(chan error, 1)}
	select {
	case db.writes <- w:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		if w.taken.CompareAndSwap(false, true) {
			return ctx.Err()
		}
		return <-w.done
	}
}

func (db *DB) commitGroups() {
	defer close(db.stopped)
	var group []*write
	var results []error
	for first := range db.writes {
		// A lone writer has nobody to wait for.
		patient := len(group) > 1 || len(db.writes) > 0
		group = append(group[:0], first)
		results = results[:0]
		if patient {
			db.gather()
		}
		tx := db.begin(group)
		if tx == nil {
			continue
		}
		for i := 0; i < len(group); i++ {
			var result error
			if group[i].taken.CompareAndSwap(false, true) && tx.failure == nil {
				result = group[i].apply(tx)
			}
			results = append(results, result)
			if len(db.writes) > 0 && len(group) < maxGroup {
				group = append(group, <-db.writes)
			}
		}
		db.commit(tx)
		for i, w := range group {
			if tx.failure != nil {
				results[i] = explain(tx.failure)
			}
			w.done <- results[i]
		}
		clear(group)
	}
}

// begin starts a transaction, which may have failed already. It returns nil if every
// write of the group was given up while another process held the lock.
func (db *DB) begin(group []*write) *Tx {
	if !db.prepared && db.options.BeforeWrite != nil {
		if err := db.options.BeforeWrite(); err != nil {
			return &Tx{pool: db.writer, failure: err}
		}
	}
	db.prepared = true
	for start := time.Now(); ; time.Sleep(patience) {
		tx := &Tx{pool: db.writer}
		_, err := tx.Exec(`BEGIN IMMEDIATE`)
		if !isBusy(err) || time.Since(start) > longestWait {
			return tx
		}
		if !slices.ContainsFunc(group, func(w *write) bool { return !w.taken.Load() }) {
			return nil
		}
	}
}

// gather waits a moment for more writes to share the commit.
func (db *DB) gather() {
	for start := time.Now(); len(db.writes) < goodGroup && time.Since(start) < longestGather; {
		before := len(db.writes)
		// Sleeping, unlike receiving, spares each writer the cost of waking this goroutine.
		time.Sleep(patience)
		if len(db.writes) == before {
			return
		}
	}
}

func (db *DB) commit(tx *Tx) {
	if tx.failure == nil {
		// Syncs that overlap share one write of the file system's journal.
		var group errgroup.Group
		for _, prepare := range tx.prerequisites {
			group.Go(prepare)
		}
		tx.failure = group.Wait()
	}
	if _, err := tx.Exec(`COMMIT`); err != nil {
		// SQLite may have rolled back already, and then this fails harmlessly.
		_, _ = db.writer.Exec(`ROLLBACK`)
	}
}
