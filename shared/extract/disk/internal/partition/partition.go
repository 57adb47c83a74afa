// Package partition reads MBR and GPT partition tables. Names are those of chapter 5 of the UEFI specification.
package partition

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract/disk/internal/volume"
)

// A Partition is a stretch of a disk, in bytes.
type Partition struct {
	// Number counts from 1, as fdisk does: the logical partitions of an MBR start at 5.
	Number      int
	Start, Size int64
	// Reserved is set for a type that never holds files.
	Reserved bool
}

// A Table lists a disk's partitions.
type Table struct {
	Partitions []Partition
	// End is how long the disk must be to hold them.
	End int64
	// Damage is a Fault if some may be missing.
	Damage error
}

// most bounds the partitions of one disk.
const most = 1024

func (t *Table) add(p Partition) {
	t.End = max(t.End, p.Start+p.Size)
	if len(t.Partitions) == most {
		t.Damage = evidence.Limit.Faultf("The disk has more than %d partitions.", most)
		return
	}
	t.Partitions = append(t.Partitions, p)
}

type masterBootRecord struct {
	_                [446]byte
	PartitionRecords [4]partitionRecord
	Signature        uint16
}

type partitionRecord struct {
	BootIndicator          uint8
	_                      [3]byte
	OSType                 uint8
	_                      [3]byte
	StartingLBA, SizeInLBA uint32
}

const protectiveType = 0xee

func (p partitionRecord) used() bool { return p.OSType != 0 && p.SizeInLBA != 0 }
func (p partitionRecord) extended() bool {
	return p.OSType == 0x05 || p.OSType == 0x0f || p.OSType == 0x85
}

const mbrSize, mbrSignature = 512, 0xaa55

// Begins reports whether head starts with an MBR that lists a partition, as that of a GPT disk does too.
func Begins(head []byte) bool {
	if len(head) < mbrSize || binary.LittleEndian.Uint16(head[mbrSize-2:]) != mbrSignature {
		return false
	}
	var mbr masterBootRecord
	_, _ = binary.Decode(head, binary.LittleEndian, &mbr)
	listed := false
	for _, p := range mbr.PartitionRecords {
		if p.BootIndicator&0x7f != 0 {
			return false
		}
		listed = listed || p.used()
	}
	return listed
}

// Read returns the table of a disk with sectors of that size. It is empty if there is none.
func Read(disk *io.SectionReader, sector int64) (t Table) {
	head := make([]byte, mbrSize)
	_, _ = disk.ReadAt(head, 0)
	var mbr masterBootRecord
	if Begins(head) {
		_, _ = binary.Decode(head, binary.LittleEndian, &mbr)
	}
	protective, listed := false, false
	for _, p := range mbr.PartitionRecords {
		protective = protective || p.OSType == protectiveType
		listed = listed || p.used()
	}
	// A GPT that an MBR has since replaced is no longer the disk's table.
	if protective || !listed {
		if t.readGPT(disk, sector, 1) || protective && t.readGPT(disk, sector, disk.Size()/sector-1) {
			return t
		}
	}
	for i, p := range mbr.PartitionRecords {
		start, size := int64(p.StartingLBA)*sector, int64(p.SizeInLBA)*sector
		switch {
		case !p.used():
		case p.OSType == protectiveType:
			t.Damage = evidence.Corrupt.Faultf("Both copies of the disk's partition table are damaged or absent.")
		case p.extended():
			t.End = max(t.End, start+size)
			t.readLogical(disk, sector, start)
		default:
			t.add(Partition{Number: i + 1, Start: start, Size: size})
		}
	}
	return t
}

// readLogical follows a chain of extended boot records. Each places a partition relative to itself,
// and the next record relative to the first.
func (t *Table) readLogical(disk io.ReaderAt, sector, first int64) {
	number := 5
	for _, p := range t.Partitions {
		number = max(number, p.Number+1)
	}
	seen := map[int64]bool{}
	for at, more := first, true; more; {
		var record masterBootRecord
		err := volume.Decode(disk, at, &record)
		if err == nil && at == first && record == (masterBootRecord{}) {
			return
		}
		if err != nil || record.Signature != mbrSignature || seen[at] || len(seen) == most {
			t.Damage = evidence.Corrupt.Faultf("The disk's list of logical partitions is damaged.")
			return
		}
		seen[at] = true
		here := at
		more = false
		for _, p := range record.PartitionRecords {
			switch {
			case !p.used():
			case p.extended():
				at = first + int64(p.StartingLBA)*sector
				more = true
			default:
				t.add(Partition{Number: number, Start: here + int64(p.StartingLBA)*sector, Size: int64(p.SizeInLBA) * sector})
				number++
			}
		}
	}
}

type gptHeader struct {
	Signature                [8]byte
	_                        [64]byte
	PartitionEntryLBA        uint64
	NumberOfPartitionEntries uint32
	SizeOfPartitionEntry     uint32
	PartitionEntryArrayCRC32 uint32
}

type gptEntry struct {
	PartitionTypeGUID      [16]byte
	_                      [16]byte
	StartingLBA, EndingLBA uint64
}

// The types of partition that hold no files, as they are stored.
const (
	microsoftReserved = "\x16\xe3\xc9\xe3\x5c\x0b\xb8\x4d\x81\x7d\xf9\x2d\xf0\x02\x15\xae"
	biosBoot          = "Hah!IdontNeedEFI"
)

// readGPT reports whether the header in a sector leads to entries that match their checksum.
func (t *Table) readGPT(disk io.ReaderAt, sector, lba int64) bool {
	const largestArray, lastLBA = 4 << 20, 1 << 44
	var h gptHeader
	if volume.Decode(disk, lba*sector, &h) != nil || string(h.Signature[:]) != "EFI PART" {
		return false
	}
	size := uint64(h.NumberOfPartitionEntries) * uint64(h.SizeOfPartitionEntry)
	if size == 0 || size > largestArray || int(h.SizeOfPartitionEntry) < binary.Size(gptEntry{}) || h.PartitionEntryLBA > lastLBA {
		return false
	}
	array := make([]byte, size)
	_, err := volume.Read(disk, array, int64(h.PartitionEntryLBA)*sector)
	if err != nil || crc32.ChecksumIEEE(array) != h.PartitionEntryArrayCRC32 {
		return false
	}
	for i := range int(h.NumberOfPartitionEntries) {
		var e gptEntry
		_, _ = binary.Decode(array[i*int(h.SizeOfPartitionEntry):], binary.LittleEndian, &e)
		switch kind := string(e.PartitionTypeGUID[:]); {
		case e.PartitionTypeGUID == [16]byte{}:
		case e.StartingLBA > e.EndingLBA || e.EndingLBA > lastLBA:
			t.Damage = evidence.Corrupt.Faultf("The disk's table gives partition %d no possible place.", i+1)
		default:
			t.add(Partition{
				Number: i + 1, Start: int64(e.StartingLBA) * sector, Size: int64(e.EndingLBA-e.StartingLBA+1) * sector,
				Reserved: kind == microsoftReserved || kind == biosBoot,
			})
		}
	}
	return true
}
