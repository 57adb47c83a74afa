package memledger_test

import (
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/ledgertest"
	"custody/shared/backend/ledger/memledger"
)

func TestConformance(t *testing.T) {
	ledgertest.Run(t, func(*testing.T) ledger.Table { return new(memledger.Table) })
}
