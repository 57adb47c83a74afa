package pst

import (
	"encoding/binary"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/pst/internal/codec"
)

// A layout holds what differs between the three generations of the format.
// The one with 4 KB pages, which Outlook 2013 brought for OST files, is not in
// [MS-PST]; its figures are those of the libpff project's format description.
type layout struct {
	idSize int // of a BID or an IB

	// HEADER and ROOT, [MS-PST] 2.2.2.5 and 2.2.2.6.
	ibFileEOF, brefNBT, brefBBT, bCryptMethod int

	// BTPAGE and PAGETRAILER, [MS-PST] 2.2.2.7.
	pageSize, cEnt, cbEnt, pageTrailer int

	// BLOCKTRAILER, [MS-PST] 2.2.2.8.1. The page's trailer has dwCRC and bid in the same places.
	blockAlign, blockTrailer, trailerCRC, trailerBID int

	hidIndexBits int // HID, [MS-PST] 2.3.1.1
	largePages   bool
}

// Offsets that all layouts share.
const (
	headerSize   = 564
	wMagicClient = 8
	wVer         = 10
)

const cryptWindowsInformationProtection = 0x10

func layoutOf(version uint16) (layout, bool) {
	unicode := layout{
		idSize: 8, ibFileEOF: 184, brefNBT: 216, brefBBT: 232, bCryptMethod: 513,
		pageSize: 512, cEnt: 488, cbEnt: 490, pageTrailer: 496,
		blockAlign: 64, blockTrailer: 16, trailerCRC: 4, trailerBID: 8, hidIndexBits: 11,
	}
	switch version {
	case 14, 15:
		return layout{
			idSize: 4, ibFileEOF: 168, brefNBT: 184, brefBBT: 192, bCryptMethod: 461,
			pageSize: 512, cEnt: 496, cbEnt: 498, pageTrailer: 500,
			blockAlign: 64, blockTrailer: 12, trailerCRC: 8, trailerBID: 4, hidIndexBits: 11,
		}, true
	case 21, 23:
		return unicode, true
	case 36, 37:
		large := unicode
		large.pageSize = 4096
		large.cEnt = 4056
		large.cbEnt = 4060
		large.pageTrailer = 4072
		large.blockAlign = 512
		large.blockTrailer = 24
		large.hidIndexBits = 14
		large.largePages = true
		return large, true
	}
	return layout{}, false
}

// id reads the BID or IB at the start of b.
func (l *layout) id(b []byte) uint64 {
	if l.idSize == 4 {
		return uint64(u32(b))
	}
	return binary.LittleEndian.Uint64(b)
}

// A bref is a BREF, [MS-PST] 2.2.2.4: the id and offset of a page or block.
type bref struct{ bid, ib uint64 }

func (l *layout) bref(b []byte) bref { return bref{l.id(b), l.id(b[l.idSize:])} }

func u16(b []byte) uint16 { return binary.LittleEndian.Uint16(b) }
func u32(b []byte) uint32 { return binary.LittleEndian.Uint32(b) }

// A file is an open node database, [MS-PST] 2.2.
type file struct {
	layout
	from         io.ReaderAt
	size         uint64
	declaredSize uint64
	crypt        codec.Method
	nbt, bbt     bref
	pages        [cachedPages]*page
	inflater     inflater
	streamBuffer []byte
}

func open(in *extract.Input) (*file, error) {
	if len(in.Head) < headerSize {
		return nil, evidence.Corrupt.Faultf("The mailbox ends inside its header.")
	}
	version := u16(in.Head[wVer:])
	l, ok := layoutOf(version)
	if !ok {
		return nil, evidence.Unsupported.Faultf("The mailbox has the unknown format version %d.", version)
	}
	f := &file{
		layout: l, from: in, size: uint64(in.Size),
		declaredSize: l.id(in.Head[l.ibFileEOF:]),
		crypt:        codec.Method(in.Head[l.bCryptMethod]),
		nbt:          l.bref(in.Head[l.brefNBT:]),
		bbt:          l.bref(in.Head[l.brefBBT:]),
	}
	switch {
	case f.crypt == cryptWindowsInformationProtection:
		return nil, evidence.Encrypted.Faultf("The mailbox is encrypted with Windows Information Protection.")
	case f.crypt > codec.Cyclic:
		return nil, evidence.Corrupt.Faultf("The mailbox's header names the unknown encoding %d.", f.crypt)
	}
	return f, nil
}

// readAt fills p from the offset ib.
func (f *file) readAt(p []byte, ib uint64) error {
	if ib > f.size || uint64(len(p)) > f.size-ib {
		return damaged("its data lies past the end of the file")
	}
	if n, err := f.from.ReadAt(p, int64(ib)); n < len(p) {
		return err
	}
	return nil
}
