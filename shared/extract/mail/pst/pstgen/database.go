package pstgen

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/zlib"

	"custody/shared/extract/mail/pst/internal/codec"
)

// A database appends the blocks and pages of [MS-PST] 2.2. Its figures are
// spelled out here, apart from the reader's, so that the two check each other.
type database struct {
	Options
	out     *bufio.Writer
	offset  uint64
	nextBID uint64
	blocks  tree
	zlib    *zlib.Writer
	scratch []byte
}

// pick returns the figure that holds for the file's layout.
func (d *database) pick(ansi, unicode, large int) int {
	return [...]int{ANSI: ansi, Unicode: unicode, LargePages: large}[d.Layout]
}

func (d *database) maxBlock() int { return d.pick(8180, 8176, 65512) }

func add16(b []byte, n int) []byte    { return binary.LittleEndian.AppendUint16(b, uint16(n)) }
func add32(b []byte, n uint32) []byte { return binary.LittleEndian.AppendUint32(b, n) }
func pad(b []byte, size int) []byte   { return append(b, make([]byte, size-len(b))...) }

func (d *database) addIDs(b []byte, ids ...uint64) []byte {
	for _, id := range ids {
		if d.Layout == ANSI {
			b = add32(b, uint32(id))
		} else {
			b = binary.LittleEndian.AppendUint64(b, id)
		}
	}
	return b
}

func (d *database) write(b []byte) {
	_, _ = d.out.Write(b) // kept for Flush
	d.offset += uint64(len(b))
}

func (d *database) newBID() uint64 {
	d.nextBID += 4
	return d.nextBID
}

// addTrailer appends what a page's trailer and a block's share: wSig, dwCRC and bid.
func (d *database) addTrailer(b []byte, crc uint32, bid uint64) []byte {
	mixed := d.offset ^ bid
	b = add16(b, int(mixed>>16^mixed))
	if d.Layout == ANSI {
		return add32(d.addIDs(b, bid), crc)
	}
	return d.addIDs(add32(b, crc), bid)
}

const (
	external = 0
	internal = 2
)

func (d *database) block(data []byte, kind uint64) uint64 {
	bid := d.newBID() | kind
	b := append(d.scratch[:0], data...)
	if kind == external {
		codec.Method(d.Obfuscation).Encode(b, bid)
	}
	if d.Layout == LargePages && kind == external {
		b = d.compress(b)
	}
	cb := len(b)
	crc := codec.CRC(b)
	align := d.pick(64, 64, 512)
	trailer := d.pick(12, 16, 24)
	size := (cb + trailer + align - 1) / align * align
	b = d.addTrailer(add16(pad(b, size-trailer), cb), crc, bid)
	entry := add16(d.addIDs(nil, bid, d.offset), cb)
	if d.Layout == LargePages {
		b = add32(add16(add16(b, 2), len(data)), 0)
		entry = add16(entry, len(data))
	}
	d.write(b)
	d.scratch = b
	d.add(&d.blocks, pad(add16(entry, 2), d.pick(12, 24, 24)))
	return bid
}

func (d *database) compress(data []byte) []byte {
	var packed bytes.Buffer
	if d.zlib == nil {
		d.zlib = zlib.NewWriter(nil)
	}
	d.zlib.Reset(&packed)
	_, _ = d.zlib.Write(data) // memory does not fail
	if d.zlib.Close() != nil || packed.Len() >= len(data) {
		return data
	}
	return packed.Bytes()
}

// A tree is one level of a B-tree being written. It holds one page's entries
// and, for the level above, an entry for each page already written.
type tree struct {
	ptype   byte
	level   int
	entries [][]byte
	above   [][]byte
}

func (d *database) add(t *tree, entry []byte) {
	t.entries = append(t.entries, entry)
	if len(t.entries) == d.pick(496, 488, 4056)/len(entry) {
		d.endPage(t)
	}
}

func (d *database) endPage(t *tree) {
	if len(t.entries) == 0 {
		return
	}
	size := d.pick(512, 512, 4096)
	room := d.pick(496, 488, 4056)
	entrySize := len(t.entries[0])
	d.write(make([]byte, -d.offset%uint64(size)))
	b := pad(slices.Concat(t.entries...), room)
	if d.Layout == LargePages {
		b = add16(add16(b, len(t.entries)), room/entrySize)
	} else {
		b = append(b, byte(len(t.entries)), byte(room/entrySize))
	}
	b = pad(append(b, byte(entrySize), byte(t.level)), d.pick(500, 496, 4072))
	bid := d.newBID()
	key := slices.Clone(t.entries[0][:d.pick(4, 8, 8)])
	t.above = append(t.above, d.addIDs(key, bid, d.offset))
	t.entries = nil
	d.write(pad(d.addTrailer(append(b, t.ptype, t.ptype), codec.CRC(b), bid), size))
}

// root writes the rest of the tree and returns the BREF of its root.
func (d *database) root(t tree) []byte {
	for d.endPage(&t); len(t.above) > 1; d.endPage(&t) {
		below := t.above
		t = tree{ptype: t.ptype, level: t.level + 1}
		for _, entry := range below {
			d.add(&t, entry)
		}
	}
	return t.above[0][d.pick(4, 8, 8):]
}

// A chain is the data of one node, written a block at a time.
type chain struct {
	*database
	pending []byte
	leaves  []extent
}

type extent struct {
	bid  uint64
	size int
}

func (c *chain) addBlock(data []byte) {
	c.leaves = append(c.leaves, extent{c.block(data, external), len(data)})
}

func (c *chain) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), c.maxBlock()-len(c.pending))
		c.pending = append(c.pending, rest[:n]...)
		rest = rest[n:]
		if len(c.pending) == c.maxBlock() {
			c.addBlock(c.pending)
			c.pending = c.pending[:0]
		}
	}
	return len(p), nil
}

// end writes any XBLOCKs and XXBLOCK, and returns the whole.
func (c *chain) end() extent {
	if len(c.pending) > 0 {
		c.addBlock(c.pending)
	}
	if len(c.leaves) == 0 {
		return extent{}
	}
	for level := byte(1); len(c.leaves) > 1; level++ {
		var above []extent
		for group := range slices.Chunk(c.leaves, (c.maxBlock()-8)/c.pick(4, 8, 8)) {
			var ids []byte
			total := 0
			for _, e := range group {
				ids = c.addIDs(ids, e.bid)
				total = total + e.size
			}
			header := add32(add16([]byte{1, level}, len(group)), uint32(total))
			above = append(above, extent{c.block(append(header, ids...), internal), total})
		}
		c.leaves = above
	}
	return c.leaves[0]
}

// A node is a node or subnode whose blocks are written.
type node struct {
	nid             uint32
	bidData, bidSub uint64
}

// subnodes writes SLBLOCKs, and an SIBLOCK if they are several.
func (d *database) subnodes(nodes []node) uint64 {
	slices.SortFunc(nodes, func(a, b node) int { return int(a.nid) - int(b.nid) })
	header := func(level byte, count int) []byte { return pad(add16([]byte{2, level}, count), d.pick(4, 8, 8)) }
	var last uint64
	var index []byte
	leaves := 0
	for group := range slices.Chunk(nodes, 340) {
		b := header(0, len(group))
		for _, n := range group {
			b = d.addIDs(b, uint64(n.nid), n.bidData, n.bidSub)
		}
		last = d.block(b, internal)
		index = d.addIDs(index, uint64(group[0].nid), last)
		leaves = leaves + 1
	}
	if leaves <= 1 {
		return last
	}
	return d.block(append(header(1, leaves), index...), internal)
}

// header returns the HEADER, [MS-PST] 2.2.2.6. It marks the allocation maps invalid, as there are none.
func (d *database) header(nbt, bbt []byte) []byte {
	b := add16(add16([]byte("!BDN\x00\x00\x00\x00SM"), d.pick(14, 23, 36)), d.pick(19, 19, 12))
	if d.Layout == LargePages {
		copy(b[8:], "SO")
	}
	b = d.addIDs(pad(append(b, 1, 1), d.pick(168, 184, 184)), d.offset, 0, 0, 0)
	b = pad(slices.Concat(b, nbt, bbt), d.pick(460, 512, 512))
	b = pad(append(b, 0x80, byte(d.Obfuscation)), 564)
	binary.LittleEndian.PutUint32(b[4:], codec.CRC(b[8:][:471]))
	if d.Layout != ANSI {
		binary.LittleEndian.PutUint32(b[524:], codec.CRC(b[8:][:516]))
	}
	return b
}
