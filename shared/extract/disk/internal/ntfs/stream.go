package ntfs

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"custody/shared/evidence"
	"custody/shared/extract/disk/internal/volume"
)

// A stream is the whole value of an attribute.
type stream struct {
	name string
	// The value is resident, unless extents is set.
	resident []byte
	extents  *volume.Extents
	// Bytes from initialised up to size are zeros, whatever the disk holds there.
	size, initialised int64
	// unit is the length of a compression unit, or 0.
	unit      int64
	encrypted bool
	// fault is set if the stream's pieces do not fit together. Extents then has the first of them.
	fault error
}

// find returns the record's unnamed attribute of a type, or nil.
func (r *reader) find(rec *record, typeCode uint32) *stream {
	if streams := r.streams(rec, typeCode); len(streams) > 0 && streams[0].name == "" {
		return streams[0]
	}
	return nil
}

// streams returns the record's attributes of a type, in the order of their names.
func (r *reader) streams(rec *record, typeCode uint32) (streams []*stream) {
	var pieces []*attribute
	for i := range rec.attributes {
		if rec.attributes[i].TypeCode == typeCode {
			pieces = append(pieces, &rec.attributes[i])
		}
	}
	slices.SortStableFunc(pieces, func(a, b *attribute) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.LowestVcn, b.LowestVcn))
	})
	var s *stream
	for _, piece := range pieces {
		if s == nil || s.name != piece.name {
			s = r.newStream(piece)
			streams = append(streams, s)
			if piece.resident() {
				continue
			}
		}
		if s.fault == nil {
			s.fault = r.addPiece(s, piece)
		}
	}
	return streams
}

// newStream takes what only the first piece of an attribute says.
func (r *reader) newStream(first *attribute) *stream {
	const compressionMask, flagEncrypted, lznt1, maxUnit = 0x00ff, 0x4000, 1, 1 << 20
	s := &stream{name: first.name, encrypted: first.Flags&flagEncrypted != 0}
	if first.resident() {
		s.resident = first.value
		s.size = int64(len(first.value))
		return s
	}
	s.extents = &volume.Extents{Volume: r.volume}
	s.size = int64(min(first.FileSize, maxSize))
	s.initialised = int64(min(first.ValidDataLength, uint64(s.size)))
	if method := first.Flags & compressionMask; method != 0 && first.CompressionUnit != 0 {
		s.unit = r.clusterSize << min(first.CompressionUnit, 32)
		if method != lznt1 || s.unit > maxUnit {
			s.unit = 0
			s.fault = errRecord
		}
	}
	return s
}

// addPiece decodes mapping pairs. Each has a byte with two widths, a count of
// clusters, and their distance from those before. A hole has no distance.
func (r *reader) addPiece(s *stream, piece *attribute) error {
	if s.extents == nil || piece.resident() || piece.LowestVcn != uint64(s.extents.Size()/r.clusterSize) {
		return errRecord
	}
	var cluster int64
	for p := piece.value; len(p) > 0 && p[0] != 0; {
		countWidth, distanceWidth := int(p[0]&0x0f), int(p[0]>>4)
		if countWidth > 8 || distanceWidth > 8 || 1+countWidth+distanceWidth > len(p) {
			return errRecord
		}
		count := signed(p[1:][:countWidth])
		cluster += signed(p[1+countWidth:][:distanceWidth])
		if count <= 0 || count > (maxSize-s.extents.Size())/r.clusterSize || cluster < 0 || cluster > maxSize/r.clusterSize {
			return errRecord
		}
		at := cluster * r.clusterSize
		if distanceWidth == 0 {
			at = volume.Hole
		}
		s.extents.Append(at, count*r.clusterSize)
		p = p[1+countWidth+distanceWidth:]
	}
	return nil
}

// signed reads a little-endian number of any width up to 8.
func signed(p []byte) int64 {
	if len(p) == 0 {
		return 0
	}
	value := int64(int8(p[len(p)-1]))
	for i := len(p) - 2; i >= 0; i-- {
		value = value<<8 | int64(p[i])
	}
	return value
}

// length returns how many bytes writeTo gives at most.
func (s *stream) length() int64 {
	if s.extents == nil {
		return s.size
	}
	return min(s.size, s.extents.Size())
}

// start returns where the stream's first stored bytes lie in the volume, or 0.
func (s *stream) start() int64 {
	if s.extents != nil {
		for _, extent := range s.extents.List {
			if extent.At != volume.Hole {
				return extent.At
			}
		}
	}
	return 0
}

// incomplete reports whether some of the stream has no clusters, which compression does not explain.
func (s *stream) incomplete() bool {
	switch {
	case s.extents == nil:
		return false
	case s.unit != 0:
		return s.size > 0 && s.extents.Stored(0, s.size) == 0
	}
	return s.extents.Stored(0, s.size) < s.size
}

func (s *stream) writeTo(w io.Writer) error {
	if s.extents == nil {
		_, err := w.Write(s.resident)
		return cmp.Or(err, s.fault)
	}
	var content io.ReaderAt = s.extents
	if s.unit != 0 {
		content = &decompressor{stored: s.extents, unit: make([]byte, s.unit), packed: make([]byte, s.unit), at: -1}
	}
	stored := min(s.initialised, s.length())
	if err := volume.Copy(w, content, stored); err != nil {
		return err
	}
	if err := volume.Zeros(w, s.length()-stored); err != nil {
		return err
	}
	if s.length() < s.size {
		return errRecord
	}
	return s.fault
}

// bytes returns the value of one of the file system's own attributes.
func (s *stream) bytes() ([]byte, error) {
	// This is the bitmap of 128 million records.
	const largest = 16 << 20
	if s.size > largest {
		return nil, errRecord
	}
	var value bytes.Buffer
	if err := s.writeTo(&value); err != nil {
		return nil, err
	}
	return value.Bytes(), nil
}

// A decompressor reads a compressed stream. Each unit is a hole, or stored whole, or compressed and followed by a hole.
type decompressor struct {
	stored *volume.Extents
	// unit holds the unit that starts at offset at, and fault says what was wrong with it.
	unit, packed []byte
	at           int64
	fault        error
}

func (d *decompressor) ReadAt(p []byte, offset int64) (done int, damage error) {
	size := int64(len(d.unit))
	for done < len(p) {
		at := offset + int64(done)
		if start := at / size * size; start != d.at {
			if err := d.load(start); err != nil {
				return done, err
			}
		}
		done += copy(p[done:], d.unit[at-d.at:])
		damage = cmp.Or(damage, d.fault)
	}
	return done, damage
}

func (d *decompressor) load(start int64) error {
	size := min(int64(len(d.unit)), d.stored.Size()-start)
	packed := d.packed[:d.stored.Stored(start, size)]
	n, err := d.stored.ReadAt(packed, start)
	if n < len(packed) {
		return err
	}
	d.at = start
	d.fault = err
	clear(d.unit)
	if len(packed) == len(d.unit) {
		copy(d.unit, packed)
	} else if !decompressLZNT1(d.unit, packed) {
		d.fault = cmp.Or(err, evidence.Corrupt.Faultf("Its compressed data is damaged."))
	}
	return nil
}
