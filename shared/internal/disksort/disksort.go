// Package disksort sorts more key and value pairs than memory holds.
package disksort

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"custody/shared/internal/scratch"
)

const (
	// A run of 4 MiB sorts inside the processor's cache, and merging 64 at a
	// time needs as much again. Two rounds of merging then cover 16 GiB.
	runBytes = 4 << 20
	fanIn    = 64
)

// A Pair is a key and its value. One that is yielded is valid until the next.
type Pair struct{ Key, Value []byte }

// A Sorter orders pairs by key, bytewise. Equal keys keep the order of Add.
type Sorter struct {
	dir      string
	runBytes int
	arena    []byte
	spans    []span
	runs     []run
}

type span struct{ start, split, end int }

// A run is a sorted temporary file. Its level counts the merges behind it.
type run struct {
	file  *scratch.File
	size  int64
	level int
}

// New returns a Sorter whose temporary files go in dir, or the system's folder
// if dir is empty. Close removes them.
func New(dir string) *Sorter { return &Sorter{dir: dir, runBytes: runBytes} }

// Add copies one pair in.
func (s *Sorter) Add(key, value []byte) error {
	start := len(s.arena)
	if needed := len(key) + len(value); start+needed > cap(s.arena) {
		// Left to append, the arena would be copied a dozen times on its way to a full run.
		s.arena = slices.Grow(s.arena, max(needed, min(7*start, s.runBytes-start)))
	}
	s.arena = append(append(s.arena, key...), value...)
	s.spans = append(s.spans, span{start, start + len(key), len(s.arena)})
	if len(s.arena)+24*len(s.spans) < s.runBytes {
		return nil
	}
	if err := s.spill(len(s.runs), s.held()); err != nil {
		return err
	}
	s.arena, s.spans = s.arena[:0], s.spans[:0]
	for first := len(s.runs) - fanIn; first >= 0 && s.runs[first].level == s.runs[len(s.runs)-1].level; first = len(s.runs) - fanIn {
		if err := s.spill(first, nil); err != nil {
			return err
		}
	}
	return nil
}

// Sorted yields every pair added so far. It can be ranged over more than once,
// but not during an Add. An error ends the sequence.
func (s *Sorter) Sorted() iter.Seq2[Pair, error] {
	return func(yield func(Pair, error) bool) { merge(s.runs, s.held())(yield) }
}

// Close removes the temporary files.
func (s *Sorter) Close() error {
	err := discard(s.runs)
	s.runs, s.arena, s.spans = nil, nil, nil
	return err
}

// held returns a source of the pairs still in memory.
func (s *Sorter) held() source {
	slices.SortFunc(s.spans, func(a, b span) int {
		if c := bytes.Compare(s.arena[a.start:a.split], s.arena[b.start:b.split]); c != 0 {
			return c
		}
		// An empty pair starts where the next one does, and ends before it.
		return a.start + a.end - b.start - b.end
	})
	rest := s.spans
	return func() (Pair, error) {
		if len(rest) == 0 {
			return Pair{}, io.EOF
		}
		at := rest[0]
		rest = rest[1:]
		return Pair{s.arena[at.start:at.split:at.split], s.arena[at.split:at.end:at.end]}, nil
	}
}

// spill replaces the runs from first on, and held, with one run.
func (s *Sorter) spill(first int, held source) (err error) {
	file, err := scratch.New(s.dir)
	if err != nil {
		return fmt.Errorf("sorting on disk: %w", err)
	}
	merged := run{file: file}
	defer func() {
		if err != nil {
			err = fmt.Errorf("sorting on disk: %w", errors.Join(err, discard([]run{merged})))
		}
	}()
	w := bufio.NewWriterSize(file, 64<<10)
	for pair, err := range merge(s.runs[first:], held) {
		if err != nil {
			return err
		}
		head := binary.AppendUvarint(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(pair.Key))), uint64(len(pair.Value)))
		for _, part := range [...][]byte{head, pair.Key, pair.Value} {
			if _, err := w.Write(part); err != nil {
				return err
			}
			merged.size += int64(len(part))
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	if first < len(s.runs) {
		merged.level = s.runs[first].level + 1
	}
	if err := discard(s.runs[first:]); err != nil {
		return err
	}
	s.runs = append(s.runs[:first], merged)
	return nil
}

func discard(runs []run) error {
	var err error
	for _, r := range runs {
		err = errors.Join(err, r.file.Close())
	}
	return err
}
