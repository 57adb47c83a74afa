package tesseract

import (
	"fmt"
	"image"

	"golang.org/x/image/draw"
)

func grey(picture image.Image) *image.Gray {
	if already, ok := picture.(*image.Gray); ok {
		return already
	}
	converted := image.NewGray(picture.Bounds())
	draw.Draw(converted, converted.Rect, picture, converted.Rect.Min, draw.Src)
	return converted
}

func enlarged(picture *image.Gray, scale int) *image.Gray {
	// The library is only quick when it draws on RGBA.
	large := image.NewRGBA(image.Rectangle{Max: picture.Rect.Size().Mul(scale)})
	draw.ApproxBiLinear.Scale(large, large.Rect, picture, picture.Rect, draw.Src, nil)
	shades := image.NewGray(large.Rect)
	for i := range shades.Pix {
		shades.Pix[i] = large.Pix[4*i]
	}
	return shades
}

// blank reports whether the picture is all of one shade.
func blank(picture *image.Gray) bool {
	for y := range picture.Rect.Dy() {
		for _, shade := range picture.Pix[y*picture.Stride:][:picture.Rect.Dx()] {
			if shade != picture.Pix[0] {
				return false
			}
		}
	}
	return true
}

// turnedPGM returns the picture, turned clockwise, as a binary PGM file.
func turnedPGM(picture *image.Gray, turn int) []byte {
	width, height, stride := picture.Rect.Dx(), picture.Rect.Dy(), picture.Stride
	// Where the new top left is in Pix, and the steps to its right and down.
	origin, right, down := 0, 1, stride
	switch turn {
	case 90:
		origin, right, down, width, height = (height-1)*stride, -stride, 1, height, width
	case 180:
		origin, right, down = (height-1)*stride+width-1, -1, -stride
	case 270:
		origin, right, down, width, height = width-1, stride, -1, height, width
	}
	const headerRoom = 32
	file := fmt.Appendf(make([]byte, 0, headerRoom+width*height), "P5\n%d %d\n255\n", width, height)
	for y := range height {
		row := origin + y*down
		if right == 1 {
			file = append(file, picture.Pix[row:][:width]...)
			continue
		}
		for x := range width {
			file = append(file, picture.Pix[row+x*right])
		}
	}
	return file
}

// turnBack maps a box in the turned picture to the original, whose size is given.
func turnBack(box image.Rectangle, turn int, size image.Point) image.Rectangle {
	width, height := size.X, size.Y
	switch turn {
	case 90:
		box = image.Rect(box.Min.Y, height-box.Min.X, box.Max.Y, height-box.Max.X)
	case 180:
		box = image.Rect(width-box.Min.X, height-box.Min.Y, width-box.Max.X, height-box.Max.Y)
	case 270:
		box = image.Rect(width-box.Min.Y, box.Min.X, width-box.Max.Y, box.Max.X)
	}
	return box
}
