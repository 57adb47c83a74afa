package disk

import (
	"bytes"
	"encoding/binary"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract/disk/internal/fat"
	"custody/shared/extract/disk/internal/ntfs"
	"custody/shared/extract/disk/internal/volume"
)

// A content is what a volume holds. Its name is empty if that is not known.
type content struct {
	name string
	// files is nil if there is no reader for it. Size is then unknown.
	files volume.FileSystem
	size  int64

	localTimes, encrypted, holdsNoFiles bool
	// holdsTable is set if a partition table in it is only there to boot from.
	holdsTable bool
}

const askForFiles = "Ask the collector for its files, as a folder, a ZIP or an AD1."

// refusal says why a volume is not read, and what to do.
func (c content) refusal(subject string) error {
	switch {
	case c.encrypted:
		return evidence.Encrypted.Faultf("%s is encrypted with %s. Ask the collector for an image of the unlocked volume.", subject, c.name)
	case c.name == "":
		return evidence.Unsupported.Faultf("%s holds no known file system, so it may be encrypted, damaged or unused. %s", subject, askForFiles)
	}
	return evidence.Unsupported.Faultf("%s holds %s, for which there is no reader. %s", subject, c.name, askForFiles)
}

func identifyAt(media io.ReaderAt, offset int64) content {
	// Btrfs has its signature the furthest in.
	head := make([]byte, 65<<10)
	n, _ := media.ReadAt(head, offset)
	return identify(head[:n])
}

func has(head []byte, offset int, signature string) bool {
	return offset <= len(head) && bytes.HasPrefix(head[offset:], []byte(signature))
}

// identify goes by a volume's own first bytes, since its partition's type may be wrong.
func identify(head []byte) content {
	// BitLocker To Go puts this identifier in a boot sector that is otherwise FAT's.
	const bitLockerToGo = "\x3b\xd6\x67\x49\x29\x2e\xd8\x4a\x83\x99\xf6\xa3\x39\xe3\xd0\x01"
	switch {
	case has(head, 3, "-FVE-FS-"), has(head, 424, bitLockerToGo):
		return content{name: "BitLocker", encrypted: true}
	case has(head, 0, "LUKS\xba\xbe"):
		return content{name: "LUKS", encrypted: true}
	case has(head, 3, "EXFAT   "):
		return content{name: "exFAT"}
	case has(head, 3, "ReFS\x00\x00\x00\x00"):
		return content{name: "ReFS"}
	}
	if size := ntfs.Size(head); size > 0 {
		return content{name: "NTFS", files: ntfs.Files, size: size}
	}
	if size := fat.Size(head); size > 0 {
		return content{name: "FAT", files: fat.Files, size: size, localTimes: true}
	}
	switch {
	case has(head, 32, "NXSB\x00"):
		return content{name: "APFS"}
	case has(head, 1024, "H+\x00\x04"), has(head, 1024, "HX\x00\x05"):
		return content{name: "HFS+"}
	case has(head, 0, "ER") && has(head, 512, "PM\x00\x00"):
		return content{name: "an Apple partition map"}
	case isExt(head):
		return content{name: "ext2, ext3 or ext4"}
	case has(head, 0, "XFSB\x00"):
		return content{name: "XFS"}
	case has(head, 512, "LABELONE\x01"):
		return content{name: "Linux's logical volumes (LVM)"}
	case has(head, 65600, "_BHRfS_M"):
		return content{name: "Btrfs"}
	case has(head, 4086, "SWAPSPACE2"):
		return content{name: "Linux's swap space", holdsNoFiles: true}
	case isOptical(head[min(opticalAt, len(head)):]):
		return content{name: "ISO 9660 or UDF", holdsTable: true}
	}
	return content{}
}

// opticalAt is where the first volume descriptor of a CD or DVD lies.
const opticalAt = 32 << 10

func isOptical(descriptor []byte) bool {
	return has(descriptor, 1, "CD001\x01") || has(descriptor, 1, "BEA01\x01")
}

// isExt checks more than the superblock's magic number, which has only two bytes.
func isExt(head []byte) bool {
	const superblockAt, magicAt, largestLogBlockSize = 1024, 56, 6
	if !has(head, superblockAt+magicAt, "\x53\xef") {
		return false
	}
	var superblock struct {
		_                            [20]byte
		FirstDataBlock, LogBlockSize uint32
		_                            [48]byte
		RevLevel                     uint32
	}
	_, err := binary.Decode(head[superblockAt:], binary.LittleEndian, &superblock)
	return err == nil && superblock.FirstDataBlock <= 1 && superblock.LogBlockSize <= largestLogBlockSize && superblock.RevLevel <= 1
}
