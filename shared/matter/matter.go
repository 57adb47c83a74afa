// Package matter gathers the backends of one legal case. Its subpackages open
// them: a folder on this machine, or a stack on AWS.
package matter

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter/settings"
)

// A Matter is everything that is kept for one case.
type Matter struct {
	// ID never changes, and tells this matter's log from any other's. It holds no
	// space or plus sign.
	ID string

	Table    ledger.Table
	Evidence store.Evidence
	// Derived holds children, text and passwords. Log holds the sealed log, and is
	// only ever added to. Exports holds what Athena reads.
	Derived, Log, Exports store.Blobs
	// ExportsURL is what a user would put before a key of Exports to find it.
	ExportsURL string

	Queue queue.Queue
	// Launcher is nil where the Queue serves the long lane too.
	Launcher queue.Launcher
	Key      SigningKey
	// Seal brings the log up to date, unless a sealer does that in its own time.
	Seal func(ctx context.Context) error

	// Defaults are the settings that hold until `custody config` changes them.
	Defaults settings.Settings
	// Scratch is a folder for temporary files that every process on the matter
	// shares, or empty for the system's.
	Scratch string
}

// A SigningKey is the matter's Ed25519 key.
type SigningKey interface {
	Public(ctx context.Context) (ed25519.PublicKey, error)
	// Sign signs a message of at most 4,096 bytes, the most that KMS takes.
	Sign(ctx context.Context, message []byte) ([]byte, error)
}

// Content streams an item's own bytes: the pinned version of a root, or a
// child's blob. The item must have a size.
func (m *Matter) Content(ctx context.Context, item *evidence.Record) (io.ReadCloser, error) {
	if item.Size == nil {
		return nil, fmt.Errorf("%q has no content: %w", item.Path, store.ErrNotFound)
	}
	if item.IsRoot() {
		return m.Evidence.Open(ctx, store.Object{Key: store.KeyOf(item), Version: item.Version, Size: *item.Size})
	}
	return m.Derived.Open(ctx, store.BlobKey(item.SHA256))
}

// Text streams the text of an item whose TextSHA256 is set.
func (m *Matter) Text(ctx context.Context, item *evidence.Record) (io.ReadCloser, error) {
	return m.Derived.Open(ctx, store.BlobKey(item.TextSHA256))
}
