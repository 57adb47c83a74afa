package pst

import (
	"fmt"
	"sort"

	"custody/shared/extract/mail/pst/internal/codec"
)

// damaged returns the cause of a fault, worded to follow "could not be read:".
func damaged(format string, args ...any) error { return fmt.Errorf(format, args...) }

// Page types, [MS-PST] 2.2.2.7.1.
const (
	ptypeBBT = 0x80
	ptypeNBT = 0x81
)

const (
	// cachedPages bounds the cache at 1 MB, or 8 MB with large pages.
	cacheBits   = 11
	cachedPages = 1 << cacheBits
	maxLevel    = 8 // [MS-PST] 2.2.2.7.7.1
	anyLevel    = -1
)

// A page is a BTPAGE, [MS-PST] 2.2.2.7.7.1.
type page struct {
	ref       bref
	ptype     byte
	level     int
	count     int
	entrySize int
	data      []byte
	// intact is false when the checksum fails or, as after an interrupted write,
	// the id is not the one expected. Such a page is still used, as each block
	// that it leads to has a trailer and a checksum of its own.
	intact bool
}

func (p *page) entry(i int) []byte { return p.data[i*p.entrySize:][:p.entrySize] }

func (f *file) page(ref bref, ptype byte, level int) (*page, error) {
	const fibonacci = 0x9E3779B97F4A7C15
	slot := &f.pages[ref.ib*fibonacci>>(64-cacheBits)]
	if *slot == nil || (*slot).ref != ref {
		p, err := f.readPage(ref)
		if err != nil {
			return nil, err
		}
		*slot = p
	}
	if p := *slot; p.ptype == ptype && (level == anyLevel || p.level == level) {
		return p, nil
	}
	return nil, damaged("the index page at offset %d is out of place", ref.ib)
}

func (f *file) readPage(ref bref) (*page, error) {
	data := make([]byte, f.pageSize)
	if err := f.readAt(data, ref.ib); err != nil {
		return nil, err
	}
	trailer := data[f.pageTrailer:]
	p := &page{
		ref: ref, ptype: trailer[0], data: data,
		count: int(data[f.cEnt]), entrySize: int(data[f.cbEnt]), level: int(data[f.cbEnt+1]),
		intact: codec.CRC(data[:f.pageTrailer]) == u32(trailer[f.trailerCRC:]),
	}
	if f.largePages {
		p.count = int(u16(data[f.cEnt:]))
	}
	least := 3 * f.idSize
	if p.ptype == ptypeNBT && p.level == 0 {
		least += 4
	}
	stale := f.id(trailer[f.trailerBID:]) != ref.bid
	if stale && !p.intact || p.level > maxLevel || p.entrySize < least || p.count*p.entrySize > f.cEnt {
		return nil, damaged("the index page at offset %d is damaged", ref.ib)
	}
	p.intact = p.intact && !stale
	return p, nil
}

// key returns an entry's btkey, NID or BID. A NID is padded with bytes that
// are not always zero, and the lowest bit of a BID is reserved.
func (f *file) key(entry []byte, ptype byte) uint64 {
	if ptype == ptypeNBT {
		return uint64(u32(entry))
	}
	return f.id(entry) &^ 1
}

// find returns the leaf entry with this key, or nil.
func (f *file) find(ref bref, ptype byte, key uint64) ([]byte, error) {
	for level := anyLevel; ; {
		p, err := f.page(ref, ptype, level)
		if err != nil {
			return nil, err
		}
		i := sort.Search(p.count, func(i int) bool { return f.key(p.entry(i), ptype) > key })
		if i == 0 {
			return nil, nil
		}
		entry := p.entry(i - 1)
		if p.level == 0 {
			if f.key(entry, ptype) != key {
				return nil, nil
			}
			return entry, nil
		}
		ref = f.bref(entry[f.idSize:])
		level = p.level - 1
	}
}

// A nid is a NID, [MS-PST] 2.2.2.1.
type nid uint32

func (n nid) nidType() nid       { return n & 0x1F }
func (n nid) withType(t nid) nid { return n&^0x1F | t }

// Node types, [MS-PST] 2.2.2.1, and special nodes, 2.4.1 and 2.6.1.
const (
	nidTypeHID           nid = 0x00
	nidTypeNormalFolder  nid = 0x02
	nidTypeNormalMessage nid = 0x04
	nidTypeAttachment    nid = 0x05
	nidTypeContentsTable nid = 0x0E
	nidTypeHierarchy     nid = 0x0D

	nidNameToIDMap     nid = 0x61
	nidRootFolder      nid = 0x122
	nidAttachmentTable nid = 0x671
	nidRecipientTable  nid = 0x692
)

// An entry is an NBTENTRY, [MS-PST] 2.2.2.7.7.4, or an SLENTRY, which lacks the parent.
type entry struct {
	nid, parent     nid
	bidData, bidSub uint64
}

func (f *file) slEntry(b []byte) entry {
	return entry{nid: nid(u32(b)), bidData: f.id(b[f.idSize:]), bidSub: f.id(b[2*f.idSize:])}
}

func (f *file) nbtEntry(b []byte) entry {
	e := f.slEntry(b)
	e.parent = nid(u32(b[3*f.idSize:]))
	return e
}

func (f *file) findNode(id nid) (entry, error) {
	b, err := f.find(f.nbt, ptypeNBT, uint64(id))
	if err != nil {
		return entry{}, err
	}
	if b == nil {
		return entry{}, damaged("node %d is not in the index", id)
	}
	return f.nbtEntry(b), nil
}

// A nodeWalk visits every entry of the node tree once, in order of id.
type nodeWalk struct {
	*file
	visit func(entry) error
	// skip hears of each part of the tree that is damaged.
	skip func(error)
	// next is the least key that each level may hold from here on. Holding the
	// tree to it keeps ids unique and ends the walk of a tree with loops.
	next [maxLevel + 1]uint64
}

// from returns only the errors of visit.
func (w *nodeWalk) from(ref bref, level int) error {
	p, err := w.page(ref, ptypeNBT, level)
	if err != nil {
		w.skip(err)
		return nil
	}
	if !p.intact {
		w.skip(damaged("the index page at offset %d fails its checks", ref.ib))
	}
	for i := range p.count {
		b := p.entry(i)
		key := w.key(b, ptypeNBT)
		if key < w.next[p.level] || !p.intact && i+1 < p.count && key > w.key(p.entry(i+1), ptypeNBT) {
			w.skip(damaged("the index page at offset %d is out of order", ref.ib))
			continue
		}
		w.next[p.level] = key + 1
		if p.level == 0 {
			err = w.visit(w.nbtEntry(b))
		} else {
			err = w.from(w.bref(b[w.idSize:]), p.level-1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
