package seal

import (
	"context"
	"errors"
	"fmt"

	"custody/shared/backend/store"
	"custody/shared/matter"
	"custody/shared/meter"
)

// A Reader reads a matter's log from its start, and writes nothing to it.
type Reader struct {
	log        store.Blobs
	key        Key
	last       int64
	tree       Tree
	checkpoint Checkpoint
}

// NewReader returns a Reader of m's log, whose public key is key.
func NewReader(m *matter.Matter, key Key) *Reader { return &Reader{log: m.Log, key: key} }

// Read gives each the entries not yet read, up to the newest checkpoint, which
// it returns. An entry is valid until each returns, and is to be trusted only if
// Read succeeds. After an error the Reader is of no further use.
//
// An empty log has no stored checkpoint, and gives one that is not Signed.
func (r *Reader) Read(ctx context.Context, each func(entry []byte) error) (Checkpoint, error) {
	n, err := newest(ctx, r.log, checkpoints)
	switch {
	case err != nil:
		return Checkpoint{}, err
	case n < r.last:
		return Checkpoint{}, damaged(keyOf(checkpoints, r.last), "it has gone")
	case n == 0:
		return Checkpoint{Origin: r.key.Origin(), Root: r.tree.Root()}, nil
	case n == r.last:
		return r.checkpoint, nil
	}
	if r.checkpoint, err = readCheckpoint(ctx, r.log, r.key, n); err != nil {
		return Checkpoint{}, err
	}
	step := meter.Start(ctx, "Reading the log", "events", r.checkpoint.Size-r.tree.Size())
	defer step.End()
	count := func(entry []byte) error {
		step.Add()
		return each(entry)
	}
	ahead := newReadAhead(ctx, r.log, r.last+1, n)
	defer ahead.close()
	for r.last < n {
		if err := ctx.Err(); err != nil {
			return Checkpoint{}, err
		}
		r.last++
		before, after, err := readSegmentFrom(r.last, ahead.next, count)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return Checkpoint{}, damaged(keyOf(segments, r.last), "it has gone")
		case err != nil:
			return Checkpoint{}, err
		case before.size != r.tree.size || before.Root() != r.tree.Root():
			return Checkpoint{}, damaged(keyOf(segments, r.last), "it does not follow from the segment before it")
		}
		r.tree = after
	}
	if !r.checkpoint.Covers(&r.tree) {
		return Checkpoint{}, damaged(keyOf(checkpoints, n), "the segments do not give its root hash")
	}
	return r.checkpoint, nil
}

// SignEmpty returns the checkpoint of m's log as it was before its first entry.
func SignEmpty(ctx context.Context, m *matter.Matter, key Key) (Checkpoint, error) {
	signed, err := key.Sign(ctx, m, checkpointText(key.Origin(), new(Tree)))
	if err != nil {
		return Checkpoint{}, fmt.Errorf("making a checkpoint: %w", err)
	}
	return ParseCheckpoint(signed)
}
