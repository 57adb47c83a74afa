package tnef

import (
	"encoding/binary"
	"errors"
	"io"

	"custody/shared/extract/mail/mapi"
	"custody/shared/internal/bufpool"
)

// A cursor reads one stretch of the file in order. After its first error it
// gives zeros, so a caller checks err once it has read a whole structure.
type cursor struct {
	*window
	at, end int64
	err     error
}

// A window holds the bytes last read, as most reads are of a few neighbouring bytes.
type window struct {
	file  io.ReaderAt
	size  int64
	start int64
	data  []byte
}

const windowSize = 4 << 10

func (c *cursor) left() int64 { return c.end - c.at }

// take returns the next size bytes as a stretch of their own, or as many as there are.
func (c *cursor) take(size int64) cursor {
	part := cursor{window: c.window, at: c.at, end: c.at + min(size, c.left())}
	if size > c.left() && c.err == nil {
		c.err = errors.New("it is cut short")
	}
	c.at = part.end
	return part
}

// bytes returns the next size bytes, which must be no more than windowSize. They stay valid.
func (c *cursor) bytes(size int) []byte {
	part := c.take(int64(size))
	if w := c.window; c.err == nil && (part.at < w.start || part.end > w.start+int64(len(w.data))) {
		data := make([]byte, min(windowSize, w.size-part.at))
		if n, err := w.file.ReadAt(data, part.at); n < len(data) {
			c.err = err
		} else {
			w.start = part.at
			w.data = data
		}
	}
	if c.err != nil {
		return make([]byte, size)
	}
	return c.data[part.at-c.start:][:size:size]
}

// peek returns the start of what is left.
func (c *cursor) peek(limit int) []byte {
	ahead := *c
	return ahead.bytes(int(min(int64(limit), c.left())))
}

func (c *cursor) u16() uint16 { return binary.LittleEndian.Uint16(c.bytes(2)) }
func (c *cursor) u32() uint32 { return binary.LittleEndian.Uint32(c.bytes(4)) }

// align skips what pads a value of this size to four bytes. The last value may lack it.
func (c *cursor) align(size int64) { c.take(min(-size&3, c.left())) }

// source streams what is left, and then returns damage.
func (c *cursor) source(damage error) mapi.Source {
	file := c.file
	at := c.at
	size := c.left()
	return func(w io.Writer) error {
		if _, err := bufpool.Copy(w, io.NewSectionReader(file, at, size)); err != nil {
			return err
		}
		return damage
	}
}
