package deliveries

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"

	"github.com/klauspost/compress/gzip"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/scratch"
)

// ErrDamaged means that a delivery's list is not the one that its row names.
var ErrDamaged = errors.New("the record of an earlier delivery is damaged")

// listKey is by content, so racing deliveries cannot overwrite each other's
// lists, and a crash strands at worst one that no row names.
func listKey(sha256 evidence.Digest) string { return "deliveries/" + string(sha256) + ".jsonl.gz" }

// A List gathers lines of JSON in a temporary file, compressed.
type List[T any] struct {
	file       *scratch.File
	buffer     *bufio.Writer
	compressor *gzip.Writer
	encoder    *json.Encoder
	sum        hash.Hash
	content    *io.SectionReader
}

// NewList returns a List whose file is in dir until Close.
func NewList[T any](dir string) (*List[T], error) {
	file, err := scratch.New(dir)
	if err != nil {
		return nil, err
	}
	l := &List[T]{file: file, sum: sha256.New()}
	l.buffer = bufio.NewWriterSize(io.MultiWriter(file, l.sum), 64<<10)
	// The level is a valid one.
	l.compressor, _ = gzip.NewWriterLevel(l.buffer, gzip.BestSpeed)
	l.encoder = json.NewEncoder(l.compressor)
	return l, nil
}

// Add appends one entry.
func (l *List[T]) Add(entry *T) error { return l.encoder.Encode(entry) }

// End follows the last Add, and returns the list's digest.
func (l *List[T]) End() (evidence.Digest, error) {
	if err := errors.Join(l.compressor.Close(), l.buffer.Flush()); err != nil {
		return "", err
	}
	size, err := l.file.Seek(0, io.SeekCurrent)
	l.content = io.NewSectionReader(l.file, 0, size)
	return evidence.DigestOf(l.sum), err
}

// Digest returns what End did.
func (l *List[T]) Digest() evidence.Digest { return evidence.DigestOf(l.sum) }

// Fill adds every entry of a sequence, and ends the list.
func (l *List[T]) Fill(entries iter.Seq2[*T, error]) (evidence.Digest, error) {
	for entry, err := range entries {
		if err != nil {
			return "", err
		}
		if err := l.Add(entry); err != nil {
			return "", err
		}
	}
	return l.End()
}

// All yields the entries of a list that has ended. An error ends the sequence.
func (l *List[T]) All() iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) { decode(store.Stream(l.content), evidence.DigestOf(l.sum), yield) }
}

// Store keeps a list that has ended. Repeating it adds nothing.
func (l *List[T]) Store(ctx context.Context, derived store.Blobs) error {
	if err := store.Ensure(ctx, derived, listKey(l.Digest()), l.content); err != nil {
		return fmt.Errorf("storing the delivery's record: %w", err)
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

// Stored yields the entries of the list with this digest. An error ends the sequence.
func Stored[T any](ctx context.Context, derived store.Blobs, digest evidence.Digest) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		r, err := derived.Open(ctx, listKey(digest))
		if errors.Is(err, store.ErrNotFound) {
			err = fmt.Errorf("%w: %s is gone from the derived store", ErrDamaged, listKey(digest))
		}
		if err != nil {
			yield(nil, err)
			return
		}
		defer r.Close()
		decode(r, digest, yield)
	}
}

// decode yields the entries of r, and then an error unless r had the digest.
func decode[T any](r io.Reader, digest evidence.Digest, yield func(*T, error) bool) {
	sum := sha256.New()
	r = io.TeeReader(r, sum)
	text, err := gzip.NewReader(r)
	for decoder := json.NewDecoder(text); err == nil; {
		entry := new(T)
		if err = decoder.Decode(entry); err == nil && !yield(entry, nil) {
			return
		}
	}
	// The digest tells damage from a store that could not be read.
	if _, failure := io.Copy(io.Discard, r); failure != nil {
		err = failure
	} else if evidence.DigestOf(sum) != digest {
		err = fmt.Errorf("%w: %s no longer has its digest", ErrDamaged, listKey(digest))
	}
	if !errors.Is(err, io.EOF) {
		yield(nil, err)
	}
}
