package locate

import (
	"image"
	"testing"

	"custody/shared/extract/image/raster"
)

func TestEmptyBoxesAreToldFromLetters(t *testing.T) {
	for _, c := range []struct {
		name string
		// variety is by how many pixels the glyphs' widths differ.
		variety int
		want    bool
	}{
		{name: "one shape for every letter", variety: 1, want: true},
		{name: "a shape for each letter", variety: 6, want: false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var characters []raster.Character
			for i, r := range []rune("契約書を送付します") {
				glyph := image.Rect(0, 0, 40+i%(c.variety+1), 40)
				characters = append(characters, raster.Character{Rune: r, Box: glyph, Cell: image.Rect(0, 0, 50, 50)})
			}
			if got := HasEmptyBoxes(characters); got != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
