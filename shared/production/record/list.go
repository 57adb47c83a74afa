package record

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
)

// ErrDamaged means that a production's list is not the one that its row names.
var ErrDamaged = errors.New("the record of a production is damaged")

// ListKey returns where the derived store keeps the list with this digest.
func ListKey(sha256 evidence.Digest) string { return "productions/" + string(sha256) + ".jsonl" }

// A List is a sequence of any length, kept as lines of JSON in a temporary file.
// It is added to, then ended, then read.
type List[T any] struct {
	file    *spool.Spool
	encoder *json.Encoder
}

// NewList returns a List whose file is in dir until Close.
func NewList[T any](dir string) *List[T] {
	file := spool.New(dir, spool.SHA256)
	return &List[T]{file: file, encoder: json.NewEncoder(file)}
}

// Add appends one entry.
func (l *List[T]) Add(entry *T) error { return l.encoder.Encode(entry) }

// End follows the last Add.
func (l *List[T]) End() error { return l.file.Finish() }

// Digest returns the SHA-256 of a list that has ended.
func (l *List[T]) Digest() evidence.Digest { return l.file.Digests.SHA256 }

// All yields the entries of a list that has ended. An error ends the sequence.
func (l *List[T]) All() iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		decoder := json.NewDecoder(bufio.NewReader(store.Stream(l.file)))
		for {
			entry := new(T)
			err := decoder.Decode(entry)
			if errors.Is(err, io.EOF) || !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// Store keeps a list that has ended in the derived store. Repeating it adds nothing.
func (l *List[T]) Store(ctx context.Context, derived store.Blobs) error {
	if err := store.Ensure(ctx, derived, ListKey(l.Digest()), l.file); err != nil {
		return fmt.Errorf("storing the production's record: %w", err)
	}
	return nil
}

// Close removes the temporary file. A nil List has none.
func (l *List[T]) Close() error {
	if l == nil {
		return nil
	}
	return l.file.Close()
}

// stored checks a list's digest before it yields the first entry.
func stored[T any](ctx context.Context, derived store.Blobs, digest evidence.Digest) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		var file *spool.Spool
		r, err := derived.Open(ctx, ListKey(digest))
		if err == nil {
			file, err = spool.Fill(ctx, "", spool.SHA256, r)
		}
		if errors.Is(err, store.ErrNotFound) {
			err = fmt.Errorf("%w: %s is gone from the derived store", ErrDamaged, ListKey(digest))
		}
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		if file.Digests.SHA256 != digest {
			yield(nil, fmt.Errorf("%w: %s no longer has its digest", ErrDamaged, ListKey(digest)))
			return
		}
		(&List[T]{file: file}).All()(yield)
	}
}
