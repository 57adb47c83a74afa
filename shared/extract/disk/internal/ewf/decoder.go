package ewf

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"github.com/klauspost/compress/flate"
)

// A decoder reads chunks, on one goroutine at a time.
type decoder struct {
	*layout
	// loaded holds the entries of a few tables, each in the slot for its number.
	loaded   [8]loadedTable
	packed   []byte
	source   bytes.Reader
	inflater io.ReadCloser
	// blank is a stream that gave a full chunk of zeros. A disk's unused space has it over and over.
	blank []byte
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

// entries returns a table's entries, from the spare copy if only that matches its checksum.
func (d *decoder) entries(index int) []byte {
	t, slot := &d.tables[index], &d.loaded[index%len(d.loaded)]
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

// load makes c the chunk with that number.
func (d *decoder) load(c *chunk, number int64) {
	c.number = number
	c.data = slices.Grow(c.data[:0], int(d.chunkSize)+checksumSize)[:min(d.chunkSize, d.size-number*d.chunkSize)]
	c.damaged = !d.decode(c.data, number)
	if c.damaged {
		clear(c.data)
	}
}

// decode fills data, and reports whether it matches the chunk's checksum. Data has the capacity for a full chunk and a checksum.
func (d *decoder) decode(data []byte, number int64) bool {
	index := sort.Search(len(d.tables), func(i int) bool { return d.tables[i].first+d.tables[i].count > number })
	t := &d.tables[index]
	entries := d.entries(index)[(number-t.first)*entrySize:]
	entry := binary.LittleEndian.Uint32(entries)
	offset := int64(entry &^ compressedBit)
	if entry&compressedBit == 0 {
		stored := data[:len(data)+checksumSize]
		n, _ := t.segment.ReadAt(stored, t.base+offset)
		return n == len(stored) && checked(stored)
	}

	// A compressed stream shows its own end, so the next entry only saves reading too much.
	if d.packed == nil {
		// What does not compress grows a little.
		d.packed = make([]byte, d.chunkSize+d.chunkSize/8+1024)
	}
	packed := d.packed
	if number+1 < t.first+t.count {
		if length := int64(binary.LittleEndian.Uint32(entries[entrySize:])&^compressedBit) - offset; length > 0 {
			packed = packed[:min(length, int64(len(packed)))]
		}
	}
	n, _ := t.segment.ReadAt(packed, t.base+offset)
	return d.inflate(data, packed[:n])
}

// inflate reads a zlib stream (RFC 1950): two bytes of header, Deflate, and a checksum.
// The header says nothing that is needed, and the checksum vouches for the result.
func (d *decoder) inflate(data, packed []byte) bool {
	const headerSize = 2
	if d.blank != nil && bytes.HasPrefix(packed, d.blank) {
		clear(data)
		return true
	}
	d.source.Reset(packed[min(headerSize, len(packed)):])
	if d.inflater == nil {
		d.inflater = flate.NewReader(&d.source)
	} else if d.inflater.(flate.Resetter).Reset(&d.source, nil) != nil {
		return false
	}
	// The media's last chunk may be padded to the full size. One byte more shows where the stream ends.
	whole := data[:d.chunkSize+1]
	var n int
	var err error
	for err == nil && n < len(whole) {
		var more int
		more, err = d.inflater.Read(whole[n:])
		n += more
	}
	if err != io.EOF || n < len(data) || n == len(whole) || d.source.Len() < checksumSize {
		return false
	}
	end := len(packed) - d.source.Len()
	if adler32(whole[:n]) != binary.BigEndian.Uint32(packed[end:]) {
		return false
	}
	if whole[0] == 0 && int64(bytes.Count(whole[:n], []byte{0})) == d.chunkSize {
		d.blank = append(d.blank[:0], packed[:end+checksumSize]...)
	}
	return true
}
