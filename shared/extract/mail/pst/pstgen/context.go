package pstgen

import (
	"cmp"
	"encoding/binary"
	"slices"

	"custody/shared/extract/mail/mapi"
)

// maxItem is the largest allocation in a heap, [MS-PST] 2.3.1.
const maxItem = 3580

// A heap is a node being built as a Heap-on-Node, with its subnodes.
type heap struct {
	*database
	blocks []heapBlock
	below  []node
}

type heapBlock struct {
	data []byte
	ends []int
}

func (h *heap) item(data []byte) uint32 {
	if len(data) == 0 {
		return 0
	}
	last := len(h.blocks) - 1
	if last < 0 || len(h.blocks[last].data)+len(data)+2*len(h.blocks[last].ends)+8 > h.maxBlock() || len(h.blocks[last].ends) > 2000 {
		// HNPAGEHDR, unless the block is due an HNHDR or an HNBITMAPHDR.
		header := 2
		last++
		if last == 0 {
			header = 12
		} else if last%128 == 8 {
			header = 66
		}
		h.blocks = append(h.blocks, heapBlock{make([]byte, header), []int{header}})
	}
	b := &h.blocks[last]
	b.data = append(b.data, data...)
	b.ends = append(b.ends, len(b.data))
	return uint32(last<<h.pick(16, 16, 19) | (len(b.ends)-1)<<5)
}

// subnode keeps n under a new id of the type NID_TYPE_LTP.
func (h *heap) subnode(n node) uint32 {
	n.nid = uint32(0x400+len(h.below))<<5 | 0x1F
	h.below = append(h.below, n)
	return n.nid
}

// hnid stores a value in the heap, or in a subnode if it is large or streamed.
func (h *heap) hnid(p mapi.Property) (uint32, error) {
	if p.Source == nil && len(p.Data) <= maxItem {
		return h.item(p.Data), nil
	}
	c := chain{database: h.database}
	err := p.Stream(&c)
	if data := c.end(); data.size > 0 {
		return h.subnode(node{bidData: data.bid}), err
	}
	return 0, err
}

// bth stores sorted records as a BTree-on-Heap and returns the HID of its header.
func (h *heap) bth(cbKey, cbEnt int, records []byte) uint32 {
	size := cbKey + cbEnt
	level := 0
	for ; len(records) > maxItem; size, level = cbKey+4, level+1 {
		var index []byte
		for group := range slices.Chunk(records, maxItem/size*size) {
			index = add32(append(index, group[:cbKey]...), h.item(group))
		}
		records = index
	}
	return h.item(add32([]byte{0xB5, byte(cbKey), byte(cbEnt), byte(level)}, h.item(records)))
}

func (h *heap) end(nid uint32, bClientSig byte, hidUserRoot uint32) node {
	copy(h.blocks[0].data[2:], add32([]byte{0xEC, bClientSig}, hidUserRoot))
	c := chain{database: h.database}
	for _, block := range h.blocks {
		b := pad(block.data, len(block.data)+len(block.data)%2)
		binary.LittleEndian.PutUint16(b, uint16(len(b)))
		b = add16(add16(b, len(block.ends)-1), 0)
		for _, end := range block.ends {
			b = add16(b, end)
		}
		c.addBlock(b)
	}
	return node{nid, c.end().bid, h.subnodes(h.below)}
}

// stored returns p as the layout keeps it: an ANSI file has the low byte of each character.
func (d *database) stored(p mapi.Property) mapi.Property {
	if d.Layout == ANSI && p.Type == mapi.String && p.Source == nil {
		narrow := make([]byte, len(p.Data)/2)
		for i := range narrow {
			narrow[i] = p.Data[2*i]
		}
		p.Type = mapi.String8
		p.Data = narrow
	}
	return p
}

// cell returns the four bytes that stand for a value: itself if it fits, or its HNID.
func (h *heap) cell(p mapi.Property) ([]byte, error) {
	if size := p.Type.Size(); size > 0 && size <= 4 {
		return pad(slices.Clone(p.Data[:size]), 4), nil
	}
	hnid, err := h.hnid(p)
	return add32(nil, hnid), err
}

// properties ends the heap as a Property Context, [MS-PST] 2.3.3.
func (h *heap) properties(nid uint32, all mapi.Properties) (node, error) {
	var records []byte
	for _, p := range slices.SortedFunc(slices.Values(all), func(a, b mapi.Property) int { return cmp.Compare(a.ID, b.ID) }) {
		p = h.stored(p)
		cell, err := h.cell(p)
		if err != nil {
			return node{}, err
		}
		records = append(add16(add16(records, int(p.ID)), int(p.Type)), cell...)
	}
	return h.end(nid, 0xBC, h.bth(2, 6, records)), nil
}

// table writes a Table Context, [MS-PST] 2.3.4, of rows with these ascending ids.
// Cells, if not nil, holds each row's values, none of which may have eight bytes.
func (d *database) table(nid uint32, ids []uint32, cells []mapi.Properties) (node, error) {
	const ltpRowID, ltpRowVer = 0x67F2_0003, 0x67F3_0003
	tag := func(p mapi.Property) uint32 { return uint32(p.ID)<<16 | uint32(d.stored(p).Type) }
	columns := []uint32{ltpRowID, ltpRowVer}
	for _, p := range slices.Concat(cells...) {
		if !slices.Contains(columns, tag(p)) {
			columns = append(columns, tag(p))
		}
	}
	h := heap{database: d}
	bitmap := 4 * len(columns)
	rowSize := bitmap + (len(columns)+7)/8
	var rows, index []byte
	for i, id := range ids {
		row := pad(add32(nil, id), rowSize)
		row[bitmap] = 0xC0
		for j := 0; cells != nil && j < len(cells[i]); j++ {
			cell, err := h.cell(d.stored(cells[i][j]))
			if err != nil {
				return node{}, err
			}
			column := slices.Index(columns, tag(cells[i][j]))
			copy(row[4*column:], cell)
			row[bitmap+column/8] |= 0x80 >> (column % 8)
		}
		rows = append(rows, row...)
		index = add32(add32(index, id), uint32(i))[:len(index)+d.pick(6, 8, 8)]
	}
	tcinfo := add16(add16(add16(add16([]byte{0x7C, byte(len(columns))}, bitmap), bitmap), bitmap), rowSize)
	tcinfo = add32(add32(add32(tcinfo, h.bth(4, d.pick(2, 4, 4), index)), h.matrix(rows, rowSize)), 0)
	for _, column := range slices.Sorted(slices.Values(columns)) {
		i := slices.Index(columns, column)
		tcinfo = append(add16(add32(tcinfo, column), 4*i), 4, byte(i))
	}
	return h.end(nid, 0x7C, h.item(tcinfo)), nil
}

// matrix stores the rows so that none spans two blocks.
func (h *heap) matrix(rows []byte, rowSize int) uint32 {
	if len(rows) <= maxItem {
		return h.item(rows)
	}
	c := chain{database: h.database}
	for group := range slices.Chunk(rows, h.maxBlock()/rowSize*rowSize) {
		c.addBlock(group)
	}
	return h.subnode(node{bidData: c.end().bid})
}
