package locate

import (
	"image"
	"slices"
)

// blunt enlarges the box of some words so that its edges depend on the words
// beside it, or on a coarse grid, and as little as can be on the ink under it.
func (l *layer) blunt(box image.Rectangle, covered []piece) image.Rectangle {
	if box.Dx() < box.Dy() {
		return box
	}
	step, height := l.padding, box.Dy()-2*l.padding
	grid := 3 * step
	frame := image.Rect(box.Min.X/grid*grid, 0, (box.Max.X+grid-1)/grid*grid, 0)
	var beside image.Rectangle
	leftGap, rightGap := height, height
	for _, word := range l.pieces {
		other := word.box
		if 2*other.Intersect(image.Rect(other.Min.X, box.Min.Y, other.Max.X, box.Max.Y)).Dy() <= other.Dy() || slices.Contains(covered, word) {
			continue
		}
		switch {
		case other.Min.X < box.Min.X && box.Min.X-other.Max.X < leftGap:
			leftGap, frame.Min.X = box.Min.X-other.Max.X, min(box.Min.X, other.Max.X+step/2)
		case other.Max.X > box.Max.X && other.Min.X-box.Max.X < rightGap:
			rightGap, frame.Max.X = other.Min.X-box.Max.X, max(box.Max.X, other.Min.X-step/2)
		default:
			continue
		}
		if other.Dy() < 2*height {
			beside = beside.Union(other)
		}
	}
	if beside.Empty() {
		frame.Min.Y, frame.Max.Y = box.Min.Y/step*step, box.Min.Y/step*step
	} else {
		// Round letters overshoot flat ones by a pixel or two.
		frame.Min.Y, frame.Max.Y = beside.Min.Y-step-step/3, beside.Max.Y+step+step/3
	}
	for frame.Min.Y > box.Min.Y {
		frame.Min.Y -= step
	}
	for frame.Max.Y < box.Max.Y {
		frame.Max.Y += step
	}
	return frame.Union(box)
}
