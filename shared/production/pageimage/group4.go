package pageimage

import (
	"encoding/binary"
	"image"
	"math"
)

// threshold is the grey under which a pixel is black. It is above the middle so
// that thin strokes survive.
const threshold = 160

// A group4 writes rows as ITU-T T.6 does. Go's image libraries can only read that.
type group4 struct {
	data []byte
	// The last bits written are not yet a whole byte.
	pending code
}

func (g *group4) put(c code) {
	g.pending = code{g.pending.bits<<c.length | c.bits, g.pending.length + c.length}
	for g.pending.length >= 8 {
		g.pending.length -= 8
		g.data = append(g.data, byte(g.pending.bits>>g.pending.length))
	}
}

// rows adds an image, after a row that is all white. It adds a white row of its own
// at the end, so that another image of the same width can follow.
func (g *group4) rows(page *image.Gray) {
	size := page.Rect.Size()
	var above, row []int
	above = changes(above, nil, size.X)
	for y := range size.Y {
		row = changes(row[:0], page.Pix[y*page.Stride:][:size.X], size.X)
		g.row(above, row, size.X)
		above, row = row, above
	}
	g.row(above, changes(nil, nil, size.X), size.X)
}

// changes appends the position of each pixel whose colour differs from the one before,
// starting from white. Four more at the row's end spare the coder any bounds.
func changes(at []int, greys []byte, width int) []int {
	black := false
	for x := 0; x < len(greys); x++ {
		for !black && x+8 < len(greys) && binary.LittleEndian.Uint64(greys[x:]) == math.MaxUint64 {
			x += 8
		}
		if greys[x] < threshold != black {
			black = !black
			at = append(at, x)
		}
	}
	return append(at, width, width, width, width)
}

// row codes one row's changes against those of the row above. The names a0 to b2
// are the changing elements of T.6, 2.2.2.
func (g *group4) row(above, row []int, width int) {
	pass := code{0b0001, 4}
	horizontal := code{0b001, 3}
	// These are for a1 from three pixels left of b1 to three right of it.
	vertical := [...]code{{0b0000010, 7}, {0b000010, 6}, {0b010, 3}, {0b1, 1}, {0b011, 3}, {0b000011, 6}, {0b0000011, 7}}

	// A change at an even index is from white to black, so a%2 is the colour at a0.
	a, b := 0, 0
	for a0 := -1; a0 < width; {
		b = max(0, b-2)
		if b%2 != a%2 {
			b++
		}
		for above[b] <= a0 {
			b += 2
		}
		a1, b1, b2 := row[a], above[b], above[b+1]
		switch {
		case b2 < a1:
			g.put(pass)
			a0 = b2
		case a1-b1 >= -3 && a1-b1 <= 3:
			g.put(vertical[a1-b1+3])
			a0 = a1
			a++
		default:
			g.put(horizontal)
			g.run(a%2, a1-max(a0, 0))
			g.run(1-a%2, row[a+1]-a1)
			a0 = row[a+1]
			a += 2
		}
	}
}

func (g *group4) run(colour, length int) {
	const step, longest = 64, 2560
	table := runTables()[colour]
	for length >= step {
		part := min(length, longest) / step
		g.put(table.makeUp[part-1])
		length -= part * step
	}
	g.put(table.terminating[length])
}

// finish adds the end-of-facsimile block of T.6, 2.4.1.1, and fills the last byte.
func (g *group4) finish() []byte {
	g.put(code{0x001001, 24})
	g.put(code{0, (8 - g.pending.length) % 8})
	return g.data
}

// tiffFile wraps Group 4 data as a TIFF 6.0 file of one page and one strip.
func tiffFile(data []byte, size image.Point, dpi int) []byte {
	const (
		short, long, rational    = 3, 4, 5
		resolutionAt, dataAt     = 8, 16
		t6, whiteIsZero, perInch = 4, 0, 2
	)
	padded := len(data) + len(data)%2
	order := binary.LittleEndian
	file := order.AppendUint32([]byte("II*\x00"), uint32(dataAt+padded))
	file = order.AppendUint32(order.AppendUint32(file, uint32(dpi)), 1)
	file = append(append(file, data...), make([]byte, padded-len(data))...)
	fields := []struct {
		tag, kind uint16
		value     int
	}{
		{256, long, size.X},           // ImageWidth
		{257, long, size.Y},           // ImageLength
		{258, short, 1},               // BitsPerSample
		{259, short, t6},              // Compression
		{262, short, whiteIsZero},     // PhotometricInterpretation
		{273, long, dataAt},           // StripOffsets
		{277, short, 1},               // SamplesPerPixel
		{278, long, size.Y},           // RowsPerStrip
		{279, long, len(data)},        // StripByteCounts
		{282, rational, resolutionAt}, // XResolution
		{283, rational, resolutionAt}, // YResolution
		{296, short, perInch},         // ResolutionUnit
	}
	file = order.AppendUint16(file, uint16(len(fields)))
	for _, f := range fields {
		file = order.AppendUint16(order.AppendUint16(file, f.tag), f.kind)
		file = order.AppendUint32(order.AppendUint32(file, 1), uint32(f.value))
	}
	return order.AppendUint32(file, 0)
}
