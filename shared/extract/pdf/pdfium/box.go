package pdfium

import "math"

// A Box is a rectangle in page space, where Y rises and the unit is a point.
//
// Products in this package are converted to float64 before they are added. That
// forbids a fused multiply-add, which only some processors have, and which
// would let the same page fall on either side of a threshold.
type Box struct{ Left, Bottom, Right, Top float64 }

// Width returns the box's width.
func (b Box) Width() float64 { return b.Right - b.Left }

// Height returns the box's height.
func (b Box) Height() float64 { return b.Top - b.Bottom }

// Area returns the box's area, which is 0 for an empty one.
func (b Box) Area() float64 { return float64(max(b.Width(), 0) * max(b.Height(), 0)) }

// Intersect returns the part that two boxes share. If they are apart, its width
// or its height is the negative of the distance between them.
func (b Box) Intersect(other Box) Box {
	return Box{max(b.Left, other.Left), max(b.Bottom, other.Bottom), min(b.Right, other.Right), min(b.Top, other.Top)}
}

// Union returns the smallest box that holds both.
func (b Box) Union(other Box) Box {
	return Box{min(b.Left, other.Left), min(b.Bottom, other.Bottom), max(b.Right, other.Right), max(b.Top, other.Top)}
}

// Inset returns the box without these shares of its width at each side, and of
// its height at the top and the bottom.
func (b Box) Inset(horizontal, vertical float64) Box {
	x := float64(horizontal * b.Width())
	y := float64(vertical * b.Height())
	return Box{b.Left + x, b.Bottom + y, b.Right - x, b.Top - y}
}

// HoldsCentreOf reports whether the centre of other lies in the box.
func (b Box) HoldsCentreOf(other Box) bool {
	x := (other.Left + other.Right) / 2
	y := (other.Bottom + other.Top) / 2
	return x >= b.Left && x <= b.Right && y >= b.Bottom && y <= b.Top
}

// A matrix is an affine transformation (ISO 32000-1, 8.3.3).
type matrix struct{ a, b, c, d, e, f float64 }

// matrixSlots returns the FS_MATRIX that PDFium last wrote to the slots.
func (in *instance) matrixSlots() matrix {
	return matrix{in.floatSlot(0), in.floatSlot(1), in.floatSlot(2), in.floatSlot(3), in.floatSlot(4), in.floatSlot(5)}
}

func (m matrix) point(x, y float64) (float64, float64) {
	return float64(m.a*x) + float64(m.c*y) + m.e, float64(m.b*x) + float64(m.d*y) + m.f
}

// box returns the bounds of a box that has been transformed.
func (m matrix) box(from Box) Box {
	corner := func(x, y float64) Box {
		x, y = m.point(x, y)
		return Box{x, y, x, y}
	}
	left := corner(from.Left, from.Bottom).Union(corner(from.Left, from.Top))
	right := corner(from.Right, from.Bottom).Union(corner(from.Right, from.Top))
	return left.Union(right)
}

// then returns the transformation that applies m and then outer.
func (m matrix) then(outer matrix) matrix {
	linear := matrix{a: outer.a, b: outer.b, c: outer.c, d: outer.d}
	var both matrix
	both.a, both.b = linear.point(m.a, m.b)
	both.c, both.d = linear.point(m.c, m.d)
	both.e, both.f = outer.point(m.e, m.f)
	return both
}

// magnification returns the factor by which the matrix multiplies areas.
func (m matrix) magnification() float64 { return math.Abs(float64(m.a*m.d) - float64(m.b*m.c)) }
