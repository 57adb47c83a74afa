package rarfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/bits"
)

const (
	signature  = "Rar!\x1a\x07"
	signature4 = signature + "\x00"
	signature5 = signature + "\x01\x00"
)

// An overview is what the block headers say of the whole archive, which the library does not tell.
type overview struct {
	version5, volume, solid, cutShort bool
	// later is set if the main header says that another volume comes before this one.
	later bool
	// hasEndBlocks is set for a first volume by RAR 3 or 4, whose volumes each say whether another follows.
	hasEndBlocks bool
	// oldCipher is set if a member is encrypted as before RAR 2.9, which the library cannot undo.
	oldCipher bool
	// mainEnd is where the main header ends.
	mainEnd int64
	comment service
	// unread names content that the library cannot give.
	unread string
}

// beginsArchive reports whether the signature is followed by a first header.
func beginsArchive(p []byte) bool {
	if rest, ok := bytes.CutPrefix(p, []byte(signature5)); ok && len(rest) > 4 {
		size, n := binary.Uvarint(rest[4:])
		return n > 0 && size > 0 && size <= uint64(len(rest)-4-n) &&
			crc32.ChecksumIEEE(rest[4:4+n+int(size)]) == binary.LittleEndian.Uint32(rest)
	}
	rest, ok := bytes.CutPrefix(p, []byte(signature4))
	return ok && len(rest) > 2 && rest[2] == mainHead
}

func readOverview(file *io.SectionReader) (s overview) {
	var buffer [128]byte
	n, _ := file.ReadAt(buffer[:], 0)
	at := int64(len(signature4))
	block := s.block4
	s.version5 = bytes.HasPrefix(buffer[:n], []byte(signature5))
	if s.version5 {
		at = int64(len(signature5))
		block = s.block5
	}
	for at < file.Size() {
		clear(buffer[:])
		_, _ = file.ReadAt(buffer[:], at)
		size, last := block(buffer[:], at)
		if size > uint64(file.Size()-at) {
			s.cutShort = true
			return s
		}
		s.mainEnd = cmp.Or(s.mainEnd, at+int64(size))
		at += int64(size)
		if last || size == 0 {
			return s
		}
	}
	// Before version 5 the end block is optional.
	s.cutShort = s.version5
	return s
}

// Block types in the RAR 4 technote.
const mainHead, fileHead, subHead, endHead = 0x73, 0x74, 0x7a, 0x7b

const mainHeadSize, oldComment = 13, "a comment in the form of RAR 2"

// Header types in the RAR 5 technote, and the size of a header's checksum.
const mainHeader, fileHeader, serviceHeader, encryptionHeader, endHeader, crcSize = 1, 2, 3, 4, 5, 4

// note takes a service block by its name. The others hold permissions, indexes and recovery data.
func (s *overview) note(name []byte, block service) {
	if bytes.HasPrefix(name, []byte("CMT")) {
		s.comment = block
	} else if bytes.HasPrefix(name, []byte("STM")) {
		s.unread = "NTFS alternate data streams"
	}
}

// block4 and block5 return a block's length with its data, and whether no
// header can be read after it.
func (s *overview) block4(p []byte, at int64) (size uint64, last bool) {
	const mainVolume, mainComment, mainSolid, mainPassword = 0x0001, 0x0002, 0x0008, 0x0080
	const mainNewNames, mainFirstVolume = 0x0010, 0x0100
	const filePassword, fileComment, fileLarge, longBlock = 0x0004, 0x0008, 0x0100, 0x8000
	const atType, atVersion, atName = 2, 24, 32
	const firstWithAES = 29
	var h struct {
		CRC          uint16
		Type         uint8
		Flags, Size  uint16
		AddSize      uint32
		_            [21]byte
		HighPackSize uint32
	}
	_, _ = binary.Decode(p, binary.LittleEndian, &h)
	size = uint64(h.Size)
	if h.Flags&longBlock != 0 {
		size += uint64(h.AddSize)
	}
	switch h.Type {
	case mainHead:
		s.volume = h.Flags&mainVolume != 0
		s.later = s.volume && h.Flags&(mainNewNames|mainFirstVolume) == mainNewNames
		s.hasEndBlocks = h.Flags&mainFirstVolume != 0
		s.solid = h.Flags&mainSolid != 0
		if h.Flags&mainComment != 0 && h.Size > mainHeadSize {
			s.unread = oldComment
		}
		return size, h.Flags&mainPassword != 0
	case fileHead, subHead:
		if h.Flags&fileLarge != 0 {
			size += uint64(h.HighPackSize) << 32
		}
		if h.Type == fileHead && h.Flags&filePassword != 0 && p[atVersion] < firstWithAES {
			s.oldCipher = true
		}
		if h.Type == subHead {
			s.note(p[atName:], service{at: at, size: int64(size), typeAt: atType, headerSize: int64(h.Size)})
		} else if h.Flags&fileComment != 0 {
			s.unread = oldComment
		}
	}
	return size, h.Type == endHead
}

// block5 follows "General archive block format" in the RAR 5 technote.
func (s *overview) block5(p []byte, at int64) (size uint64, last bool) {
	const hasExtra, hasData, mainVolume, mainNumbered, mainSolid = 1, 2, 1, 2, 4
	fields := bytes.NewReader(p[crcSize:])
	vint := func() uint64 {
		value, _ := binary.ReadUvarint(fields)
		return min(value, 1<<62)
	}
	size = vint()
	block := service{at: at, typeAt: int64(len(p) - fields.Len())}
	size += uint64(block.typeAt)
	block.headerSize = int64(size)
	kind := vint()
	flags := vint()
	if flags&hasExtra != 0 {
		vint()
	}
	if flags&hasData != 0 {
		size += vint()
	}
	if kind == mainHeader {
		flags := vint()
		s.volume = flags&mainVolume != 0
		s.later = flags&mainNumbered != 0 && vint() > 0
		s.solid = flags&mainSolid != 0
	}
	if kind == serviceHeader {
		const hasTime, hasCRC = 2, 4
		fileFlags, _, _ := vint(), vint(), vint() // Then the size and the attributes.
		_, _ = fields.Seek(4*int64(bits.OnesCount64(fileFlags&(hasTime|hasCRC))), io.SeekCurrent)
		_, _, _ = vint(), vint(), vint() // The method, the host and the length of the name.
		block.size = int64(size)
		s.note(p[len(p)-fields.Len():], block)
	}
	return size, kind == encryptionHeader || kind == endHeader
}
