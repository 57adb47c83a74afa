package cull

import (
	"bufio"
	"encoding/json"
	"slices"

	"custody/shared/internal/scratch"
)

// A familyFile keeps families in a temporary file, so that the sorts move only
// summaries. All are put before any is taken.
type familyFile struct {
	file   *scratch.File
	out    *bufio.Writer
	size   int64
	buffer []byte
}

// A place is where a family is on the familyFile. Offsets rise in the manifest's order.
type place struct{ Offset, Length int64 }

func newFamilyFile(dir string) (*familyFile, error) {
	file, err := scratch.New(dir)
	if err != nil {
		return nil, err
	}
	return &familyFile{file: file, out: bufio.NewWriterSize(file, 64<<10)}, nil
}

func (s *familyFile) put(f *Family) (place, error) {
	data, err := json.Marshal(f)
	if err != nil {
		return place{}, err
	}
	at := place{s.size, int64(len(data))}
	s.size += at.Length
	_, err = s.out.Write(data)
	return at, err
}

func (s *familyFile) take(at place) (*Family, error) {
	if err := s.out.Flush(); err != nil {
		return nil, err
	}
	s.buffer = slices.Grow(s.buffer[:0], int(at.Length))[:at.Length]
	if _, err := s.file.ReadAt(s.buffer, at.Offset); err != nil {
		return nil, err
	}
	f := new(Family)
	return f, json.Unmarshal(s.buffer, f)
}

func (s *familyFile) close() { _ = s.file.Close() }
