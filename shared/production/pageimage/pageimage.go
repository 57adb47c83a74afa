// Package pageimage compresses a drawn page for a production, and later stamps it.
// The two steps are apart because a page's Bates number is not known until every
// document before it has been drawn.
package pageimage

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/draw"
	"image/jpeg"
	"math"
	"slices"

	"custody/shared/production/imagepdf"
)

// A Format is the kind of images that a production has.
type Format string

// The formats.
const (
	// PDF is one searchable PDF for each document.
	PDF Format = "pdf"
	// TIFF is one file for each page: Group 4, or JPEG where black and white would lose something.
	TIFF Format = "tiff"
)

// A Page is a compressed page that has no stamp yet.
type Page struct {
	Size image.Point
	DPI  int
	// Data is a JPEG if JPEG is set. Otherwise it is imagepdf's greys for the format
	// PDF, and for TIFF the whole bytes of Group 4 rows, with the last few bits in Tail.
	Data       []byte
	JPEG       bool
	Tail       uint64
	TailLength int
	// Lines are the words of a PDF's invisible text.
	Lines [][]imagepdf.Word
}

const jpegQuality = 85

// Encode compresses an *image.Gray or an *image.RGBA.
func Encode(pixels image.Image, dpi int, format Format) (*Page, error) {
	if colour, ok := pixels.(*image.RGBA); ok && !HasColour(colour) {
		grey := image.NewGray(colour.Rect)
		draw.Draw(grey, grey.Rect, colour, image.Point{}, draw.Src)
		pixels = grey
	}
	if format == TIFF {
		pixels = widened(pixels, narrowestInches*dpi)
	}
	page := &Page{Size: pixels.Bounds().Size(), DPI: dpi}
	grey, isGrey := pixels.(*image.Gray)
	switch {
	case isGrey && format == PDF:
		page.Data = imagepdf.EncodeGrey(grey).Data
	case isGrey && !hasShades(grey):
		var coder group4
		coder.rows(grey)
		page.Data = coder.data
		page.Tail, page.TailLength = coder.pending.bits, coder.pending.length
	default:
		var file bytes.Buffer
		if err := jpeg.Encode(&file, pixels, &jpeg.Options{Quality: jpegQuality}); err != nil {
			return nil, err
		}
		page.Data, page.JPEG = file.Bytes(), true
	}
	return page, nil
}

// HasColour reports whether a page has as much colour as one coloured word.
func HasColour(page *image.RGBA) bool {
	// A scan's white paper differs by less than this between its channels.
	const leastChroma, leastShare = 24, 20_000
	needed := 1 + page.Rect.Dx()*page.Rect.Dy()/leastShare
	for pixel := range slices.Chunk(page.Pix, 4) {
		if max(pixel[0], pixel[1], pixel[2])-min(pixel[0], pixel[1], pixel[2]) >= leastChroma {
			needed--
		}
		if needed == 0 {
			return true
		}
	}
	return false
}

// hasShades reports whether a page has areas of grey, such as a photograph, pale
// print or a shaded cell. The grey at the edges of black letters is too thin to count.
func hasShades(page *image.Gray) bool {
	const darkest, lightest, enough = 80, 235, 60
	shade := func(grey byte) bool { return grey >= darkest && grey <= lightest }
	size := page.Rect.Size()
	found := 0
	for y := 0; y+1 < size.Y && found < enough; y += 2 {
		row := page.Pix[y*page.Stride:][:size.X]
		below := page.Pix[(y+1)*page.Stride:][:size.X]
		for x := 0; x+8 < size.X; x += 2 {
			if binary.LittleEndian.Uint64(row[x:]) == math.MaxUint64 {
				x += 6
				continue
			}
			// An edge goes from dark to light within two pixels, and a shade stays even.
			corners := [4]byte{row[x], row[x+1], below[x], below[x+1]}
			if shade(corners[0]) && shade(corners[3]) && slices.Max(corners[:])-slices.Min(corners[:]) < 16 {
				found++
			}
		}
	}
	return found >= enough
}

// widened returns the page on white paper that is at least width pixels wide.
func widened(page image.Image, width int) image.Image {
	if page.Bounds().Dx() >= width {
		return page
	}
	return onPaper(page, image.Pt(width, page.Bounds().Dy()))
}

// onPaper returns a white image with the page at its top left.
func onPaper(page image.Image, size image.Point) draw.Image {
	var paper draw.Image = image.NewRGBA(image.Rectangle{Max: size})
	if grey, ok := page.(*image.Gray); ok {
		sheet := whitePage(size)
		for y := range grey.Rect.Dy() {
			copy(sheet.Pix[y*sheet.Stride:], grey.Pix[y*grey.Stride:][:grey.Rect.Dx()])
		}
		return sheet
	}
	draw.Draw(paper, paper.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(paper, page.Bounds(), page, image.Point{}, draw.Src)
	return paper
}

func whitePage(size image.Point) *image.Gray {
	return &image.Gray{Pix: bytes.Repeat([]byte{0xff}, size.X*size.Y), Stride: size.X, Rect: image.Rectangle{Max: size}}
}

// InPDF returns a page of the format PDF with its stamp.
func (p *Page) InPDF(note, number string) imagepdf.Page {
	return imagepdf.Page{
		Encoded: imagepdf.Encoded{Size: p.Size, Data: p.Data, Colour: p.JPEG},
		DPI:     p.DPI, Lines: p.Lines, Note: note, Number: number,
	}
}

// File returns a page of the format TIFF as a file, with its stamp in an added margin.
func (p *Page) File(note, number string) (file []byte, extension string, err error) {
	margin, err := drawMargin(p.Size.X, p.DPI, note, number)
	if err != nil {
		return nil, "", err
	}
	size := image.Pt(p.Size.X, p.Size.Y+margin.Rect.Dy())
	if !p.JPEG {
		coder := group4{data: slices.Clone(p.Data), pending: code{p.Tail, p.TailLength}}
		coder.rows(margin)
		// The page and the margin each end with an added white row.
		return tiffFile(coder.finish(), size.Add(image.Pt(0, 2)), p.DPI), "tif", nil
	}
	body, err := jpeg.Decode(bytes.NewReader(p.Data))
	if err != nil {
		return nil, "", err
	}
	sheet := onPaper(body, size)
	draw.Draw(sheet, margin.Rect.Add(image.Pt(0, p.Size.Y)), margin, image.Point{}, draw.Src)
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, sheet, &jpeg.Options{Quality: jpegQuality}); err != nil {
		return nil, "", err
	}
	return withDensity(encoded.Bytes(), p.DPI), "jpg", nil
}

// withDensity adds the JFIF segment that gives a JPEG's resolution, which Go's encoder leaves out.
func withDensity(file []byte, dpi int) []byte {
	const startOfImage, versionAndInches = 2, "\xff\xe0\x00\x10JFIF\x00\x01\x02\x01"
	segment := []byte(versionAndInches)
	segment = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(segment, uint16(dpi)), uint16(dpi))
	const noThumbnail = "\x00\x00"
	return slices.Insert(file, startOfImage, append(segment, noThumbnail...)...)
}
