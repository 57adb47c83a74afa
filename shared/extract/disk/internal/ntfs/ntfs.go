// Package ntfs reads NTFS volumes. It goes through the master file table (MFT) and not the
// folders' indexes, so a damaged folder costs no file. Names are those of Microsoft's
// "Master File Table" developer notes.
package ntfs

import (
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"

	"custody/shared/evidence"
	"custody/shared/extract/disk/internal/volume"
)

type bootSector struct {
	_                  [3]byte
	OEM                [8]byte
	BytesPerSector     uint16
	SectorsPerCluster  uint8
	_                  [26]byte
	NumberSectors      uint64
	MftStartLcn        uint64
	Mft2StartLcn       uint64
	ClustersPerSegment int8
}

// A layout gives a volume's sizes in bytes, and where its MFT and that table's mirror start.
type layout struct {
	size, clusterSize, recordSize int64
	tables                        [2]int64
}

// maxSize keeps sums of offsets from overflowing.
const maxSize = 1 << 56

func parseBootSector(head []byte) (l layout, ok bool) {
	const maxCluster, minRecord, maxRecord = 2 << 20, 512, 64 << 10
	var b bootSector
	if _, err := binary.Decode(head, binary.LittleEndian, &b); err != nil || string(b.OEM[:]) != "NTFS    " {
		return l, false
	}
	// Either count is a power of two, or the negative of its logarithm.
	sector := int64(b.BytesPerSector)
	l.clusterSize = sector * int64(b.SectorsPerCluster)
	if b.SectorsPerCluster > 0x80 {
		l.clusterSize = sector << min(-b.SectorsPerCluster, 32)
	}
	l.recordSize = l.clusterSize * int64(b.ClustersPerSegment)
	if b.ClustersPerSegment < 0 {
		l.recordSize = 1 << min(-int(b.ClustersPerSegment), 32)
	}
	switch {
	case bits.OnesCount64(uint64(l.clusterSize)) != 1 || l.clusterSize < 256 || l.clusterSize > maxCluster,
		bits.OnesCount64(uint64(l.recordSize)) != 1 || l.recordSize < minRecord || l.recordSize > maxRecord,
		b.NumberSectors == 0 || b.NumberSectors > uint64(maxSize/sector):
		return l, false
	}
	l.size = int64(b.NumberSectors) * sector
	for i, cluster := range []uint64{b.MftStartLcn, b.Mft2StartLcn} {
		l.tables[i] = int64(min(cluster, uint64(maxSize/l.clusterSize))) * l.clusterSize
	}
	return l, true
}

// Size returns the length of the volume that starts with head, or 0 if that is not NTFS.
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
	// table is the MFT, which has count records. Used has a bit for each that should be in use.
	table *volume.Extents
	count int64
	used  []byte
	// folders remembers the folders that paths have been built through.
	folders map[reference]folder
}

func open(v *io.SectionReader) (*reader, error) {
	head := make([]byte, binary.Size(bootSector{}))
	_, err := volume.Read(v, head, 0)
	l, ok := parseBootSector(head)
	if !ok {
		return nil, cmp.Or(err, evidence.Corrupt.Faultf("Its boot sector is damaged."))
	}
	r := &reader{layout: l, volume: v, folders: map[reference]folder{}}
	for _, at := range l.tables {
		if err = r.openTable(at); err == nil {
			return r, nil
		}
	}
	return nil, evidence.Corrupt.Faultf("Its table of files cannot be found. %v", err)
}

// openTable reads the MFT's own record, which is the first in it.
func (r *reader) openTable(at int64) error {
	r.table = &volume.Extents{Volume: r.volume}
	r.table.Append(at, r.recordSize)
	own, err := r.readRecord(0)
	if err != nil {
		return err
	}
	// A table in very many pieces lists the rest in other records, which lie in the first pieces.
	data := r.find(own, typeData)
	if data == nil || data.extents == nil {
		return errRecord
	}
	r.table = data.extents
	if err := r.extend(own); err != nil {
		return err
	}
	data = r.find(own, typeData)
	r.table = data.extents
	if data.fault != nil || data.initialised > r.size || data.initialised < firstUserRecord*r.recordSize {
		return errRecord
	}
	r.count = data.initialised / r.recordSize
	if bitmap := r.find(own, typeBitmap); bitmap != nil {
		// Without it, every record that cannot be read counts as a lost file.
		r.used, _ = bitmap.bytes()
	}
	return nil
}

// shouldBeInUse reports whether the MFT's bitmap fails to show that a record is free.
func (r *reader) shouldBeInUse(number int64) bool {
	return number/8 >= int64(len(r.used)) || r.used[number/8]>>(number%8)&1 != 0
}
