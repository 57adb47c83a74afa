package sqlitedb

import (
	"errors"
	"path/filepath"
	"testing"

	"custody/shared/backend/store"
)

func TestADatabaseThatCannotBeOpenedIsNotAFullDisk(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "unplugged", "matter.db"))
	if err == nil {
		defer db.Close()
		err = db.Write(t.Context(), func(*Tx) error { return nil })
	}
	if !errors.Is(err, store.ErrDisk) || errors.Is(err, store.ErrFull) {
		t.Errorf("got %v", err)
	}
}
