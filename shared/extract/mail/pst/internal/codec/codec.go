// Package codec holds the obfuscations and the checksum of [MS-PST] section 5,
// which the PST reader and the PST generator both need.
package codec

import "hash/crc32"

// A Method is the header's bCryptMethod. None of them involves a password.
type Method byte

// The methods of [MS-PST] 2.2.2.6.
const (
	None    Method = 0
	Permute Method = 1
	Cyclic  Method = 2
)

// Encode obfuscates in place the data of the block with this id.
func (m Method) Encode(data []byte, bid uint64) { m.apply(data, bid, mpbbR) }

// Decode reverses Encode.
func (m Method) Decode(data []byte, bid uint64) { m.apply(data, bid, mpbbI) }

func (m Method) apply(data []byte, bid uint64, table string) {
	switch m {
	case Permute:
		permute(data, table)
	case Cyclic:
		cycle(data, uint32(bid))
	case None:
	}
}

// permute is [MS-PST] 5.1. Every byte of a file passes through it, hence the unrolling.
func permute(data []byte, table string) {
	table = table[:256]
	for ; len(data) >= 8; data = data[8:] {
		d := data[:8]
		d[0], d[1], d[2], d[3] = table[d[0]], table[d[1]], table[d[2]], table[d[3]]
		d[4], d[5], d[6], d[7] = table[d[4]], table[d[5]], table[d[6]], table[d[7]]
	}
	for i, b := range data {
		data[i] = table[b]
	}
}

// cycle is [MS-PST] 5.2, and its own inverse.
func cycle(data []byte, key uint32) {
	w := uint16(key ^ key>>16)
	for i, b := range data {
		low := byte(w)
		high := byte(w >> 8)
		data[i] = mpbbI[mpbbS[mpbbR[b+low]+high]-high] - low
		w++
	}
}

// CRC is [MS-PST] 5.3: the IEEE polynomial without the usual inversions.
func CRC(data []byte) uint32 { return ^crc32.Update(^uint32(0), crc32.IEEETable, data) }
