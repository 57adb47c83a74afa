package decompress

import (
	"bufio"
	"io"
)

const endOfBlock = 256

type deflate64 struct {
	bitReader
	history
	literals, distances huffman
	inBlock, final      bool
	// stored is what is left to give of a stored block.
	stored int
}

// Deflate64 decodes ZIP method 9. It is RFC 1951 with a window of 64 KiB, two
// more distance codes, and 16 extra bits for length code 285.
func Deflate64(r io.Reader) io.Reader {
	return &deflate64{bitReader: bitReader{source: bufio.NewReader(r)}, history: history{ring: make([]byte, 64<<10)}}
}

func (d *deflate64) Read(p []byte) (n int, err error) {
	for n < len(p) && d.err == nil {
		var b byte
		switch {
		case d.match > 0:
			n += d.repeat(p[n:])
			continue
		case d.stored > 0:
			b = byte(d.take(8))
			d.stored--
		case !d.inBlock:
			d.beginBlock()
			continue
		default:
			symbol := d.decode(&d.literals)
			if symbol >= endOfBlock {
				d.beginMatch(symbol)
				continue
			}
			b = byte(symbol)
		}
		if d.err == nil {
			p[n] = b
			d.add(b)
			n++
		}
	}
	return n, d.err
}

// beginMatch computes the tables of RFC 1951 3.2.5.
func (d *deflate64) beginMatch(symbol int) {
	switch code := symbol - 257; {
	case symbol == endOfBlock:
		d.inBlock = false
		return
	case code < 8:
		d.match = 3 + code
	case code < 28:
		extra := code/4 - 1
		d.match = 3 + (4+code%4)<<extra + d.take(extra)
	case code == 28:
		d.match = 3 + d.take(16)
	default:
		d.fail(errCode)
	}
	if code := d.decode(&d.distances); code < 4 {
		d.distance = 1 + code
	} else {
		extra := code/2 - 1
		d.distance = 1 + (2+code%2)<<extra + d.take(extra)
	}
	if int64(d.distance) > d.written {
		d.fail(errCode)
	}
}

func (d *deflate64) beginBlock() {
	if d.final {
		d.fail(io.EOF)
		return
	}
	d.final = d.take(1) == 1
	var lengths [288 + 32]uint8
	switch d.take(2) {
	case 0: // RFC 1951 3.2.4
		d.take(d.held % 8)
		d.stored = d.take(16)
		if d.take(16) != d.stored^0xffff {
			d.fail(errCode)
		}
	case 1: // RFC 1951 3.2.6
		i := 0
		for _, run := range [][2]int{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {320, 5}} {
			for ; i < run[0]; i++ {
				lengths[i] = uint8(run[1])
			}
		}
		d.useCodes(lengths[:288], lengths[288:])
	case 2: // RFC 1951 3.2.7
		literals := 257 + d.take(5)
		distances := 1 + d.take(5)
		d.readLengths(lengths[:literals+distances])
		d.useCodes(lengths[:literals], lengths[literals:][:distances])
	default:
		d.fail(errCode)
	}
}

func (d *deflate64) useCodes(literals, distances []uint8) {
	d.inBlock = d.literals.build(literals) && d.distances.build(distances)
	if !d.inBlock {
		d.fail(errCode)
	}
}

func (d *deflate64) readLengths(lengths []uint8) {
	order := [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	var codeLengths [len(order)]uint8
	for _, symbol := range order[:4+d.take(4)] {
		codeLengths[symbol] = uint8(d.take(3))
	}
	if !d.literals.build(codeLengths[:]) {
		d.fail(errCode)
	}
	for i := 0; i < len(lengths) && d.err == nil; {
		length := uint8(0)
		repeat := 0
		switch symbol := d.decode(&d.literals); {
		case symbol < 16:
			length = uint8(symbol)
			repeat = 1
		case symbol == 16 && i > 0:
			length = lengths[i-1]
			repeat = 3 + d.take(2)
		case symbol == 17:
			repeat = 3 + d.take(3)
		case symbol == 18:
			repeat = 11 + d.take(7)
		}
		if repeat == 0 || i+repeat > len(lengths) {
			d.fail(errCode)
			return
		}
		for range repeat {
			lengths[i] = length
			i++
		}
	}
}
