package pst

import (
	"bytes"
	"io"
	"slices"
	"sort"

	"github.com/klauspost/compress/zlib"

	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/pst/internal/codec"
)

// Block types, [MS-PST] 2.2.2.8.3.
const (
	btypeDataTree    = 1
	btypeSubnodeTree = 2
)

// cbInflated is where the trailer of a block among large pages keeps its true size.
const cbInflated = 18

// internal reports whether the block holds a tree rather than data, [MS-PST] 2.2.2.2.
func internal(bid uint64) bool { return bid&2 != 0 }

// A node is a node or subnode that is being read for one message or folder.
type node struct {
	*file
	entry
	reading *mapi.Reading
	// subnodeRoot saves reading the block bidSub for each look-up.
	subnodeRoot []byte
}

// block returns the data of a block, [MS-PST] 2.2.2.8, in buffer if it fits.
// A failed checksum is noted and the data returned, as most of it will be right.
func (n *node) block(bid uint64, buffer []byte) ([]byte, error) {
	bid &^= 1
	bbtEntry, err := n.find(n.bbt, ptypeBBT, bid)
	if err != nil {
		return nil, err
	}
	if bbtEntry == nil {
		return nil, damaged("block %d is not in the index", bid)
	}
	cb := int(u16(bbtEntry[2*n.idSize:]))
	stored := (cb + n.blockTrailer + n.blockAlign - 1) &^ (n.blockAlign - 1)
	buffer = slices.Grow(buffer[:0], stored)[:stored]
	if err := n.readAt(buffer, n.bref(bbtEntry).ib); err != nil {
		return nil, err
	}
	data := buffer[:cb]
	trailer := buffer[stored-n.blockTrailer:]
	if int(u16(trailer)) != cb || n.id(trailer[n.trailerBID:])&^1 != bid {
		return nil, damaged("block %d has been overwritten", bid)
	}
	if codec.CRC(data) != u32(trailer[n.trailerCRC:]) {
		n.reading.Lost("Part of the item", damaged("block %d fails its checksum", bid))
	}
	if n.largePages {
		if size := int(u16(trailer[cbInflated:])); size != cb && size != 0 {
			if data, err = n.inflater.inflate(data, size); err != nil {
				return nil, damaged("block %d does not inflate to its declared size", bid)
			}
		}
	}
	if !internal(bid) {
		n.crypt.Decode(data, bid)
	}
	return data, nil
}

// An inflater keeps zlib's state, which is larger than most blocks.
type inflater struct {
	stored []byte
	source bytes.Reader
	zlib   io.ReadCloser
}

// inflate replaces data with the size bytes that it holds.
func (z *inflater) inflate(data []byte, size int) ([]byte, error) {
	z.stored = append(z.stored[:0], data...)
	z.source.Reset(z.stored)
	if resetter, ok := z.zlib.(zlib.Resetter); ok {
		if err := resetter.Reset(&z.source, nil); err != nil {
			return nil, err
		}
	} else {
		r, err := zlib.NewReader(&z.source)
		if err != nil {
			return nil, err
		}
		z.zlib = r
	}
	// Asking for one byte more shows a stream that is too long.
	data = slices.Grow(data[:0], size+1)[:size+1]
	if got, _ := io.ReadFull(z.zlib, data); got != size {
		return nil, io.ErrUnexpectedEOF
	}
	return data[:size], nil
}

// A dataTree is an XBLOCK or XXBLOCK, [MS-PST] 2.2.2.8.3.2.
type dataTree struct {
	level    int
	lcbTotal int64
	rgbid    []byte
}

func (n *node) dataTree(bid uint64) (dataTree, error) {
	const header = 8
	b, err := n.block(bid, nil)
	if err != nil {
		return dataTree{}, err
	}
	if len(b) < header || b[0] != btypeDataTree || b[1] < 1 || b[1] > 2 || header+int(u16(b[2:]))*n.idSize > len(b) {
		return dataTree{}, damaged("block %d is not the list of blocks that it should be", bid)
	}
	return dataTree{int(b[1]), int64(u32(b[4:])), b[header:][:int(u16(b[2:]))*n.idSize]}, nil
}

// leaves visits the ids of the node's data blocks in order, and returns the
// size that a tree declares for them, or -1 if there is no tree.
func (n *node) leaves(visit func(bid uint64) error) (int64, error) {
	switch {
	case n.bidData == 0:
		return 0, nil
	case !internal(n.bidData):
		return -1, visit(n.bidData)
	}
	tree, err := n.dataTree(n.bidData)
	if err != nil {
		return 0, err
	}
	// No block is smaller than blockAlign, so a longer list repeats itself.
	room := n.size / uint64(n.blockAlign)
	return tree.lcbTotal, n.descend(tree, &room, visit)
}

func (n *node) descend(tree dataTree, room *uint64, visit func(bid uint64) error) error {
	for b := range slices.Chunk(tree.rgbid, n.idSize) {
		if *room == 0 {
			return damaged("node %d lists more blocks than the file can hold", n.nid)
		}
		*room--
		if tree.level == 1 {
			if err := visit(n.id(b)); err != nil {
				return err
			}
			continue
		}
		below, err := n.dataTree(n.id(b))
		if err != nil {
			return err
		}
		if below.level != 1 {
			return damaged("the list of blocks of node %d is too deep", n.nid)
		}
		if err := n.descend(below, room, visit); err != nil {
			return err
		}
	}
	return nil
}

// stream writes the node's data to w a block at a time.
func (n *node) stream(w io.Writer) error {
	var written int64
	declared, err := n.leaves(func(bid uint64) error {
		data, err := n.block(bid, n.streamBuffer)
		if err != nil {
			return err
		}
		n.streamBuffer = data
		written += int64(len(data))
		_, err = w.Write(data)
		return err
	})
	if err == nil && declared >= 0 && written != declared {
		return damaged("it has %d of the %d bytes declared", written, declared)
	}
	return err
}

// A subnodeTree is an SLBLOCK or SIBLOCK, [MS-PST] 2.2.2.8.3.3.
type subnodeTree struct {
	leaf      bool
	entrySize int
	entries   []byte
}

func (n *node) subnodeTree(bid uint64) (subnodeTree, error) {
	b := n.subnodeRoot
	if bid != n.bidSub || b == nil {
		var err error
		if b, err = n.block(bid, nil); err != nil {
			return subnodeTree{}, err
		}
		if bid == n.bidSub {
			n.subnodeRoot = b
		}
	}
	// The header is padded to the size of an id.
	if header := n.idSize; len(b) >= header && b[0] == btypeSubnodeTree {
		tree := subnodeTree{leaf: b[1] == 0, entrySize: 2 * n.idSize}
		if tree.leaf {
			tree.entrySize += n.idSize
		}
		if size := int(u16(b[2:])) * tree.entrySize; header+size <= len(b) {
			tree.entries = b[header:][:size]
			return tree, nil
		}
	}
	return subnodeTree{}, damaged("block %d is not the list of parts that it should be", bid)
}

// subnode returns the subnode with this id, or nil.
func (n *node) subnode(id nid) (*node, error) {
	if n.bidSub == 0 {
		return nil, nil
	}
	bid := n.bidSub
	for range maxLevel {
		tree, err := n.subnodeTree(bid)
		if err != nil {
			return nil, err
		}
		at := func(i int) []byte { return tree.entries[i*tree.entrySize:] }
		count := len(tree.entries) / tree.entrySize
		if tree.leaf {
			// Not every writer sorts a leaf.
			for i := range count {
				if nid(u32(at(i))) == id {
					return &node{file: n.file, entry: n.slEntry(at(i)), reading: n.reading}, nil
				}
			}
			return nil, nil
		}
		i := sort.Search(count, func(i int) bool { return nid(u32(at(i))) > id })
		if i == 0 {
			return nil, nil
		}
		bid = n.id(at(i - 1)[n.idSize:])
	}
	return nil, damaged("the list of parts of node %d is too deep", n.nid)
}

// requiredSubnode is subnode for an id that the file itself gave.
func (n *node) requiredSubnode(id nid) (*node, error) {
	sub, err := n.subnode(id)
	if err == nil && sub == nil {
		return nil, damaged("part %d of node %d is missing", id, n.nid)
	}
	return sub, err
}

// subnodesOfType lists the subnodes of one type, as far as they can be read.
func (n *node) subnodesOfType(nidType nid) []nid {
	var ids []nid
	collect := func(leaf subnodeTree) {
		for b := range slices.Chunk(leaf.entries, leaf.entrySize) {
			if id := nid(u32(b)); id.nidType() == nidType && (ids == nil || id > ids[len(ids)-1]) {
				ids = append(ids, id)
			}
		}
	}
	root, err := n.subnodeTree(n.bidSub)
	if err != nil {
		return nil
	}
	if root.leaf {
		collect(root)
		return ids
	}
	for b := range slices.Chunk(root.entries, root.entrySize) {
		if leaf, err := n.subnodeTree(n.id(b[n.idSize:])); err == nil && leaf.leaf {
			collect(leaf)
		}
	}
	return ids
}
