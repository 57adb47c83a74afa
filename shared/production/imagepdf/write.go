// Package imagepdf builds a PDF from nothing but page images and the words read
// from them, and checks that a file is such a PDF and no more. The file has no
// date, id or metadata, so the same pages always give the same bytes.
package imagepdf

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/zlib"
)

// A Page is one page of the output.
type Page struct {
	// Image holds the pixels, unless it is nil. Then Encoded does.
	Image   *image.Gray
	Encoded Encoded
	DPI     int
	// Lines become invisible text, so that the page can be searched.
	Lines [][]Word
	// Note and Number are printed in a margin added below the image.
	Note, Number string
}

// Encoded is a page's pixels, compressed as the file holds them.
type Encoded struct {
	Size image.Point
	Data []byte
	// Colour is set for a JPEG. Otherwise Data is from EncodeGrey.
	Colour bool
}

// EncodeGrey compresses a page without loss, in 16 greys.
func EncodeGrey(page *image.Gray) Encoded {
	return Encoded{Size: page.Rect.Size(), Data: deflate(pack(page))}
}

// A Word is text and where it is in the image.
type Word struct {
	Text string
	Box  image.Rectangle
}

// The file's objects (ISO 32000-1, 7.5 and 7.7), for the Writer and for Check.
// Three come first, and then three for each page.
const (
	header        = "%PDF-1.5\n%\xe2\xe3\xcf\xd3\n"
	catalogObject = "<</Type/Catalog/Pages 2 0 R>>"
	fontObject    = "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>"
	pageObject    = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 %.2f %.2f]/Resources<</Font<</F 3 0 R>>/XObject<</I %d 0 R>>>>/Contents %d 0 R>>"
	imageObject   = "<</Type/XObject/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 4/Filter/FlateDecode/Length %d>>"
	jpegObject    = "<</Type/XObject/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode/Length %d>>"
	contentObject = "<</Filter/FlateDecode/Length %d>>"
	firstPage     = 4
	objectsAPage  = 3
)

func pagesObject(count, objectsAPage int) string {
	var kids strings.Builder
	for i := range count {
		fmt.Fprintf(&kids, "%d 0 R ", firstPage+objectsAPage*i)
	}
	return fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", count, kids.String())
}

func ending(offsets []int64, at int64) string {
	var b strings.Builder
	fmt.Fprintf(&b, "xref\n0 %d\n0000000000 65535 f \n", len(offsets)+1)
	for _, offset := range offsets {
		fmt.Fprintf(&b, "%010d 00000 n \n", offset)
	}
	fmt.Fprintf(&b, "trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", len(offsets)+1, at)
	return b.String()
}

// A Writer writes one file, a page at a time. Close reports any error.
type Writer struct {
	out     *bufio.Writer
	at      int64
	offsets []int64
}

// NewWriter begins a file that will have this many pages.
func NewWriter(to io.Writer, pages int) *Writer {
	w := &Writer{out: bufio.NewWriter(to)}
	w.begin(pages, objectsAPage)
	return w
}

func (w *Writer) begin(pages, objectsAPage int) {
	w.printf("%s", header)
	for _, body := range []string{catalogObject, pagesObject(pages, objectsAPage), fontObject} {
		w.object(body, nil)
	}
}

func (w *Writer) printf(format string, args ...any) {
	n, _ := fmt.Fprintf(w.out, format, args...)
	w.at += int64(n)
}

func (w *Writer) object(body string, stream []byte) {
	w.offsets = append(w.offsets, w.at)
	w.printf("%d 0 obj\n%s\n", len(w.offsets), body)
	if stream != nil {
		w.printf("stream\n%s\nendstream\n", stream)
	}
	w.printf("endobj\n")
}

// Add writes the next page.
func (w *Writer) Add(page Page) {
	pixels := page.Encoded
	if page.Image != nil {
		pixels = EncodeGrey(page.Image)
	}
	dictionary := imageObject
	if pixels.Colour {
		dictionary = jpegObject
	}
	number := len(w.offsets) + 1
	sheet := layOut(pixels.Size, page.DPI, page.Note, page.Number)
	content := deflate([]byte(sheet.visible + sheet.invisible(page.Lines)))
	w.object(fmt.Sprintf(pageObject, sheet.width, sheet.height, number+1, number+2), nil)
	w.object(fmt.Sprintf(dictionary, pixels.Size.X, pixels.Size.Y, len(pixels.Data)), pixels.Data)
	w.object(fmt.Sprintf(contentObject, len(content)), content)
}

// Close ends the file.
func (w *Writer) Close() error {
	w.printf("%s", ending(w.offsets, w.at))
	return w.out.Flush()
}

// pack keeps 16 greys. Two would erode faint print, and JPEG would blur a box's edge.
func pack(from *image.Gray) []byte {
	size := from.Rect.Size()
	stride := (size.X + 1) / 2
	packed := make([]byte, stride*size.Y)
	for y := range size.Y {
		row := packed[y*stride:]
		greys := from.Pix[y*from.Stride:][:size.X]
		at := 0
		// Most of a page is white, and sixteen white pixels can be done at once.
		for ; len(greys) >= 16; greys, at = greys[16:], at+8 {
			if binary.LittleEndian.Uint64(greys)&binary.LittleEndian.Uint64(greys[8:]) == math.MaxUint64 {
				binary.LittleEndian.PutUint64(row[at:], math.MaxUint64)
				continue
			}
			for i := range 8 {
				row[at+i] = greys[2*i]&0xf0 | greys[2*i+1]>>4
			}
		}
		for x, grey := range greys {
			row[at+x/2] |= grey & 0xf0 >> (x % 2 * 4)
		}
	}
	return packed
}

func deflate(data []byte) []byte {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	// A bytes.Buffer takes every write.
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}
