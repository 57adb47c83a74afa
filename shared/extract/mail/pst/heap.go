package pst

import (
	"slices"
)

// Signatures, [MS-PST] 2.3.1.2.
const (
	bSigHeap = 0xEC
	bTypeTC  = 0x7C
	bTypeBTH = 0xB5
	bTypePC  = 0xBC
)

// A heap is a Heap-on-Node, [MS-PST] 2.3.1. Its blocks are read when first used.
type heap struct {
	*node
	blocks []heapBlock
	// userRoot is the item that hidUserRoot names.
	userRoot []byte
}

type heapBlock struct {
	bid  uint64
	data []byte
}

func (n *node) heap(bClientSig byte) (*heap, error) {
	h := &heap{node: n}
	_, err := n.leaves(func(bid uint64) error {
		if len(h.blocks) == 1<<(32-5-n.hidIndexBits) {
			return damaged("the heap of node %d has too many blocks", n.nid)
		}
		h.blocks = append(h.blocks, heapBlock{bid: bid})
		return nil
	})
	if err != nil {
		return nil, err
	}
	const hnhdrSize = 12
	hnhdr, err := h.load(0)
	if err != nil {
		return nil, err
	}
	if len(hnhdr) < hnhdrSize || hnhdr[2] != bSigHeap || hnhdr[3] != bClientSig {
		return nil, damaged("node %d does not hold the properties that it should", n.nid)
	}
	h.userRoot, err = h.item(u32(hnhdr[4:]))
	return h, err
}

func (h *heap) load(index int) ([]byte, error) {
	if index >= len(h.blocks) {
		return nil, damaged("the heap of node %d lacks a block", h.nid)
	}
	b := &h.blocks[index]
	if b.data == nil {
		data, err := h.block(b.bid, nil)
		if err == nil {
			err = h.reading.Take(cap(data))
		}
		if err != nil {
			return nil, err
		}
		b.data = data
	}
	return b.data, nil
}

// item returns the allocation that an HID names, by way of its block's HNPAGEMAP, [MS-PST] 2.3.1.5.
func (h *heap) item(hid uint32) ([]byte, error) {
	if hid == 0 {
		return nil, nil
	}
	b, err := h.load(int(hid >> (5 + h.hidIndexBits)))
	if err != nil {
		return nil, err
	}
	const rgibAlloc = 4
	if index := int(hid>>5) & (1<<h.hidIndexBits - 1); index > 0 && len(b) >= 2 {
		pageMap := b[min(int(u16(b)), len(b)):]
		if len(pageMap) >= rgibAlloc+2*(index+1) && index <= int(u16(pageMap)) {
			bounds := pageMap[rgibAlloc+2*(index-1):]
			if start, end := int(u16(bounds)), int(u16(bounds[2:])); start <= end && end <= len(b) {
				return b[start:end:end], nil
			}
		}
	}
	return nil, damaged("the heap of node %d lacks an item", h.nid)
}

// A bth is a BTree-on-Heap, [MS-PST] 2.3.2, being walked.
type bth struct {
	*heap
	cbKey, cbEnt int
	// room bounds the records still to be visited, as a damaged tree may repeat itself.
	room  int
	visit func(leaf []byte)
}

// walk visits each array of leaf records below hid.
func (t *bth) walk(hid uint32, level int) error {
	records, err := t.item(hid)
	if err != nil {
		return err
	}
	const hidSize = 4
	size := t.cbKey + t.cbEnt
	if level > 0 {
		size = t.cbKey + hidSize
	}
	records = records[:len(records)-len(records)%size]
	t.room -= len(records) / size
	if t.room < 0 {
		return damaged("the properties of node %d repeat themselves", t.nid)
	}
	if level == 0 {
		t.visit(records)
		return nil
	}
	for record := range slices.Chunk(records, size) {
		if err := t.walk(u32(record[t.cbKey:]), level-1); err != nil {
			return err
		}
	}
	return nil
}
