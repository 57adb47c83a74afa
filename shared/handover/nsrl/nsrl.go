// Package nsrl finds files on a list of known ones: the National Software
// Reference Library's RDS v3 database, its legacy CSV, or plain digests. A list
// has some 74 million entries, and is never held in memory.
package nsrl

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/internal/filesys"
)

// Info identifies the list that was used.
type Info struct {
	Name, Format string
	Size         int64
	// SHA256 is empty for a database too large to hash in passing.
	SHA256 evidence.Digest
	// Version is what a database says of itself.
	Version string
	// Entries counts the digests of a list of text. Ignored counts its other lines,
	// apart from headings, comments and empty ones.
	Entries, Ignored, FirstIgnored int64
}

func (i *Info) String() string {
	s := fmt.Sprintf("%s (%s, %d bytes", i.Name, i.Format, i.Size)
	if i.Version != "" {
		s += ", version " + i.Version
	}
	if i.Entries > 0 {
		s += fmt.Sprintf(", entries: %d", i.Entries)
	}
	if i.Ignored > 0 {
		s += fmt.Sprintf(", lines ignored for having no digest: %d, from line %d", i.Ignored, i.FirstIgnored)
	}
	if i.SHA256 != "" {
		s += ", SHA-256 " + string(i.SHA256)
	}
	return s + ")"
}

// A Search is given files, and then reads the list once for them all.
type Search struct {
	file *os.File
	info Info
	// A key is a digest's length, the digest, and listed or asked.
	digests *disksort.Sorter
	filter  filter
	key     []byte
}

const (
	listed byte = iota
	asked
)

// Open starts a search of the list at path. Its temporary files go in dir.
func Open(path, dir string) (*Search, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the list of system files cannot be read: %w", err)
	}
	stat, err := file.Stat()
	if err == nil && !filesys.TypeOf(stat).IsRegular() {
		err = fmt.Errorf("the list of system files, %q, is not a file", path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Search{
		file: file, info: Info{Name: filepath.Base(path), Size: stat.Size()},
		digests: disksort.New(dir), filter: make(filter, filterBits/64),
	}, nil
}

// Close releases the list and the temporary files.
func (s *Search) Close() error { return errors.Join(s.file.Close(), s.digests.Close()) }

// Ask adds one file to the search.
func (s *Search) Ask(id evidence.ItemID, digests evidence.Digests) error {
	for _, digest := range [...]evidence.Digest{digests.SHA256, digests.SHA1, digests.MD5} {
		if raw, ok := parseDigest(nil, []byte(digest)); ok {
			s.filter.add(raw)
			if err := s.add(raw, asked, []byte(id)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Search) add(digest []byte, role byte, value []byte) error {
	s.key = append(append(append(s.key[:0], byte(len(digest))), digest...), role)
	return s.digests.Add(s.key, value)
}

// note takes one digest of the list.
func (s *Search) note(digest []byte) error {
	if !s.filter.mayHave(digest) {
		return nil
	}
	return s.add(digest, listed, nil)
}

// Run calls known, once or more, with each file that is on the list.
func (s *Search) Run(ctx context.Context, known func(evidence.ItemID) error) (*Info, error) {
	if err := s.run(ctx, known); err != nil {
		return nil, fmt.Errorf("the list of system files, %q: %w", s.file.Name(), err)
	}
	return &s.info, nil
}

func (s *Search) run(ctx context.Context, known func(evidence.ItemID) error) error {
	head := make([]byte, 512)
	n, err := s.file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch head = head[:n]; {
	case bytes.HasPrefix(head, []byte("SQLite format 3\x00")):
		err = s.readDatabase(ctx, known)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\x1f\x8b")):
		err = errors.New("it is an archive or a workbook; unpack it, or save it as CSV")
	default:
		err = s.readText(ctx)
	}
	if err != nil {
		return err
	}
	var last []byte
	for pair, err := range s.digests.Sorted() {
		if err != nil {
			return err
		}
		digest := pair.Key[:len(pair.Key)-1]
		role := pair.Key[len(pair.Key)-1]
		if role == listed {
			last = append(last[:0], digest...)
		} else if bytes.Equal(digest, last) {
			if err := known(evidence.ItemID(pair.Value)); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseDigest appends to dst the bytes of an MD5, SHA-1 or SHA-256 in hex.
func parseDigest(dst, text []byte) ([]byte, bool) {
	if len(text) != 32 && len(text) != 40 && len(text) != 64 {
		return nil, false
	}
	raw, err := hex.AppendDecode(dst, text)
	return raw, err == nil
}

// A filter is a Bloom filter of the digests asked about. It spares the sort
// nearly all of a list: with a million files, about one entry in a hundred gets
// past. A fuller one costs time and changes no answer.
type filter []uint64

const filterBits = 1 << 25

// probes uses the digest's own bytes, which are as good as any hash of them.
func probes(digest []byte) (bits [4]uint32) {
	for i := range bits {
		bits[i] = binary.LittleEndian.Uint32(digest[4*i:]) % filterBits
	}
	return bits
}

func (f filter) add(digest []byte) {
	for _, bit := range probes(digest) {
		f[bit/64] |= 1 << (bit % 64)
	}
}

func (f filter) mayHave(digest []byte) bool {
	for _, bit := range probes(digest) {
		if f[bit/64]&(1<<(bit%64)) == 0 {
			return false
		}
	}
	return true
}
