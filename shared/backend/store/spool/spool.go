// Package spool takes the digests of a stream and keeps those very bytes on this
// machine, so that a parser reads what was hashed and never touches a network.
package spool

import (
	"context"
	"errors"
	"io"
	"os"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/bufpool"
)

// A Spool is written, then finished, then read. Up to one chunk stays in
// memory, and more goes to a temporary file. Close releases it.
type Spool struct {
	// Digests is set by Finish.
	Digests evidence.Digests

	dir     string
	want    Algorithms
	discard bool
	size    int64
	// chunk holds the bytes not yet handed to stream, which is nil until they
	// outgrow one chunk.
	chunk  []byte
	stream *hashers
	file   *os.File
	// borrowed is the store's own file, when that can stand in for a copy.
	borrowed string
}

// New returns an empty Spool whose file, if it needs one, goes in dir.
func New(dir string, want Algorithms) *Spool { return &Spool{dir: dir, want: want} }

// Fill reads r to its end into a finished Spool, and closes r.
func Fill(ctx context.Context, dir string, want Algorithms, r io.ReadCloser) (*Spool, error) {
	defer r.Close()
	s := New(dir, want)
	if local, ok := r.(store.LocalFile); ok {
		s.borrowed, s.discard = local.LocalPath(), true
	}
	if err := s.drain(ctx, r); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Sum returns the digests and length of r, and keeps nothing.
func Sum(ctx context.Context, want Algorithms, r io.Reader) (evidence.Digests, int64, error) {
	s := &Spool{want: want, discard: true}
	defer s.Close()
	err := s.drain(ctx, r)
	return s.Digests, s.size, err
}

func (s *Spool) drain(ctx context.Context, r io.Reader) error {
	for {
		if err := errors.Join(ctx.Err(), s.makeRoom()); err != nil {
			return err
		}
		n, err := r.Read(s.chunk[len(s.chunk):cap(s.chunk)])
		s.chunk, s.size = s.chunk[:len(s.chunk)+n], s.size+int64(n)
		// A wrapped io.EOF is a transport's way of saying that it was cut.
		if err == io.EOF {
			return s.Finish()
		}
		if err != nil {
			return err
		}
	}
}

// Write implements io.Writer.
func (s *Spool) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if err := s.makeRoom(); err != nil {
			return len(p) - len(rest), err
		}
		n := copy(s.chunk[len(s.chunk):cap(s.chunk)], rest)
		s.chunk, s.size, rest = s.chunk[:len(s.chunk)+n], s.size+int64(n), rest[n:]
	}
	return len(p), nil
}

// makeRoom leaves space in s.chunk for at least one more byte.
func (s *Spool) makeRoom() error {
	switch {
	case len(s.chunk) < cap(s.chunk):
		return nil
	case cap(s.chunk) < chunkSize:
		// Most items are a few kilobytes, and many are in flight at once.
		small := s.chunk
		s.chunk = append(bufpool.Get(len(small) + 1)[:0], small...)
		bufpool.Put(small)
		return nil
	}
	return s.flush()
}

func (s *Spool) flush() (err error) {
	if s.stream == nil {
		s.stream = &hashers{hashes: newHashes(s.want)}
	}
	if !s.discard {
		if s.file == nil {
			if s.file, err = os.CreateTemp(s.dir, "spool-"); err != nil {
				return err
			}
		}
		if _, err := s.file.Write(s.chunk); err != nil {
			return err
		}
	}
	s.chunk = s.stream.swap(s.chunk)
	return nil
}

// Finish ends the writing and sets Digests.
func (s *Spool) Finish() (err error) {
	if s.stream == nil {
		whole := hashers{hashes: newHashes(s.want)}
		whole.swap(s.chunk)
		s.Digests, s.borrowed = whole.finish(), ""
		return nil
	}
	if err := s.flush(); err != nil {
		return err
	}
	s.Digests = s.stream.finish()
	bufpool.Put(s.chunk)
	s.stream, s.chunk = nil, nil
	if s.borrowed != "" {
		s.file, err = os.Open(s.borrowed)
	}
	return err
}

// Size returns how many bytes were written.
func (s *Spool) Size() int64 { return s.size }

// Location returns the file that holds the bytes, or else the bytes, which are
// valid until Close.
func (s *Spool) Location() (path string, data []byte) {
	if s.file != nil {
		return s.file.Name(), nil
	}
	return "", s.chunk
}

// LocalPath implements store.LocalFile.
func (s *Spool) LocalPath() string {
	path, _ := s.Location()
	return path
}

// ReadAt implements io.ReaderAt.
func (s *Spool) ReadAt(p []byte, off int64) (int, error) {
	if s.file != nil {
		return s.file.ReadAt(p, off)
	}
	return store.Bytes(s.chunk).ReadAt(p, off)
}

// Close releases the Spool. It can be repeated.
func (s *Spool) Close() error {
	if s.stream != nil {
		s.stream.finish()
	}
	bufpool.Put(s.chunk)
	file := s.file
	s.stream, s.file, s.chunk = nil, nil, nil
	if file == nil {
		return nil
	}
	err := file.Close()
	if s.borrowed == "" {
		err = errors.Join(err, os.Remove(file.Name()))
	}
	return err
}
