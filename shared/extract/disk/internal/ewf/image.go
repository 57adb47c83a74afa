package ewf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"github.com/klauspost/compress/zlib"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// An Image is the media of an opened image. It is not safe for concurrent use.
type Image struct {
	size, sectorSize, chunkSize int64
	identifier                  [16]byte
	// tables give the places of the first chunks, which are all unless incomplete is set.
	tables     []table
	chunks     int64
	incomplete error
	// unread holds what the imager could not read, in order.
	unread []span

	verifier
	progress func()

	// loaded holds the entries of a few tables, and cache a few chunks, each in the slot for its number.
	loaded   [8]loadedTable
	cache    []chunk
	packed   []byte
	source   bytes.Reader
	inflater io.ReadCloser
}

type span struct{ start, end int64 }

// A table is a "table" section, with its spare copy if it has one.
type table struct {
	segment            *extract.Input
	body, spare        *io.SectionReader
	base, first, count int64
}

// An entry is a chunk's offset from its table's base, with the top bit set if it is compressed.
const entrySize, compressedBit = 4, 1 << 31

type loadedTable struct {
	of      *table
	entries []byte
}

type chunk struct {
	number int64
	// data is nil in an empty slot, and zeros if the chunk is damaged.
	data    []byte
	damaged bool
}

func (img *Image) begin() {
	const cacheSize = 4 << 20
	img.cache = make([]chunk, min(max(2, cacheSize/img.chunkSize), 1024))
	// What does not compress grows a little.
	img.packed = make([]byte, img.chunkSize+img.chunkSize/8+1024)
	slices.SortFunc(img.unread, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(img.unread); i++ {
		img.unread[i].end = max(img.unread[i].end, img.unread[i-1].end)
	}
}

// Size returns the length of the media, whether or not all of it is there.
func (img *Image) Size() int64 { return img.size }

// SectorSize returns the length of the media's sectors.
func (img *Image) SectorSize() int64 { return img.sectorSize }

// ReadAt implements io.ReaderAt, and treats damage as package volume says.
func (img *Image) ReadAt(p []byte, offset int64) (done int, damage error) {
	for done < len(p) {
		at := offset + int64(done)
		if at < 0 || at >= img.size {
			return done, io.EOF
		}
		if at/img.chunkSize >= img.chunks {
			return done, evidence.Corrupt.Faultf("Some of its data is in a part of the image that is absent or cannot be read.")
		}
		c := img.chunk(at / img.chunkSize)
		done += copy(p[done:], c.data[at%img.chunkSize:])
		if c.damaged {
			damage = evidence.Corrupt.Faultf("Some of its data is in a damaged chunk of the image, and has been given as zeros.")
		}
	}
	i := sort.Search(len(img.unread), func(i int) bool { return img.unread[i].end > offset })
	if damage == nil && i < len(img.unread) && img.unread[i].start < offset+int64(done) {
		damage = evidence.Corrupt.Faultf("Some of its data is in sectors that the imager could not read.")
	}
	return done, damage
}

// chunk returns one chunk of the media, which is valid until the next call.
func (img *Image) chunk(number int64) *chunk {
	c := &img.cache[number%int64(len(img.cache))]
	if c.data == nil || c.number != number {
		c.number = number
		c.data = slices.Grow(c.data[:0], int(img.chunkSize))[:min(img.chunkSize, img.size-number*img.chunkSize)]
		c.damaged = !img.decode(c.data, number)
		if c.damaged {
			clear(c.data)
		}
	}
	img.offer(c)
	return c
}

// entries returns a table's entries, from the spare copy if only that matches its checksum.
func (img *Image) entries(index int) []byte {
	t, slot := &img.tables[index], &img.loaded[index%len(img.loaded)]
	if slot.of == t {
		return slot.entries
	}
	read := func(body io.ReaderAt) []byte {
		p := make([]byte, t.count*entrySize+checksumSize)
		// The oldest images have no checksum here. Each chunk has its own in any case.
		_, _ = body.ReadAt(p, int64(binary.Size(tableHeader{})))
		return p
	}
	*slot = loadedTable{of: t, entries: read(t.body)}
	if !checked(slot.entries) && t.spare != nil {
		if spare := read(t.spare); checked(spare) {
			slot.entries = spare
		}
	}
	return slot.entries
}

// decode fills data, and reports whether it matches the chunk's checksum.
func (img *Image) decode(data []byte, number int64) bool {
	index := sort.Search(len(img.tables), func(i int) bool { return img.tables[i].first+img.tables[i].count > number })
	t := &img.tables[index]
	entries := img.entries(index)[(number-t.first)*entrySize:]
	entry := binary.LittleEndian.Uint32(entries)
	offset := int64(entry &^ compressedBit)
	if entry&compressedBit == 0 {
		packed := img.packed[:len(data)+checksumSize]
		n, _ := t.segment.ReadAt(packed, t.base+offset)
		copy(data, packed)
		return n == len(packed) && checked(packed)
	}

	// A compressed stream shows its own end, so the next entry only saves reading too much.
	packed := img.packed
	if number+1 < t.first+t.count {
		if length := int64(binary.LittleEndian.Uint32(entries[entrySize:])&^compressedBit) - offset; length > 0 {
			packed = packed[:min(length, int64(len(packed)))]
		}
	}
	n, _ := t.segment.ReadAt(packed, t.base+offset)
	return img.inflate(data, packed[:n])
}

func (img *Image) inflate(data, packed []byte) bool {
	img.source.Reset(packed)
	if img.inflater == nil {
		inflater, err := zlib.NewReader(&img.source)
		if err != nil {
			return false
		}
		img.inflater = inflater
	} else if img.inflater.(zlib.Resetter).Reset(&img.source, nil) != nil {
		return false
	}
	if _, err := io.ReadFull(img.inflater, data); err != nil {
		return false
	}
	// The checksum is compared at the stream's end. The media's last chunk may be padded to the full size.
	rest := img.chunkSize - int64(len(data))
	n, err := io.CopyN(io.Discard, img.inflater, rest+1)
	return n <= rest && err == io.EOF
}
