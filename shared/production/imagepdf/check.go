package imagepdf

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"fmt"
	"image"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// ErrWrong is the kind of error that Check has for the file, as opposed to for reading it.
var ErrWrong = errors.New("the output failed its check")

// Expected is what one page should be.
type Expected struct {
	Size         image.Point
	DPI          int
	Note, Number string
	// Solid must be black to the last pixel.
	Solid []image.Rectangle
}

// maxContent bounds one page's text and operators.
const maxContent = 64 << 20

// Check reads a file from its first byte to its last, and fails unless it holds
// the expected pages and nothing else. It gives each page's text to text, whose
// error ends the check.
func Check(r io.Reader, pages []Expected, text func(page int, text string) error) error {
	return check(r, pages, func(page int, _ []byte, read string) error { return text(page, read) })
}

// Images is Check, but gives visit each page's pixels.
func Images(r io.Reader, pages []Expected, visit func(page int, pixels *image.Gray) error) error {
	return check(r, pages, func(page int, packed []byte, _ string) error {
		pixels := image.NewGray(image.Rectangle{Max: pages[page].Size})
		stride := (pixels.Stride + 1) / 2
		for y := range pixels.Rect.Dy() {
			for x := range pixels.Stride {
				pixels.Pix[y*pixels.Stride+x] = packed[y*stride+x/2] << (x % 2 * 4) >> 4 * 0x11
			}
		}
		return visit(page, pixels)
	})
}

func check(r io.Reader, pages []Expected, visit func(page int, packed []byte, text string) error) error {
	c := &checker{in: bufio.NewReader(r)}
	c.expect(header, "the header")
	c.object(catalogObject, "the catalog")
	c.object(pagesObject(len(pages), objectsAPage), "the list of pages")
	c.object(fontObject, "the font")
	for i, page := range pages {
		packed, read := c.page(i+1, page)
		if c.err == nil {
			c.err = visit(i, packed, read)
		}
	}
	c.expect(ending(c.offsets, c.at), "the cross-reference table")
	if c.err != nil {
		return c.err
	}
	if _, err := c.in.ReadByte(); err == nil {
		c.wrong("something follows its end")
	} else if err != io.EOF {
		return err
	}
	return c.err
}

// A checker does nothing more once it has an error.
type checker struct {
	in      *bufio.Reader
	at      int64
	offsets []int64
	err     error
}

func (c *checker) wrong(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("%w: %s", ErrWrong, fmt.Sprintf(format, args...))
	}
}

func (c *checker) read(size int64) (data []byte) {
	if c.err == nil {
		data, c.err = io.ReadAll(io.LimitReader(c.in, size))
		c.at += int64(len(data))
	}
	return data
}

func (c *checker) expect(want, what string) {
	if string(c.read(int64(len(want)))) != want {
		c.wrong("%s is not as expected", what)
	}
}

func (c *checker) begin(body, what string) {
	c.offsets = append(c.offsets, c.at)
	c.expect(fmt.Sprintf("%d 0 obj\n%s", len(c.offsets), body), what)
}

func (c *checker) object(body, what string) { c.begin(body+"\nendobj\n", what) }

// stream returns the inflated data of an object whose dictionary ends with its
// length. Empty is that dictionary for a length of 0.
func (c *checker) stream(empty string, limit int, what string) []byte {
	c.begin(strings.TrimSuffix(empty, "0>>"), what)
	ahead, _ := c.in.Peek(12)
	digits, _, _ := strings.Cut(string(ahead), ">")
	length, _ := strconv.ParseInt(digits, 10, 64)
	c.expect(fmt.Sprintf("%d>>\nstream\n", length), what)
	packed := bytes.NewReader(c.read(min(length, 2*int64(limit)+1024)))
	c.expect("\nendstream\nendobj\n", what)
	inflated, err := zlib.NewReader(packed)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(inflated, int64(limit)+1))
	}
	if err != nil || packed.Len() > 0 || len(data) > limit {
		c.wrong("%s is damaged, or holds more than it should", what)
	}
	return data
}

func (c *checker) page(number int, want Expected) (pixels []byte, text string) {
	name := func(part string) string { return fmt.Sprintf("the %s of page %d", part, number) }
	sheet, object := layOut(want.Size, want.DPI, want.Note, want.Number), len(c.offsets)+1
	c.object(fmt.Sprintf(pageObject, sheet.width, sheet.height, object+1, object+2), name("dictionary"))

	stride := (want.Size.X + 1) / 2
	pixels = c.stream(fmt.Sprintf(imageObject, want.Size.X, want.Size.Y, 0), stride*want.Size.Y, name("image"))
	if len(pixels) != stride*want.Size.Y {
		c.wrong("%s is incomplete", name("image"))
		return nil, ""
	}
	for _, box := range want.Solid {
		if box.Empty() || !box.In(image.Rectangle{Max: want.Size}) || !solid(pixels, stride, box) {
			c.wrong("a box on page %d is not solid", number)
		}
	}

	content := c.stream(fmt.Sprintf(contentObject, 0), maxContent, name("content"))
	layer, stamped := strings.CutPrefix(string(content), sheet.visible)
	if !stamped {
		c.wrong("%s is not as expected", name("margin"))
	}
	text, plain := readLayer(layer)
	if !plain {
		c.wrong("%s is more than invisible words", name("content"))
	}
	return pixels, text
}

func solid(pixels []byte, stride int, box image.Rectangle) bool {
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			if pixels[y*stride+x/2]<<(x%2*4)&0xf0 != 0 {
				return false
			}
		}
	}
	return true
}

var wordOperators = regexp.MustCompile(`^/F [\d.]+ Tf [\d.]+ Tz 1 0 0 1 [\d.]+ [\d.]+ Tm ` +
	`((?:/Span<</ActualText<feff([0-9a-f]+)>>> BDC )?<([0-9a-f]+)> Tj(?: EMC)?)\n$`)

// readLayer returns the invisible text, with a line feed after each line.
func readLayer(content string) (string, bool) {
	var text []byte
	inLine := false
	for operators := range strings.Lines(content) {
		switch {
		case operators == beginLine && !inLine:
			inLine = true
		case operators == endLine && inLine:
			text, inLine = append(bytes.TrimSuffix(text, []byte(" ")), '\n'), false
		default:
			parts := wordOperators.FindStringSubmatch(operators)
			if parts == nil || !inLine {
				return "", false
			}
			codes, decoder := parts[3], charmap.Windows1252.NewDecoder()
			if parts[2] != "" {
				codes, decoder = parts[2], unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
			}
			// Whatever these get wrong fails the comparison.
			word, _ := hex.DecodeString(codes)
			word, _ = decoder.Bytes(word)
			if show(string(word)) != parts[1] {
				return "", false
			}
			text = append(text, word...)
		}
	}
	return string(text), !inLine
}
