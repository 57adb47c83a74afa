package pst

import (
	"io"
	"slices"

	"custody/shared/extract/mail/mapi"
)

// properties reads the node as a Property Context, [MS-PST] 2.3.3.
func (n *node) properties() (mapi.Properties, error) {
	h, err := n.heap(bTypePC)
	if err != nil {
		return nil, err
	}
	const cbKey, cbEnt, bthHeaderSize = 2, 6, 8
	header := h.userRoot
	if len(header) < bthHeaderSize || header[0] != bTypeBTH || header[1] != cbKey || header[2] != cbEnt || header[3] > maxLevel {
		return nil, damaged("node %d does not hold the properties that it should", n.nid)
	}
	var all mapi.Properties
	tree := bth{heap: h, cbKey: cbKey, cbEnt: cbEnt, room: 1 << 17, visit: func(leaf []byte) {
		all = slices.Grow(all, len(leaf)/(cbKey+cbEnt))
		for record := range slices.Chunk(leaf, cbKey+cbEnt) {
			p := mapi.Property{ID: mapi.ID(u16(record)), Type: mapi.Type(u16(record[2:])), Data: record[4:]}
			if size := p.Type.Size(); size == 0 || size > 4 {
				h.resolve(&p)
			}
			all = append(all, p)
		}
	}}
	if err := tree.walk(u32(header[4:]), int(header[3])); err != nil {
		if len(all) == 0 {
			return nil, err
		}
		n.reading.Lost("Some properties", err)
	}
	return all, n.reading.Take(len(all) * mapi.PropertySize)
}

// resolve replaces the HNID in p.Data, [MS-PST] 2.3.3.2, with the value that it
// names. Damage waits in p.Source, as it only matters if the value is used.
func (h *heap) resolve(p *mapi.Property) {
	hnid := u32(p.Data)
	if nid(hnid).nidType() != nidTypeHID {
		p.Data = nil
		p.Source = h.subnodeSource(nid(hnid))
		return
	}
	var err error
	if p.Data, err = h.item(hnid); err != nil {
		p.Source = mapi.Failing(err)
	}
}

func (n *node) subnodeSource(id nid) mapi.Source {
	return func(w io.Writer) error {
		sub, err := n.requiredSubnode(id)
		if err != nil {
			return err
		}
		return sub.stream(w)
	}
}

// A table is a Table Context, [MS-PST] 2.3.4.
type table struct {
	*heap
	// rowSize and bitmap are TCI_bm and TCI_1b: the end of a row and of its cells.
	rowSize, bitmap int
	hnidRows        uint32
	rgTCOLDESC      []byte
}

const (
	tcinfoSize   = 22
	tcoldescSize = 8
	rowIDSize    = 4
)

func (n *node) table() (*table, error) {
	h, err := n.heap(bTypeTC)
	if err != nil {
		return nil, err
	}
	if tcinfo := h.userRoot; len(tcinfo) >= tcinfoSize && tcinfo[0] == bTypeTC {
		t := &table{heap: h, bitmap: int(u16(tcinfo[6:])), rowSize: int(u16(tcinfo[8:])), hnidRows: u32(tcinfo[14:])}
		columns := int(tcinfo[1]) * tcoldescSize
		if tcinfoSize+columns <= len(tcinfo) && (t.hnidRows == 0 || t.rowSize >= max(rowIDSize, t.bitmap)) {
			t.rgTCOLDESC = tcinfo[tcinfoSize:][:columns]
			return t, nil
		}
	}
	return nil, damaged("node %d does not hold the table that it should", n.nid)
}

// rows visits the Row Matrix, [MS-PST] 2.3.4.4, holding one block at a time.
// A row starts with its dwRowID, and never spans two blocks.
func (t *table) rows(visit func(row []byte) error) error {
	each := func(b []byte, err error) error {
		for ; err == nil && len(b) >= t.rowSize; b = b[t.rowSize:] {
			err = visit(b[:t.rowSize])
		}
		return err
	}
	if t.hnidRows == 0 {
		return nil
	}
	if nid(t.hnidRows).nidType() == nidTypeHID {
		return each(t.item(t.hnidRows))
	}
	matrix, err := t.requiredSubnode(nid(t.hnidRows))
	if err != nil {
		return err
	}
	_, err = matrix.leaves(func(bid uint64) error { return each(matrix.block(bid, nil)) })
	return err
}

// cells returns the values that a row has, by the table's TCOLDESC array, [MS-PST] 2.3.4.2.
func (t *table) cells(row []byte) mapi.Properties {
	all := make(mapi.Properties, 0, len(t.rgTCOLDESC)/tcoldescSize)
	for column := range slices.Chunk(t.rgTCOLDESC, tcoldescSize) {
		ibData := int(u16(column[4:]))
		cbData := int(column[6])
		iBit := int(column[7])
		if at := t.bitmap + iBit/8; at >= len(row) || row[at]&(0x80>>(iBit%8)) == 0 || ibData+cbData > len(row) {
			continue
		}
		p := mapi.Property{Type: mapi.Type(u16(column)), ID: mapi.ID(u16(column[2:])), Data: row[ibData:][:cbData]}
		if size := p.Type.Size(); (size == 0 || size > 8) && cbData == 4 {
			t.resolve(&p)
		}
		all = append(all, p)
	}
	return all
}
