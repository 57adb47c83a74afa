// Package recordfile keeps values in a temporary file, so that sorts need move only their places.
package recordfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"sync"

	// The standard library's next decoder, which takes a third of the time.
	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"custody/shared/internal/scratch"
)

// A File holds values of one type, as JSON. It is safe for concurrent use.
type File[T any] struct {
	file *scratch.File
	mu   sync.Mutex
	out  *bufio.Writer
	size int64
}

// A Place is where a value is in its File. Offsets rise in the order of Put. The zero Place holds nothing.
type Place struct{ Offset, Length int64 }

// New returns an empty File in dir, which Close removes.
func New[T any](dir string) (*File[T], error) {
	file, err := scratch.New(dir)
	if err != nil {
		return nil, err
	}
	return &File[T]{file: file, out: bufio.NewWriterSize(file, 64<<10)}, nil
}

// Put adds a value.
func (f *File[T]) Put(value *T) (Place, error) {
	data, err := fastjson.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return Place{}, err
	}
	head := binary.AppendUvarint(nil, uint64(len(data)))
	f.mu.Lock()
	defer f.mu.Unlock()
	at := Place{Offset: f.size + int64(len(head)), Length: int64(len(data))}
	f.size = at.Offset + at.Length
	// A bufio.Writer keeps its error for the next write.
	_, _ = f.out.Write(head)
	_, err = f.out.Write(data)
	return at, err
}

// flush returns the size of the file.
func (f *File[T]) flush() (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.size, f.out.Flush()
}

// Get returns a new copy of a value.
func (f *File[T]) Get(at Place) (*T, error) {
	if _, err := f.flush(); err != nil {
		return nil, err
	}
	return decode[T](io.NewSectionReader(f.file, at.Offset, at.Length), at.Length)
}

// All yields a new copy of each value that has been put so far, in order. An error ends the sequence.
func (f *File[T]) All() iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		size, err := f.flush()
		in := bufio.NewReaderSize(io.NewSectionReader(f.file, 0, size), 64<<10)
		for err == nil {
			var length uint64
			length, err = binary.ReadUvarint(in)
			if errors.Is(err, io.EOF) {
				return
			}
			var value *T
			if err == nil {
				value, err = decode[T](in, int64(length))
			}
			if err == nil && !yield(value, nil) {
				return
			}
		}
		yield(nil, err)
	}
}

func decode[T any](r io.Reader, length int64) (*T, error) {
	data := make([]byte, length)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	value := new(T)
	return value, fastjson.Unmarshal(data, value)
}

// Close removes the file.
func (f *File[T]) Close() error { return f.file.Close() }
