package decompress

import (
	"bufio"
	"io"
	"math"
)

type implode struct {
	bitReader
	history
	// literals is nil when they are stored plain.
	literals           *huffman
	lengths, distances *huffman
	lowBits, minMatch  int
}

// Implode decodes ZIP method 6 (APPNOTE 5.3), which has no end marker and so needs the size.
func Implode(r io.Reader, largeWindow, literalTree bool, size int64) io.Reader {
	d := &implode{bitReader: bitReader{source: bufio.NewReader(r), invert: math.MaxUint64}, lowBits: 6, minMatch: 2}
	if largeWindow {
		d.lowBits = 7
	}
	d.ring = make([]byte, 64<<d.lowBits)
	if literalTree {
		d.literals = d.readTree(256)
		d.minMatch = 3
	}
	d.lengths = d.readTree(64)
	d.distances = d.readTree(64)
	return io.LimitReader(d, size)
}

// readTree reads runs of code lengths (5.3.7).
func (d *implode) readTree(symbols int) *huffman {
	var lengths []uint8
	for range d.take(8) + 1 {
		length := uint8(d.take(4) + 1)
		for range d.take(4) + 1 {
			lengths = append(lengths, length)
		}
	}
	tree := new(huffman)
	if len(lengths) != symbols || !tree.build(lengths) {
		d.fail(errCode)
	}
	return tree
}

func (d *implode) Read(p []byte) (n int, err error) {
	for n < len(p) && d.err == nil {
		var b byte
		switch {
		case d.match > 0:
			n += d.repeat(p[n:])
			continue
		case d.take(1) == 0:
			low := d.take(d.lowBits)
			d.distance = d.decode(d.distances)<<d.lowBits + low + 1
			d.match = d.decode(d.lengths)
			if d.match == 63 {
				d.match += d.take(8)
			}
			d.match += d.minMatch
			continue
		case d.literals != nil:
			b = byte(d.decode(d.literals))
		default:
			b = byte(d.take(8))
		}
		if d.err == nil {
			p[n] = b
			d.add(b)
			n++
		}
	}
	return n, d.err
}
