package sqlite_test

import (
	"path/filepath"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/ledgertest"
	"custody/shared/backend/ledger/sqlite"
	"custody/shared/internal/sqlitedb"
)

func TestConformance(t *testing.T) {
	ledgertest.Run(t, func(t *testing.T) ledger.Table {
		db, err := sqlitedb.Open(filepath.Join(t.TempDir(), "a name with ?, # and %41.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { db.Close() })
		table, err := sqlite.New(db)
		if err != nil {
			t.Fatal(err)
		}
		return table
	})
}
