// Package memstore holds stores for tests that run too often for a disk.
package memstore

import (
	"bytes"
	"context"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"custody/shared/backend/store"
)

// Evidence is a store.Evidence. The zero value is empty.
type Evidence struct{ objects }

// Blobs is a store.Blobs. The zero value is empty.
type Blobs struct{ objects }

type version struct {
	data  []byte
	notes store.Notes
}

type objects struct {
	mu   sync.Mutex
	keys map[string][]version
}

func (s *objects) add(key string, content store.Content, notes store.Notes, onlyNew bool) (int, error) {
	data := make([]byte, content.Size())
	if _, err := io.ReadFull(store.Stream(content), data); err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if onlyNew && len(s.keys[key]) > 0 {
		return 0, store.ErrExists
	}
	if s.keys == nil {
		s.keys = map[string][]version{}
	}
	s.keys[key] = append(s.keys[key], version{data, notes})
	return len(s.keys[key]), nil
}

// find returns a version, or the newest if id is empty, and its id.
func (s *objects) find(key, id string) (version, string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.keys[key])
	if id != "" {
		n, _ = strconv.Atoi(id)
	}
	if n < 1 || n > len(s.keys[key]) {
		return version{}, "", store.ErrNotFound
	}
	return s.keys[key][n-1], strconv.Itoa(n), nil
}

func (s *objects) open(key, id string) (io.ReadCloser, error) {
	v, _, err := s.find(key, id)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(v.data)), nil
}

// Keys implements store.Blobs.
func (s *objects) Keys(_ context.Context, prefix, after string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		s.mu.Lock()
		keys := slices.Sorted(maps.Keys(s.keys))
		s.mu.Unlock()
		for _, key := range keys {
			if strings.HasPrefix(key, prefix) && key > after && !yield(key, nil) {
				return
			}
		}
	}
}

// Put implements store.Evidence.
func (e *Evidence) Put(_ context.Context, key string, content store.Content, notes store.Notes) (string, error) {
	n, err := e.add(key, content, notes, false)
	return strconv.Itoa(n), err
}

// Versions implements store.Evidence.
func (e *Evidence) Versions(_ context.Context, key string) ([]string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var ids []string
	for i := range e.keys[key] {
		ids = append(ids, strconv.Itoa(i+1))
	}
	return ids, nil
}

// List implements store.Evidence.
func (e *Evidence) List(ctx context.Context, prefix, after string) iter.Seq2[store.Listing, error] {
	return func(yield func(store.Listing, error) bool) {
		for key := range e.Keys(ctx, prefix, after) {
			ids, err := e.Versions(ctx, key)
			if !yield(store.Listing{Key: key, Versions: ids}, err) {
				return
			}
		}
	}
}

// Stat implements store.Evidence.
func (e *Evidence) Stat(_ context.Context, key, id string) (store.Object, error) {
	v, id, err := e.find(key, id)
	return store.Object{Key: key, Version: id, Size: int64(len(v.data)), Notes: v.notes}, err
}

// Open implements store.Evidence.
func (e *Evidence) Open(_ context.Context, object store.Object) (io.ReadCloser, error) {
	return e.open(object.Key, object.Version)
}

// Put implements store.Blobs.
func (b *Blobs) Put(_ context.Context, key string, content store.Content) error {
	_, err := b.add(key, content, store.Notes{}, false)
	return err
}

// Create implements store.Blobs.
func (b *Blobs) Create(_ context.Context, key string, content store.Content) error {
	_, err := b.add(key, content, store.Notes{}, true)
	return err
}

// Open implements store.Blobs.
func (b *Blobs) Open(_ context.Context, key string) (io.ReadCloser, error) { return b.open(key, "") }

// Delete implements store.Blobs.
func (b *Blobs) Delete(_ context.Context, key string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.keys, key)
	return nil
}
