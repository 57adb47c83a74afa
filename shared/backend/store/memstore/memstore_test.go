package memstore_test

import (
	"testing"

	"custody/shared/backend/store"
	"custody/shared/backend/store/memstore"
	"custody/shared/backend/store/storetest"
)

func TestEvidence(t *testing.T) {
	storetest.RunEvidence(t, func(*testing.T) store.Evidence { return new(memstore.Evidence) })
}

func TestBlobs(t *testing.T) {
	storetest.RunBlobs(t, func(*testing.T) store.Blobs { return new(memstore.Blobs) })
}
