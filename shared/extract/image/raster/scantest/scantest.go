// Package scantest draws small scans for tests.
package scantest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"custody/shared/extract/pdf/pdftest"
)

// DPI is the resolution that the scans claim.
const DPI = 300

// Margin is the white around the text, in pixels.
const Margin = 40

// Draw returns lines of text in black on white, at 10 points.
func Draw(text string) *image.Gray {
	const leading = 56
	parsed, _ := opentype.Parse(goregular.TTF) // The font is known to be sound.
	face, _ := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 10, DPI: DPI})
	lines, width := strings.Split(text, "\n"), 300
	for _, line := range lines {
		width = max(width, font.MeasureString(face, line).Ceil())
	}
	scan := image.NewGray(image.Rect(0, 0, width+2*Margin, leading*len(lines)+2*Margin))
	for i := range scan.Pix {
		scan.Pix[i] = 0xff
	}
	for i, line := range lines {
		pen := font.Drawer{Dst: scan, Src: image.Black, Face: face, Dot: fixed.P(Margin, Margin+leading*i+leading*2/3)}
		pen.DrawString(line)
	}
	return scan
}

// Turn returns the scan turned clockwise by a multiple of 90 degrees.
func Turn(scan *image.Gray, degrees int) *image.Gray {
	for range degrees / 90 {
		size := scan.Rect.Size()
		turned := image.NewGray(image.Rect(0, 0, size.Y, size.X))
		for y := range size.Y {
			for x := range size.X {
				turned.SetGray(size.Y-1-y, x, scan.GrayAt(x, y))
			}
		}
		scan = turned
	}
	return scan
}

// PNG returns the picture as a PNG file.
func PNG(picture image.Image) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // It fails only for a picture with no size.
	return file.Bytes()
}

// TIFF returns an uncompressed TIFF file with a page for each scan.
func TIFF(scans ...*image.Gray) []byte {
	const long, rational = 4, 5
	order := binary.LittleEndian
	file := []byte("II*\x00\x00\x00\x00\x00")
	link := 4
	for _, scan := range scans {
		resolution := len(file)
		file = order.AppendUint32(order.AppendUint32(file, DPI), 1)
		pixels := len(file)
		file = append(file, scan.Pix...)
		order.PutUint32(file[link:], uint32(len(file)))
		// Size, depth, compression, photometric, the one strip, and resolution.
		entries := [][3]int{
			{256, long, scan.Rect.Dx()}, {257, long, scan.Rect.Dy()}, {258, long, 8}, {259, long, 1}, {262, long, 1},
			{273, long, pixels}, {279, long, len(scan.Pix)}, {282, rational, resolution}, {283, rational, resolution},
		}
		file = order.AppendUint16(file, uint16(len(entries)))
		for _, entry := range entries {
			file = order.AppendUint16(order.AppendUint16(file, uint16(entry[0])), uint16(entry[1]))
			file = order.AppendUint32(order.AppendUint32(file, 1), uint32(entry[2]))
		}
		link, file = len(file), order.AppendUint32(file, 0)
	}
	return file
}

// Page adds a page that shows the scan and is no larger, with further content on
// top. As a compressing scanner does, it deals the rows out among several
// stencils, none of which is legible alone.
func Page(b *pdftest.Builder, scan *image.Gray, layers int, content string) {
	size := scan.Rect.Size()
	width, height := float64(size.X)*72/DPI, float64(size.Y)*72/DPI
	stride, drawing := (size.X+7)/8, ""
	for layer := range layers {
		mask := bytes.Repeat([]byte{0xff}, stride*size.Y)
		for y := layer; y < size.Y; y += layers {
			for x := range size.X {
				if scan.GrayAt(x, y).Y < 128 {
					mask[y*stride+x/8] &^= 0x80 >> (x % 8)
				}
			}
		}
		drawing += fmt.Sprintf("q %f 0 0 %f 0 0 cm BI /W %d /H %d /IM true /F /AHx ID %x> EI Q\n", width, height, size.X, size.Y, mask)
	}
	b.Page(drawing+content, fmt.Sprintf("/CropBox[0 0 %f %f]", width, height))
}

// Place returns page content that shows the scan at DPI, from a point on the page.
func Place(scan *image.Gray, x, y float64) string {
	size := scan.Rect.Size()
	width, height := float64(size.X)*72/DPI, float64(size.Y)*72/DPI
	return fmt.Sprintf("q %f 0 0 %f %f %f cm BI /W %d /H %d /BPC 8 /CS /G /F /AHx ID %x> EI Q\n",
		width, height, x, y, size.X, size.Y, scan.Pix)
}
