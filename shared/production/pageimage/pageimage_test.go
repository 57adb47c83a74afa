package pageimage

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"testing"

	"golang.org/x/image/tiff"
	"pgregory.net/rapid"
)

func TestGroup4ReadsBackPixelForPixel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.OneOf(rapid.IntRange(360, 400), rapid.IntRange(2500, 6000)).Draw(t, "width")
		page := whitePage(image.Pt(width, 12))
		for range rapid.IntRange(0, 60).Draw(t, "marks") {
			corner := image.Pt(rapid.IntRange(-4, width).Draw(t, "x"), rapid.IntRange(0, 11).Draw(t, "y"))
			size := image.Pt(rapid.OneOf(rapid.IntRange(1, 5), rapid.IntRange(1, width)).Draw(t, "length"), rapid.IntRange(1, 3).Draw(t, "rows"))
			shade := image.NewUniform(color.Gray{rapid.SampledFrom([]uint8{0, 0, 255}).Draw(t, "shade")})
			draw.Draw(page, image.Rectangle{corner, corner.Add(size)}, shade, image.Point{}, draw.Src)
		}
		encoded, err := Encode(page, 72, TIFF)
		if err != nil {
			t.Fatal(err)
		}
		file, extension, err := encoded.File("Confidential", "ABC000001")
		if err != nil || extension != "tif" {
			t.Fatalf("got a %q, %v", extension, err)
		}
		decoded, err := tiff.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		pixels := decoded.(*image.Gray).Pix
		if !bytes.Equal(pixels[:len(page.Pix)], page.Pix) {
			t.Fatal("the page changed")
		}
		if !bytes.Contains(pixels[len(page.Pix):], []byte{0}) {
			t.Fatal("the margin is blank")
		}
	})
}

func TestJPEGWhereBlackAndWhiteWouldLoseSomething(t *testing.T) {
	for _, c := range []struct {
		name      string
		ink       color.Color
		extension string
	}{
		{name: "black print", ink: color.Black, extension: "tif"},
		{name: "pale grey print", ink: color.Gray{200}, extension: "jpg"},
		{name: "red print", ink: color.RGBA{200, 0, 0, 255}, extension: "jpg"},
	} {
		t.Run(c.name, func(t *testing.T) {
			page := image.NewRGBA(image.Rect(0, 0, 1500, 300))
			draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
			pen, err := newPen(11, 300)
			if err != nil {
				t.Fatal(err)
			}
			pen.Dst = page
			pen.Src = image.NewUniform(c.ink)
			pen.Dot.Y = 150 << 6
			pen.DrawString("Draft for discussion only")
			encoded, err := Encode(page, 300, TIFF)
			if err != nil {
				t.Fatal(err)
			}
			file, extension, err := encoded.File("", "ABC000001")
			if err != nil || extension != c.extension {
				t.Fatalf("got a %q, %v", extension, err)
			}
			if _, err := jpeg.Decode(bytes.NewReader(file)); extension == "jpg" && err != nil {
				t.Error(err)
			}
		})
	}
}
