package raster

import (
	"bufio"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/bmp"
	"golang.org/x/image/webp"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/picture"
)

// maxDecoded bounds a picture before it is reduced: a letter page at 1,200 dpi.
const maxDecoded = 140_000_000

func (d *drawing) image(mediaType string) error {
	var err error
	if mediaType == "image/tiff" {
		err = d.tiff()
	} else {
		err = d.picture(mediaType)
	}
	if err == nil && d.Unread {
		// The reader let the picture go to OCR in spite of this, so the outcome of OCR must say it.
		return picture.MetadataFault(d.in)
	}
	return err
}

func (d *drawing) picture(mediaType string) error {
	var measure func(io.Reader) (image.Config, error)
	var decode func(io.Reader) (image.Image, error)
	stream := func() io.Reader { return d.in.Stream() }
	switch mediaType {
	case "image/jpeg":
		measure, decode = jpeg.DecodeConfig, jpeg.Decode
	case "image/png":
		measure, decode = png.DecodeConfig, png.Decode
		stream = func() io.Reader { return withoutMetadata(d.in) }
	case "image/gif":
		measure, decode = gif.DecodeConfig, gif.Decode
	case "image/bmp":
		measure, decode = bmp.DecodeConfig, bmp.Decode
	case "image/webp":
		measure, decode = webp.DecodeConfig, webp.Decode
	default:
		return evidence.Unsupported.Faultf("There is no decoder for the pixels of %s.", mediaType)
	}
	return d.each(1, func(_ int, send sink) error {
		config, err := measure(bufio.NewReader(stream()))
		if err != nil {
			return undecodable(err)
		}
		return d.pixels(int64(config.Width), int64(config.Height), resolution{}, send, func() (image.Image, error) {
			decoded, err := decode(bufio.NewReader(stream()))
			switch {
			case err == nil:
				return decoded, nil
			case mediaType == "image/jpeg":
				return d.salvageJPEG(config, err)
			}
			return nil, err
		})
	})
}

// withoutMetadata returns a PNG file without its chunks of text and EXIF. Go's
// decoder refuses the whole picture if one of those is damaged, which viewers do not.
func withoutMetadata(in *extract.Input) io.Reader {
	const signatureSize, lengthSize, typeSize, crcSize, maxDropped = 8, 4, 4, 4, 1000
	var parts []io.Reader
	var header [lengthSize + typeSize]byte
	kept := int64(0)
	for at := int64(signatureSize); len(parts) < maxDropped; {
		if n, _ := in.ReadAt(header[:], at); n < len(header) {
			break
		}
		end := at + int64(len(header)) + int64(binary.BigEndian.Uint32(header[:])) + crcSize
		switch string(header[lengthSize:]) {
		case "tEXt", "zTXt", "iTXt", "eXIf":
			parts = append(parts, io.NewSectionReader(in, kept, at-kept))
			kept = min(end, in.Size)
		}
		at = end
	}
	return io.MultiReader(append(parts, io.NewSectionReader(in, kept, in.Size-kept))...)
}

// salvageJPEG returns what a viewer shows of a file that Go's decoder refused.
func (d *drawing) salvageJPEG(config image.Config, refusal error) (image.Image, error) {
	data, err := io.ReadAll(io.LimitReader(d.in.Stream(), maxCompressed))
	if err != nil {
		return nil, err
	}
	space := "/DeviceRGB"
	switch config.ColorModel {
	case color.GrayModel:
		space = "/DeviceGray"
	case color.CMYKModel:
		space = "/DeviceCMYK/Decode[1 0 1 0 1 0 1 0]"
	}
	size := image.Pt(config.Width, config.Height)
	decoded, _ := d.assemble(size, []piece{{image.Rectangle{Max: size}, "/Filter/DCTDecode/BitsPerComponent 8/ColorSpace" + space, data}})
	return decoded, refusal
}

func undecodable(err error) error {
	if evidence.FaultOf(err) != nil {
		return err
	}
	if _, unsupported := errors.AsType[jpeg.UnsupportedError](err); unsupported || errors.Is(err, bmp.ErrUnsupported) {
		return evidence.Unsupported.Faultf("There is no decoder for this variant of the format (%v).", err)
	}
	return evidence.Corrupt.Faultf("The picture could not be decoded (%v).", err)
}

// A resolution is in dots an inch, and zero if the file gives none.
type resolution struct{ x, y float64 }

// pixels sends one picture, unless its declared size rules it out. Decode may
// return what it could read together with an error.
func (d *drawing) pixels(width, height int64, dpi resolution, send sink, decode func() (image.Image, error)) error {
	switch {
	case width <= 0 || height <= 0:
		return evidence.Corrupt.Faultf("The picture has no size.")
	case d.Unread && !picture.MayHoldText(width, height):
		return nil
	case width > maxDecoded/height:
		return evidence.Limit.Faultf("The picture has more than the limit of %d million pixels.", maxDecoded/1_000_000)
	}
	decoded, damage := decode()
	if damage != nil {
		damage = undecodable(damage)
	}
	if decoded == nil || decoded.Bounds().Empty() {
		return damage
	}
	own := decoded.Bounds().Size()
	// The decoder may have reduced it already.
	dpi = resolution{dpi.x * float64(own.X) / float64(width), dpi.y * float64(own.Y) / float64(height)}
	var page extract.PageHeader
	const leastDPI, mostDPI, screenDPI, letterInches = 70, 2400, 96, 11
	if min(dpi.x, dpi.y) < leastDPI || max(dpi.x, dpi.y) > mostDPI {
		guess := max(screenDPI, float64(max(own.X, own.Y))/letterInches)
		dpi = resolution{guess, guess}
		page.Guessed = true
	}
	// A fax's pixels are twice as tall as they are wide.
	finer := max(dpi.x, dpi.y)
	size, factor := fit(float64(own.X)*finer/dpi.x, float64(own.Y)*finer/dpi.y)
	page.DPI = max(1, int(math.Round(finer*factor)))
	page.Size = size
	if err := send(page, resample(onPaper(decoded, d.Colour), own, size, channels(d.Colour))); err != nil {
		return err
	}
	return damage
}

// onPaper returns a picture's rows without padding or transparency.
func onPaper(from image.Image, colour bool) []byte {
	bounds := from.Bounds()
	width, depth := bounds.Dx(), channels(colour)
	if grey, ok := from.(*image.Gray); ok && !colour && grey.Stride == width {
		return grey.Pix[:width*bounds.Dy()]
	}
	pixels := make([]byte, 0, width*bounds.Dy()*depth)
	row, paper := image.NewRGBA(image.Rect(0, 0, width, 1)), paperFor(from)
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		draw.Draw(row, row.Rect, from, image.Pt(bounds.Min.X, y), draw.Src)
		for p := row.Pix; len(p) >= 4; p = p[4:] {
			// The colours are already multiplied by their opacity.
			shown := paper &^ p[3]
			r, g, b := p[0]+shown, p[1]+shown, p[2]+shown
			if colour {
				pixels = append(pixels, r, g, b, 0xff)
			} else {
				pixels = append(pixels, byte((77*int(r)+150*int(g)+29*int(b))>>8))
			}
		}
	}
	return pixels
}

// paperFor returns white, or black for a picture that would vanish on white, as
// white lettering on a clear ground does.
func paperFor(from image.Image) byte {
	if solid, ok := from.(interface{ Opaque() bool }); ok && solid.Opaque() {
		return 0xff
	}
	const faint = 0x2000
	bounds := from.Bounds()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if r, g, b, a := from.At(x, y).RGBA(); min(r, g, b)+faint < a {
				return 0xff
			}
		}
	}
	return 0
}

// resample gives each new pixel the mean of the old ones that it covers.
func resample(pixels []byte, from, to image.Point, depth int) []byte {
	if from == to {
		return pixels
	}
	span := func(i, old, size int) (first, end int) {
		return i * old / size, max((i+1)*old/size, i*old/size+1)
	}
	scaled := make([]byte, 0, to.X*to.Y*depth)
	for y := range to.Y {
		top, bottom := span(y, from.Y, to.Y)
		for x := range to.X {
			left, right := span(x, from.X, to.X)
			for channel := range depth {
				sum := 0
				for row := top; row < bottom; row++ {
					for column := left; column < right; column++ {
						sum += int(pixels[(row*from.X+column)*depth+channel])
					}
				}
				scaled = append(scaled, byte(sum/((bottom-top)*(right-left))))
			}
		}
	}
	return scaled
}
