package packs

import (
	"context"
	"fmt"
	"time"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// A pack is a header of text, and then its blobs in the header's order:
//
//	custody pack 1 2026-03-05T09:00:00.123456789Z
//	SHA256 SIZE
//	SHA256 SIZE
//	(an empty line)
//
// So a pack can be taken apart without the index. Its name is the SHA-256 of its header.
// The time gives a repaired blob another pack than the damaged one.

// Key returns where the pack with this name is kept.
func Key(name evidence.Digest) string { return "packs/" + string(name) }

// An entry is one blob's line in a header.
type entry struct {
	blob evidence.Digest
	size int64
}

// write stores a pack of the entries, whose bytes lie end to end in body. It returns
// the pack's name, and the offset of body in it.
func write(ctx context.Context, objects Objects, entries []entry, body store.Content) (name evidence.Digest, start int64, _ error) {
	header := fmt.Appendf(nil, "custody pack 1 %s\n", time.Now().UTC().Format(time.RFC3339Nano))
	for _, e := range entries {
		header = fmt.Appendf(header, "%s %d\n", e.blob, e.size)
	}
	header = append(header, '\n')
	name = evidence.SumSHA256(header)
	// If a pack of that name exists, it has these bytes. Most likely it is this one, and a reply was lost.
	return name, int64(len(header)), store.Ensure(ctx, objects, Key(name), joined{header, body})
}

// joined is the store.Content of a header and a body.
type joined struct {
	header []byte
	body   store.Content
}

func (j joined) Size() int64 { return int64(len(j.header)) + j.body.Size() }

func (j joined) ReadAt(p []byte, offset int64) (int, error) {
	headerSize := int64(len(j.header))
	fromHeader := copy(p, j.header[min(offset, headerSize):])
	if fromHeader == len(p) {
		return fromHeader, nil
	}
	fromBody, err := j.body.ReadAt(p[fromHeader:], max(offset-headerSize, 0))
	return fromHeader + fromBody, err
}
