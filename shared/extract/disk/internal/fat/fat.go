// Package fat reads FAT12, FAT16 and FAT32 volumes. Names are those of Microsoft's FAT specification.
package fat

import (
	"encoding/binary"
	"io"
	"math/bits"

	"custody/shared/evidence"
	"custody/shared/extract/disk/internal/volume"
)

// bootSector is the start of the boot sector, with the BIOS parameter block as FAT32 extends it.
type bootSector struct {
	JmpBoot    [3]byte
	OEMName    [8]byte
	BytsPerSec uint16
	SecPerClus uint8
	RsvdSecCnt uint16
	NumFATs    uint8
	RootEntCnt uint16
	TotSec16   uint16
	Media      uint8
	FATSz16    uint16
	_          [8]byte // The disk's geometry.
	TotSec32   uint32
	FATSz32    uint32
	ExtFlags   uint16
	FSVer      uint16
	RootClus   uint32
}

// A layout says where things lie in a volume, in bytes.
type layout struct {
	size, clusterSize     int64
	table, root, data     int64
	clusters, rootCluster uint32
	// width is the number of bits in an entry of the table.
	width int64
}

func parseBootSector(head []byte) (l layout, ok bool) {
	const shortJump, nearJump, removable, firstFixed = 0xeb, 0xe9, 0xf0, 0xf8
	var b bootSector
	if _, err := binary.Decode(head, binary.LittleEndian, &b); err != nil {
		return l, false
	}
	switch {
	case b.JmpBoot[0] != shortJump && b.JmpBoot[0] != nearJump,
		b.BytsPerSec < 512 || b.BytsPerSec > 4096 || bits.OnesCount16(b.BytsPerSec) != 1,
		bits.OnesCount8(b.SecPerClus) != 1,
		b.RsvdSecCnt == 0 || b.NumFATs == 0 || b.NumFATs > 4,
		b.Media != removable && b.Media < firstFixed:
		return l, false
	}
	sector := int64(b.BytsPerSec)
	tableSize := int64(b.FATSz16) * sector
	if tableSize == 0 {
		tableSize = int64(b.FATSz32) * sector
	}
	l.size = int64(b.TotSec16) * sector
	if l.size == 0 {
		l.size = int64(b.TotSec32) * sector
	}
	l.clusterSize = int64(b.SecPerClus) * sector
	l.table = int64(b.RsvdSecCnt) * sector
	l.root = l.table + int64(b.NumFATs)*tableSize
	l.data = l.root + (int64(b.RootEntCnt)*entrySize+sector-1)/sector*sector
	if tableSize == 0 || l.data >= l.size {
		return l, false
	}
	l.clusters = uint32((l.size - l.data) / l.clusterSize)

	// The label in the boot sector, and the partition's type, may both say otherwise.
	const mostIn12, notMirrored, activeTable = 4084, 0x80, 0x0f
	switch {
	case b.FATSz16 == 0:
		l.width = 32
		l.rootCluster = b.RootClus
		if b.ExtFlags&notMirrored != 0 {
			l.table += int64(b.ExtFlags&activeTable) * tableSize
		}
	case l.clusters <= mostIn12:
		l.width = 12
	default:
		l.width = 16
	}
	return l, true
}

// Size returns the length of the volume that starts with head, or 0 if that is not FAT.
func Size(head []byte) int64 {
	if l, ok := parseBootSector(head); ok {
		return l.size
	}
	return 0
}

// A reader is one opened volume.
type reader struct {
	layout
	volume *io.SectionReader
	note   func(error)
	// window holds part of the table, from windowAt.
	window   []byte
	windowAt int64
	// seen holds the first cluster of each folder that has been read.
	seen map[uint32]bool
}

const firstCluster = 2

func (r *reader) valid(cluster uint32) bool {
	return cluster >= firstCluster && cluster-firstCluster < r.clusters
}

func (r *reader) offsetOf(cluster uint32) int64 {
	return r.data + int64(cluster-firstCluster)*r.clusterSize
}

// next returns a cluster's entry in the table, and whether that ends a chain.
func (r *reader) next(cluster uint32) (next uint32, last bool, err error) {
	// The overlap lets an entry be read whole wherever it starts.
	const windowSize, overlap = 4096, 4
	at := int64(cluster) * r.width / 8
	if start := at / windowSize * windowSize; r.window == nil || r.windowAt != start {
		r.window = nil
		window := make([]byte, windowSize+overlap)
		if _, err := volume.Read(r.volume, window, r.table+start); err != nil {
			return 0, false, err
		}
		r.window = window
		r.windowAt = start
	}
	next = binary.LittleEndian.Uint32(r.window[at-r.windowAt:])
	if r.width == 12 && cluster%2 == 1 {
		next >>= 4
	}
	// The top four bits of a FAT32 entry are reserved, and the top eight values all end a chain.
	mask := uint32(1)<<min(r.width, 28) - 1
	next &= mask
	return next, next > mask-8, nil
}

// chain returns the clusters from first on. With a Fault, it holds those that can be trusted.
func (r *reader) chain(first uint32) (*volume.Extents, error) {
	extents := &volume.Extents{Volume: r.volume}
	// Brent's method finds a loop: mark moves up to the present cluster at each power of two.
	var mark uint32
	for cluster, count := first, uint32(1); ; count++ {
		if !r.valid(cluster) || cluster == mark {
			return extents, evidence.Corrupt.Faultf("Its chain of clusters is broken.")
		}
		extents.Append(r.offsetOf(cluster), r.clusterSize)
		if bits.OnesCount32(count) == 1 {
			mark = cluster
		}
		next, last, err := r.next(cluster)
		if last || err != nil {
			return extents, err
		}
		cluster = next
	}
}
