package locate

import (
	"image"
	"image/draw"
)

// contrast is the least difference in grey that counts as ink. It is under the
// faintest legible print, and over the grain of paper.
const contrast = 48

// A patch is part of a page, with the shade of its paper, which may be dark.
type patch struct {
	*image.Gray
	paper int
}

func patchOf(page *image.Gray, r image.Rectangle) patch {
	p := patch{Gray: page.SubImage(r).(*image.Gray)}
	var counts [256]int
	for y := range p.Rect.Dy() {
		for _, grey := range p.Pix[y*p.Stride:][:p.Rect.Dx()] {
			counts[grey]++
		}
	}
	for below := counts[0]; 2*below < p.Rect.Dx()*p.Rect.Dy(); below += counts[p.paper] {
		p.paper++
	}
	return p
}

func (p patch) ink(x, y int) bool {
	difference := int(p.Pix[p.PixOffset(x, y)]) - p.paper
	return difference >= contrast || difference <= -contrast
}

// inked returns the bounds of the ink within r, and how many pixels it has.
func (p patch) inked(r image.Rectangle) (bounds image.Rectangle, count int) {
	r = r.Intersect(p.Rect)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			if p.ink(x, y) {
				bounds, count = bounds.Union(image.Rect(x, y, x+1, y+1)), count+1
			}
		}
	}
	return bounds, count
}

// blank reports whether r is bare paper. Under an earlier black box it is not.
func blank(page *image.Gray, r image.Rectangle) bool {
	p := patchOf(page, r)
	_, count := p.inked(r)
	return count == 0 && (p.Rect.Empty() || p.paper >= contrast)
}

// fits reports whether ink reaches each side of a glyph's box, as it does when
// the glyph itself was drawn and seldom does for the text layer of a scan.
func fits(page *image.Gray, glyph, cell image.Rectangle) bool {
	slack := max(2, cell.Dy()/16)
	bounds, count := patchOf(page, cell.Union(glyph).Inset(-2)).inked(glyph.Inset(-1))
	return count > 0 && glyph.In(bounds.Inset(-slack))
}

// widen moves a box's left and right sides out of any letter that they cut.
func widen(page *image.Gray, box image.Rectangle) image.Rectangle {
	reach := box.Dy() / 2
	p := patchOf(page, box.Inset(-reach))
	cuts := func(x int) bool {
		// A thin stroke may be an underline.
		_, count := p.inked(image.Rect(x, box.Min.Y, x+1, box.Max.Y))
		return count > box.Dy()/6
	}
	for limit := box.Min.X - reach; box.Min.X > limit && cuts(box.Min.X-1); {
		box.Min.X--
	}
	for limit := box.Max.X + reach; box.Max.X < limit && cuts(box.Max.X); {
		box.Max.X++
	}
	return box
}

// Fill overwrites boxes with one shade.
func Fill(page *image.Gray, boxes []image.Rectangle, shade *image.Uniform) {
	for _, box := range boxes {
		draw.Draw(page, box, shade, image.Point{}, draw.Src)
	}
}

// unread returns the areas that look like writing and lie outside every word.
// Writing has edges in both directions, which rules and fills do not.
func unread(page *image.Gray, dpi int, words []image.Rectangle) (areas []image.Rectangle) {
	// A tile is about a third of a line high, and a short word covers a dozen.
	const leastTiles = 12
	side := max(4, dpi/19)
	grid := image.Rect(0, 0, page.Rect.Dx()/side, page.Rect.Dy()/side)
	busy := image.NewGray(grid)
	for y := range grid.Dy() {
		for x := range grid.Dx() {
			if across, down := edges(page, image.Pt(x, y).Mul(side), side); min(across, down) >= side/2 {
				busy.Pix[busy.PixOffset(x, y)] = 1
			}
		}
	}
	for _, word := range words {
		Fill(busy, []image.Rectangle{{word.Min.Div(side), word.Max.Div(side).Add(image.Pt(1, 1))}}, image.Black)
	}
	for at := range busy.Pix {
		if bounds, tiles := takeCluster(busy, image.Pt(at%grid.Dx(), at/grid.Dx())); tiles >= leastTiles && !isRule(bounds, tiles) {
			areas = append(areas, image.Rectangle{bounds.Min.Mul(side), bounds.Max.Mul(side)})
		}
	}
	return areas
}

// isRule reports whether a cluster is a long line with no gap, and too low for
// writing. A grey or dotted rule has edges both ways once it is scanned.
func isRule(bounds image.Rectangle, tiles int) bool {
	const twoInches = 38
	return bounds.Dy() == 1 && tiles == bounds.Dx() && tiles >= twoInches
}

// edges counts the changes between light and dark in a tile.
func edges(page *image.Gray, corner image.Point, side int) (across, down int) {
	row := func(y int) []byte { return page.Pix[page.PixOffset(corner.X, corner.Y+y):][:side] }
	darkest, lightest := 255, 0
	for y := range side {
		for _, grey := range row(y) {
			darkest, lightest = min(darkest, int(grey)), max(lightest, int(grey))
		}
	}
	if lightest-darkest < contrast {
		return 0, 0
	}
	middle := byte((darkest + lightest) / 2)
	for y := range side {
		here, above := row(y), row(max(0, y-1))
		for x := range here {
			if here[x] > middle != (here[max(0, x-1)] > middle) {
				across++
			}
			if here[x] > middle != (above[x] > middle) {
				down++
			}
		}
	}
	return across, down
}

// takeCluster clears the busy tiles that touch start, or lie a letter's gap beside.
func takeCluster(busy *image.Gray, start image.Point) (bounds image.Rectangle, tiles int) {
	for todo := []image.Point{start}; len(todo) > 0; {
		at := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if busy.GrayAt(at.X, at.Y).Y == 0 {
			continue
		}
		busy.Pix[busy.PixOffset(at.X, at.Y)] = 0
		bounds, tiles = bounds.Union(image.Rectangle{at, at.Add(image.Pt(1, 1))}), tiles+1
		for dy := -1; dy <= 1; dy++ {
			for dx := -2; dx <= 2; dx++ {
				todo = append(todo, at.Add(image.Pt(dx, dy)))
			}
		}
	}
	return bounds, tiles
}
