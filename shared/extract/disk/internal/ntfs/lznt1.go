package ntfs

import (
	"encoding/binary"
	"math/bits"
)

// decompressLZNT1 fills out, which starts as zeros, and reports whether packed was sound ([MS-XCA] 2.5).
func decompressLZNT1(out, packed []byte) bool {
	const chunkSize, sizeMask, isCompressed = 4096, 0x0fff, 0x8000
	for len(packed) >= 2 && len(out) > 0 {
		header := binary.LittleEndian.Uint16(packed)
		if header == 0 {
			break
		}
		size := int(header&sizeMask) + 1
		if 2+size > len(packed) {
			return false
		}
		chunk := out[:min(chunkSize, len(out))]
		if header&isCompressed == 0 {
			copy(chunk, packed[2:2+size])
		} else if !decompressChunk(chunk, packed[2:2+size]) {
			return false
		}
		out = out[len(chunk):]
		packed = packed[2+size:]
	}
	return true
}

// decompressChunk reads groups of a flag byte and eight elements, each a literal or a compressed word.
func decompressChunk(out, packed []byte) bool {
	done := 0
	for len(packed) > 0 {
		flags := packed[0]
		packed = packed[1:]
		for bit := 0; bit < 8 && len(packed) > 0; bit++ {
			if flags>>bit&1 == 0 {
				if done == len(out) {
					return false
				}
				out[done] = packed[0]
				done++
				packed = packed[1:]
				continue
			}
			if len(packed) < 2 || done == 0 {
				return false
			}
			// The displacement takes as many of the word's bits as could be needed so far.
			lengthBits := 16 - max(4, bits.Len(uint(done-1)))
			word := int(binary.LittleEndian.Uint16(packed))
			displacement, length := word>>lengthBits+1, word&(1<<lengthBits-1)+3
			if displacement > done || length > len(out)-done {
				return false
			}
			for range length {
				out[done] = out[done-displacement]
				done++
			}
			packed = packed[2:]
		}
	}
	return true
}
