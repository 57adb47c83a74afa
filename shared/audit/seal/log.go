// Package seal keeps a matter's events in a log that can only grow: numbered
// create-only segments, each followed by a signed checkpoint of the Merkle tree
// over all entries so far. docs/expert/log-format.md describes the bytes.
package seal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/matter"
)

// ErrMoved means that the log does not have the size that an appender expected.
var ErrMoved = errors.New("the log has another size")

// A Log appends to a matter's log. Any number of goroutines and processes may
// append at once, and a Log may be used again after an error.
type Log struct {
	matter *matter.Matter
	key    Key

	mu sync.Mutex
	// The tree covers the segments up to last, and has its checkpoint stored.
	last int64
	tree Tree
}

// Open finds the end of the log. It signs the last segment if its writer died before
// doing so, and therefore needs the right to sign and to write. A Reader needs neither.
func Open(ctx context.Context, m *matter.Matter) (*Log, error) {
	key, err := PublicKey(ctx, m)
	if err != nil {
		return nil, err
	}
	l := &Log{matter: m, key: key}
	if err := l.catchUp(ctx); err != nil {
		return nil, err
	}
	return l, nil
}

// Size returns the number of entries in the log, other appenders' included. All
// of them are under a signed checkpoint when it returns.
func (l *Log) Size(ctx context.Context) (int64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.catchUp(ctx)
	return l.tree.Size(), err
}

// Append adds entries as one segment, and returns once a signed checkpoint covers
// them. After an error all or none are in the log. The segment is held in
// memory, so callers keep a batch to a few thousand entries.
func (l *Log) Append(ctx context.Context, entries []ledger.Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(entries) == 0 {
		return l.catchUp(ctx)
	}
	for {
		// The loop ends, since a race is lost only when another appender has added a segment.
		if err := l.extend(ctx, entries); !errors.Is(err, ErrMoved) {
			return err
		}
	}
}

// AppendAt is Append for a log of exactly size entries. To any other it appends
// nothing, and returns ErrMoved.
func (l *Log) AppendAt(ctx context.Context, size int64, entries []ledger.Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if size > l.tree.Size() || len(entries) == 0 {
		if err := l.catchUp(ctx); err != nil {
			return err
		}
	}
	if size != l.tree.Size() {
		return ErrMoved
	}
	if len(entries) == 0 {
		return nil
	}
	return l.extend(ctx, entries)
}

// extend tries for the next segment. If another appender has it, extend catches
// up and returns ErrMoved.
func (l *Log) extend(ctx context.Context, entries []ledger.Entry) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	n := l.last + 1
	tree := l.tree
	segment, err := encodeSegment(&tree, entries)
	if err != nil {
		return err
	}
	if failure := l.matter.Log.Create(ctx, keyOf(segments, n), store.Bytes(segment)); failure != nil {
		// The reply to a write that won may have been lost. Only the bytes can tell.
		stored, err := store.ReadAll(ctx, l.matter.Log, keyOf(segments, n))
		if err != nil {
			return fmt.Errorf("appending to the log: %w (reading it back: %w)", failure, err)
		}
		if !bytes.Equal(stored, segment) {
			if err := l.adopt(ctx, n); err != nil {
				return err
			}
			if err := l.catchUp(ctx); err != nil {
				return err
			}
			return ErrMoved
		}
	}
	return l.sign(ctx, n, &tree)
}

// sign stores the checkpoint of segment n, which must be stored already: a
// signature over a segment that then lost its race would be a signed fork.
func (l *Log) sign(ctx context.Context, n int64, tree *Tree) error {
	signed, err := l.key.Sign(ctx, l.matter, checkpointText(l.key.Origin(), tree))
	if err != nil {
		return err
	}
	// Another appender may have signed this segment first. It will have signed the same text.
	if err := l.matter.Log.Create(ctx, keyOf(checkpoints, n), store.Bytes(signed)); errors.Is(err, store.ErrExists) {
		if err := l.confirm(ctx, n, tree); err != nil {
			return err
		}
	} else if err != nil {
		return fmt.Errorf("storing the log's checkpoint: %w", err)
	}
	l.last = n
	l.tree = *tree
	return nil
}

func (l *Log) catchUp(ctx context.Context) error {
	n, err := newest(ctx, l.matter.Log, segments)
	switch {
	case err != nil || n == l.last:
		return err
	case n < l.last:
		return damaged(keyOf(segments, l.last), "it has gone")
	}
	return l.adopt(ctx, n)
}

// adopt moves to the end of segment n, which another Log wrote.
func (l *Log) adopt(ctx context.Context, n int64) error {
	before, after, err := readSegment(ctx, l.matter.Log, n, nil)
	if err != nil {
		return err
	}
	switch err := l.confirm(ctx, n, &after); {
	case err == nil:
		l.last = n
		l.tree = after
		return nil
	case !errors.Is(err, store.ErrNotFound):
		return err
	}
	// A segment is written only once the previous one is signed. Its header's account of the
	// earlier tree can therefore be checked, which keeps us from signing a rewritten history.
	if n == 1 && before.Size() != 0 {
		return damaged(keyOf(segments, n), "it does not start the log")
	}
	if n > 1 {
		if err := l.confirm(ctx, n-1, &before); errors.Is(err, store.ErrNotFound) {
			return damaged(keyOf(checkpoints, n-1), "it has gone")
		} else if err != nil {
			return err
		}
	}
	return l.sign(ctx, n, &after)
}

// confirm checks that checkpoint n is that of tree.
func (l *Log) confirm(ctx context.Context, n int64, tree *Tree) error {
	checkpoint, err := readCheckpoint(ctx, l.matter.Log, l.key, n)
	if err == nil && !checkpoint.Covers(tree) {
		return damaged(keyOf(checkpoints, n), "the segments do not give its root hash")
	}
	return err
}

func readCheckpoint(ctx context.Context, blobs store.Blobs, key Key, n int64) (Checkpoint, error) {
	signed, err := store.ReadAll(ctx, blobs, keyOf(checkpoints, n))
	if err != nil {
		return Checkpoint{}, fmt.Errorf("reading the log's checkpoint: %w", err)
	}
	checkpoint, err := ParseCheckpoint(signed)
	if err == nil {
		err = key.Check(signed)
	}
	if err != nil {
		return Checkpoint{}, damaged(keyOf(checkpoints, n), "%v", err)
	}
	return checkpoint, nil
}
