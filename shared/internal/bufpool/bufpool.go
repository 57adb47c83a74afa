// Package bufpool recycles the byte slices that carry items' contents, which
// would otherwise be most of what the collector has to do.
package bufpool

import (
	"io"
	"math/bits"
	"sync"
)

// Max is the largest capacity that is recycled.
const Max = least << (2 * (classes - 1))

// Each class has four times the capacity of the one before.
const (
	least   = 4 << 10
	classes = 4
)

var pools [classes]sync.Pool

func class(size int) int { return (bits.Len(uint(max(size, 1)-1)/least) + 1) / 2 }

// Get returns size bytes, which may hold anything.
func Get(size int) []byte {
	if size > Max {
		return make([]byte, size)
	}
	c := class(size)
	if kept, ok := pools[c].Get().(*[]byte); ok {
		return (*kept)[:size]
	}
	return make([]byte, size, least<<(2*c))
}

// Put gives back what Get returned, or nil. Nothing may use it afterwards.
func Put(data []byte) {
	if c := class(cap(data)); c < classes && cap(data) == least<<(2*c) {
		pools[c].Put(&data)
	}
}

// Copy is io.Copy with a recycled buffer, which matters over a million small children.
func Copy(w io.Writer, r io.Reader) (int64, error) {
	buffer := Get(Max)
	defer Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buffer)
}
