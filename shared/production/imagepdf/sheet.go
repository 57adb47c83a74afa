package imagepdf

import (
	"fmt"
	"image"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// The margin's measures, in points, on a sheet at least fullWidth wide.
const (
	noteSize, numberSize, gutter = 8.0, 10.0, 12.0
	fullWidth                    = 288.0
	// advance is the width of each of Courier's characters, for a size of 1.
	advance = 0.6
)

// A sheet is a page's image with its margin. Its measures are in points.
type sheet struct {
	width, height, perPixel float64
	// visible is the content that draws the image and the margin.
	visible string
}

func layOut(size image.Point, dpi int, note, number string) sheet {
	s := sheet{perPixel: 72 / float64(dpi)}
	// Each product is converted before it is added to, here and below. Otherwise
	// arm64 would fuse the two steps, and might round to other digits than amd64.
	width := float64(float64(size.X) * s.perPixel)
	height := float64(float64(size.Y) * s.perPixel)
	// A small picture gets a sheet wide enough for its number.
	s.width = max(width, fullWidth)
	lines := wrap(note, int((s.width-2*gutter)/(noteSize*advance)))
	margin := 2*gutter + numberSize + float64(float64(len(lines))*(noteSize+2))
	s.height = height + margin

	var b strings.Builder
	fmt.Fprintf(&b, "q %.2f 0 0 %.2f 0 %.2f cm /I Do Q\n", width, height, margin)
	print := func(text string, size, x, y float64) {
		fmt.Fprintf(&b, "BT /F %.0f Tf %.2f %.2f Td %s ET\n", size, x, y, show(text))
	}
	for i, line := range lines {
		print(line, noteSize, gutter, margin-gutter/2-float64(float64(i+1)*(noteSize+2)))
	}
	print(number, numberSize, s.width-gutter-float64(float64(len(number))*numberSize*advance), gutter)
	s.visible = b.String()
	return s
}

func wrap(text string, columns int) (lines []string) {
	for rest := []rune(text); len(rest) > 0; {
		end := min(len(rest), columns)
		for at := end; end < len(rest) && at > 0; at-- {
			if rest[at] == ' ' {
				end = at
				break
			}
		}
		lines = append(lines, strings.TrimRight(string(rest[:end]), " "))
		rest = rest[end:]
		for len(rest) > 0 && rest[0] == ' ' {
			rest = rest[1:]
		}
	}
	return lines
}

// The operators of the invisible text: one line of content for each.
const (
	beginLine = "BT 3 Tr\n"
	endLine   = "ET\n"
)

func (s sheet) invisible(lines [][]Word) string {
	var b strings.Builder
	for _, line := range lines {
		var all image.Rectangle
		for _, word := range line {
			all = all.Union(word.Box)
		}
		// With one size and baseline, a reader keeps the words together.
		size := max(1, float64(all.Dy())*s.perPixel*0.9)
		y := s.height - float64(float64(all.Max.Y)*s.perPixel) + size/5
		b.WriteString(beginLine)
		for _, word := range line {
			stretch := 100 * float64(word.Box.Dx()) * s.perPixel / (float64(len([]rune(word.Text))) * size * advance)
			fmt.Fprintf(&b, "/F %.2f Tf %.2f Tz 1 0 0 1 %.2f %.2f Tm %s\n",
				size, stretch, float64(word.Box.Min.X)*s.perPixel, y, show(word.Text+" "))
		}
		b.WriteString(endLine)
	}
	return b.String()
}

// show returns the operators that show text. What Courier lacks is shown as a
// question mark, and given to text extraction as ActualText (ISO 32000-1, 14.9.4).
func show(text string) string {
	var codes []byte
	exact := true
	for _, r := range text {
		code, ok := charmap.Windows1252.EncodeRune(r)
		if !ok {
			code, exact = '?', false
		}
		codes = append(codes, code)
	}
	if exact {
		return fmt.Sprintf("<%x> Tj", codes)
	}
	var units []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		units = append(units, byte(unit>>8), byte(unit))
	}
	return fmt.Sprintf("/Span<</ActualText<feff%x>>> BDC <%x> Tj EMC", units, codes)
}
