package ewf

import "encoding/binary"

const checksumSize = 4

// checked reports whether p ends in the Adler-32 of the rest of it.
func checked(p []byte) bool {
	end := len(p) - checksumSize
	return adler32(p[:end]) == binary.LittleEndian.Uint32(p[end:])
}

// adler32 returns the checksum of RFC 1950 for up to 256 MiB. Every byte of the media goes
// through it, so it takes eight at a time, where package hash/adler32 takes one.
func adler32(p []byte) uint32 {
	const modulus, lanes = 65521, 0x00ff_00ff_00ff_00ff
	a, b := uint64(1), uint64(0)
	for ; len(p) >= 8; p = p[8:] {
		word := binary.LittleEndian.Uint64(p)
		even, odd := word&lanes, word>>8&lanes
		// The top 16 bits of a product add up the four lanes, each times its weight. The first byte weighs 8, and the last 1.
		b += 8*a + (even*0x0008_0006_0004_0002+odd*0x0007_0005_0003_0001)>>48
		a += (even + odd) * 0x0001_0001_0001_0001 >> 48
	}
	for _, c := range p {
		a += uint64(c)
		b += a
	}
	return uint32(b%modulus<<16 | a%modulus)
}
