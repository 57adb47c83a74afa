package sqlitedb_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/internal/sqlitedb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string, options sqlitedb.Options) *sqlitedb.DB {
	db, err := sqlitedb.OpenWith(path, options)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func create(t *testing.T) (path string) {
	path = filepath.Join(t.TempDir(), "test.db")
	db, err := sqlitedb.Open(path)
	must(t, err)
	must(t, errors.Join(db.Define("numbers", `CREATE TABLE numbers (n INTEGER)`), db.Close()))
	return path
}

func insert(n int) func(*sqlitedb.Tx) error {
	return func(tx *sqlitedb.Tx) error {
		_, err := tx.Exec(`INSERT INTO numbers VALUES (?)`, n)
		return err
	}
}

func numbers(t *testing.T, db *sqlitedb.DB) []int {
	all, err := sqlitedb.Select(db, sqlitedb.One[int], `SELECT n FROM numbers ORDER BY n`)
	must(t, err)
	return all
}

func TestOneWritersRefusalLeavesTheOthersOfItsGroup(t *testing.T) {
	db := open(t, create(t), sqlitedb.Options{})
	refused := errors.New("refused")
	var writers sync.WaitGroup
	var want []int
	for n := range 100 {
		apply, wantErr := insert(n), error(nil)
		if n%10 == 0 {
			apply, wantErr = func(*sqlitedb.Tx) error { return refused }, refused
		} else {
			want = append(want, n)
		}
		writers.Go(func() {
			if err := db.Write(t.Context(), apply); !errors.Is(err, wantErr) {
				t.Errorf("write %d gave %v", n, err)
			}
		})
	}
	writers.Wait()
	if got := numbers(t, db); !slices.Equal(got, want) {
		t.Errorf("the table holds %v", got)
	}
}

func TestAFailedPrerequisiteUndoesTheWrite(t *testing.T) {
	db := open(t, create(t), sqlitedb.Options{})
	failure := errors.New("the pack could not be synced")
	err := db.Write(t.Context(), func(tx *sqlitedb.Tx) error {
		tx.BeforeCommit(func() error { return failure })
		return insert(1)(tx)
	})
	if !errors.Is(err, failure) || len(numbers(t, db)) > 0 {
		t.Errorf("got %v, and the rows %v", err, numbers(t, db))
	}
}

func TestAWriteThatWaitsForAnotherProcessCanBeGivenUp(t *testing.T) {
	path := create(t)
	holder := open(t, path, sqlitedb.Options{})
	waiter := open(t, path, sqlitedb.Options{})
	holding, release, done := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		done <- holder.Write(t.Context(), func(tx *sqlitedb.Tx) error {
			close(holding)
			<-release
			return insert(1)(tx)
		})
	}()
	<-holding
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := waiter.Write(ctx, insert(2)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the waiting write gave %v", err)
	}
	close(release)
	must(t, errors.Join(<-done, waiter.Write(t.Context(), insert(3))))
	if got := numbers(t, waiter); !slices.Equal(got, []int{1, 3}) {
		t.Errorf("the table holds %v", got)
	}
}

func TestNothingIsWrittenUntilBeforeWriteHasSucceeded(t *testing.T) {
	notYet := errors.New("not yet")
	answers := []error{notYet, nil}
	db := open(t, create(t), sqlitedb.Options{BeforeWrite: func() (err error) {
		err, answers = answers[0], answers[1:]
		return err
	}})
	if err := db.Write(t.Context(), insert(1)); !errors.Is(err, notYet) {
		t.Errorf("the first write gave %v", err)
	}
	must(t, errors.Join(db.Write(t.Context(), insert(2)), db.Write(t.Context(), insert(3))))
	if got := numbers(t, db); !slices.Equal(got, []int{2, 3}) {
		t.Errorf("the table holds %v", got)
	}
}

func TestAReadOnlyDatabaseMakesNoFile(t *testing.T) {
	path := create(t)
	db := open(t, path, sqlitedb.Options{ReadOnly: true})
	if err := db.Write(t.Context(), insert(1)); !errors.Is(err, store.ErrReadOnly) || len(numbers(t, db)) > 0 {
		t.Errorf("a write gave %v", err)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestADamagedFileIsADamagedLedger(t *testing.T) {
	path := create(t)
	must(t, os.WriteFile(path, bytes.Repeat([]byte("no database "), 1000), 0o600))
	_, err := sqlitedb.Select(open(t, path, sqlitedb.Options{}), sqlitedb.One[int], `SELECT n FROM numbers`)
	if !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
