package decompress

import (
	"bufio"
	"io"
)

// The codes of APPNOTE 5.1.
const (
	shrinkControl   = 256
	shrinkFirstFree = 257
	shrinkMaxBits   = 13
)

type shrink struct {
	bitReader
	width, previous, nextFree int
	// A code stands for that of its prefix and one more byte.
	table [1 << shrinkMaxBits]struct {
		prefix uint16
		last   byte
		used   bool
	}
	// pending is the rest of the current string, backwards, and first its first byte.
	pending []byte
	first   byte
}

// Shrink decodes ZIP method 1, which has no end marker and so needs the size.
func Shrink(r io.Reader, size int64) io.Reader {
	return io.LimitReader(&shrink{bitReader: bitReader{source: bufio.NewReader(r)}, width: 9, previous: -1, nextFree: shrinkFirstFree}, size)
}

func (d *shrink) Read(p []byte) (n int, err error) {
	for n < len(p) && d.err == nil {
		if last := len(d.pending) - 1; last >= 0 {
			p[n] = d.pending[last]
			d.pending = d.pending[:last]
			n++
		} else if code := d.take(d.width); code == shrinkControl {
			d.control()
		} else {
			d.expand(code)
		}
	}
	return n, d.err
}

func (d *shrink) control() {
	const widen, clearLeaves = 1, 2
	switch action := d.take(d.width); {
	case action == widen && d.width < shrinkMaxBits:
		d.width++
	case action == clearLeaves:
		var isPrefix [len(d.table)]bool
		for _, entry := range d.table {
			isPrefix[entry.prefix] = isPrefix[entry.prefix] || entry.used
		}
		for code := range d.table {
			d.table[code].used = d.table[code].used && isPrefix[code]
		}
		d.nextFree = shrinkFirstFree
	default:
		d.fail(errCode)
	}
}

func (d *shrink) expand(code int) {
	for d.nextFree < len(d.table) && d.table[d.nextFree].used {
		d.nextFree++
	}
	// The new code is made first, since it may be the very one that was sent.
	grows := d.previous >= 0 && d.nextFree < len(d.table)
	if grows {
		entry := &d.table[d.nextFree]
		entry.prefix = uint16(d.previous)
		entry.last = d.first
		entry.used = true
	}
	d.previous = code
	for ; code > shrinkControl; code = int(d.table[code].prefix) {
		if !d.table[code].used || len(d.pending) == len(d.table) {
			d.fail(errCode)
			return
		}
		d.pending = append(d.pending, d.table[code].last)
	}
	d.first = byte(code)
	d.pending = append(d.pending, byte(code))
	if grows {
		d.table[d.nextFree].last = d.first
	}
}
