package decompress

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

const maxCodeBits, tableBits = 16, 10

var errCode = errors.New("the compressed data is not valid")

// A huffman is a canonical code (RFC 1951 3.2.2). Short codes are looked up in
// table, as symbol<<4 | length, and the rest are found by counting.
type huffman struct {
	table   [1 << tableBits]uint16
	count   [maxCodeBits + 1]int
	symbols [288]uint16
}

func (h *huffman) build(lengths []uint8) bool {
	*h = huffman{}
	for _, length := range lengths {
		h.count[length]++
	}
	var code, index [maxCodeBits + 2]int
	for length := 1; length <= maxCodeBits; length++ {
		if code[length]+h.count[length] > 1<<length {
			return false
		}
		code[length+1] = (code[length] + h.count[length]) << 1
		index[length+1] = index[length] + h.count[length]
	}
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		h.symbols[index[length]] = uint16(symbol)
		if length <= tableBits {
			for i := int(bits.Reverse16(uint16(code[length])) >> (16 - length)); i < len(h.table); i += 1 << length {
				h.table[i] = uint16(symbol)<<4 | uint16(length)
			}
		}
		index[length]++
		code[length]++
	}
	return true
}

// A bitReader reads from the low bit of each byte, and keeps its first error.
type bitReader struct {
	source *bufio.Reader
	bits   uint64
	held   int
	// invert is all ones for a format whose codes are the canonical ones negated.
	invert uint64
	err    error
}

func (d *bitReader) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *bitReader) fill() {
	const step = 4
	if next, _ := d.source.Peek(step); len(next) == step && d.held <= 64-8*step {
		d.bits |= uint64(binary.LittleEndian.Uint32(next)) << d.held
		d.held += 8 * step
		_, _ = d.source.Discard(step) // They were just peeked at.
		return
	}
	for d.held <= 48 {
		b, err := d.source.ReadByte()
		if err != nil {
			return
		}
		d.bits |= uint64(b) << d.held
		d.held += 8
	}
}

func (d *bitReader) take(n int) int {
	if d.held < n {
		d.fill()
		if d.held < n {
			d.fail(io.ErrUnexpectedEOF)
			return 0
		}
	}
	value := int(d.bits & (1<<n - 1))
	d.bits >>= n
	d.held -= n
	return value
}

func (d *bitReader) decode(h *huffman) int {
	if d.held < maxCodeBits {
		d.fill()
	}
	if entry := h.table[(d.bits^d.invert)&(1<<tableBits-1)]; entry != 0 {
		d.take(int(entry & 15))
		return int(entry >> 4)
	}
	code := 0
	first := 0
	index := 0
	for _, count := range h.count[1:] {
		code |= d.take(1) ^ int(d.invert&1)
		if code-first < count {
			return int(h.symbols[index+code-first])
		}
		index += count
		first = (first + count) << 1
		code <<= 1
	}
	d.fail(errCode)
	return 0
}
