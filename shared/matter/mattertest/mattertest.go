// Package mattertest makes matters that live in memory.
package mattertest

import (
	"context"
	"crypto/ed25519"
	"testing"

	"custody/shared/backend/ledger/memledger"
	"custody/shared/backend/queue/memqueue"
	"custody/shared/backend/store/memstore"
	"custody/shared/matter"
	"custody/shared/matter/settings"
)

// New returns an empty matter whose Table is a *memledger.Table. Its Seal does nothing.
func New(t testing.TB) *matter.Matter {
	return &matter.Matter{
		ID:    "test",
		Table: new(memledger.Table), Evidence: new(memstore.Evidence),
		Derived: new(memstore.Blobs), Log: new(memstore.Blobs), Exports: new(memstore.Blobs), ExportsURL: "memory://",
		Queue:    memqueue.New(1 << 20),
		Key:      matter.LocalKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))),
		Seal:     func(context.Context) error { return nil },
		Defaults: settings.Embedded(),
		Scratch:  t.TempDir(),
	}
}
